//! Scopes: facts that hold only where a branch or a body runs, and what remains of them afterwards.

use rustc_hash::FxHashMap;
use shapecheck_dim::{Cond, Dim, Scope, Symbol};
use shapecheck_onnx::ValueId;
use shapecheck_types::internal::*;

use super::Engine;
use super::hazard::HazardKind;
use super::log::{Claim, ClaimKind, Mark};
use super::store::Slot;
use crate::rule::{Node, Outcome};
use crate::{Code, Diagnostic, Severity};

/// An open scope.
#[must_use]
pub(crate) struct Trial {
    scope: Scope,
    pub mark: Mark,
    outer: u32,
    pub locals: Locals,
}

/// What is left of a scope that cannot complete.
#[derive(Default)]
pub(crate) struct Failed {
    /// Its first error. It has none if it cannot even start.
    pub error: Option<Box<Diagnostic>>,
    /// What it took for granted. The failure may rest on that.
    premises: Vec<Claim>,
}

/// The symbols made from some time on. Inside a body or a function they stand for one trip or call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Locals(pub Symbol);

impl Locals {
    pub fn occur_in(self, engine: &Engine, dim: Dim) -> bool {
        engine.solver().newest_unknown(dim).is_some_and(|symbol| symbol >= self.0)
    }
}

impl Engine {
    pub fn enter(&self) -> Trial {
        let position = &self.position;
        position.scopes_made.set(position.scopes_made.get() + 1);
        let outer = position.scope.replace(position.scopes_made.get());
        let locals = Locals(self.solver().next_symbol());
        Trial { scope: self.solver().enter(), mark: self.log.borrow().mark(), outer, locals }
    }

    /// Whether a node of the scope fails whenever it runs. An error of form is one whether it runs or not.
    pub fn has_failed(&self, trial: &Trial) -> bool {
        let log = self.log.borrow();
        let mut errors = log.diagnostics[trial.mark.diagnostics..].iter().filter(|found| found.is_error()).peekable();
        errors.peek().is_some() && errors.all(|error| error.code.strikes_at_run_time())
    }

    /// Forgets the scope's facts and its part of the log.
    pub fn abandon(&self, trial: Trial) {
        self.abandon_keeping(trial, &mut []);
    }

    /// The same, once `dims` have had the good of the facts.
    pub fn abandon_keeping(&self, trial: Trial, dims: &mut [Dim]) {
        self.solver().portable(dims, trial.scope);
        self.position.scope.set(trial.outer);
        self.log.borrow_mut().take_back(trial.mark);
    }

    /// Abandons a scope that cannot complete.
    pub fn abandon_as_failed(&self, trial: Trial) -> Failed {
        let log = self.log.borrow();
        let error = log.diagnostics[trial.mark.diagnostics..].iter().find(|found| found.is_error()).cloned();
        let premises = log.claims[trial.mark.claims..].iter().filter(|claim| claim.kind != ClaimKind::Requirement);
        let failed = Failed { error: error.map(Box::new), premises: premises.cloned().collect() };
        drop(log);
        self.abandon(trial);
        failed
    }

    /// Infers a graph that runs where `runs` holds. If it can only fail, gives its error.
    ///
    /// A failure must not be the fault of an assumption. A pool assumes that its window of 3 fits, a MatMul beside it
    /// needs 2 entries, and the two clash; yet onnxruntime runs both at 2. So a graph that fails is inferred once more
    /// without assumptions. If it is certain to run, the scope around it fails too, and the retry is left to that one.
    pub fn unless_it_fails<T>(
        &self,
        runs: Cond,
        infer: impl Fn() -> Result<T, Failed>,
    ) -> Result<T, Option<Box<Diagnostic>>> {
        let mut failed = match infer() {
            Ok(result) => return Ok(result),
            Err(failed) => failed,
        };
        if self.solver().decide(runs) == Some(true) {
            self.log.borrow_mut().claims.extend(failed.premises);
            return Err(failed.error);
        }
        if failed.premises.iter().any(Claim::is_a_rules_choice) {
            let was_cautious = self.mode.is_cautious.replace(true);
            let retried = infer();
            self.mode.is_cautious.set(was_cautious);
            failed = match retried {
                Ok(result) => return Ok(result),
                Err(failed) => failed,
            };
        }
        self.guard(failed.premises, Cond::UNKNOWN);
        Err(failed.error)
    }

    /// Forgets the scope's facts, once its own values and `results` have had the good of them. Its claims are taken
    /// out of the log, for the caller to guard or promote.
    pub fn close(&self, trial: Trial, results: &mut [Slot], dims: &mut [Dim]) -> Vec<Claim> {
        let graphs = self.log.borrow().trail[trial.mark.trail..].to_vec();
        let values = graphs.iter().flat_map(|&graph| self.model.values_of(graph));
        let nodes = graphs.iter().flat_map(|&graph| &self.model.graph(graph).nodes);
        let loops: Vec<_> = nodes.filter_map(|node| Some((*node, *self.log.borrow().loops.get(node)?))).collect();
        // Constants and other slots without a symbol stay as they are.
        let values: Vec<ValueId> = values.filter(|&value| self.slot(value).has_terms()).collect();
        let mut slots: FxHashMap<Slot, Slot> = FxHashMap::default();
        let mut terms: Vec<Dim> = dims.iter().copied().chain(loops.iter().map(|(_, (trips, _))| *trips)).collect();
        for slot in values.iter().map(|&value| self.slot(value)).chain(results.iter().copied()) {
            slots.entry(slot).or_insert_with(|| {
                self.map_slot(slot, &mut |dim| {
                    terms.push(dim);
                    dim
                })
            });
        }
        terms.sort_unstable();
        terms.dedup();
        let mut settled = terms.clone();
        self.solver().portable(&mut settled, trial.scope);
        self.position.scope.set(trial.outer);
        let mut settle = |dim: Dim| terms.binary_search(&dim).map_or(dim, |at| settled[at]);
        slots.values_mut().for_each(|slot| *slot = self.map_slot(*slot, &mut settle));
        dims.iter_mut().for_each(|dim| *dim = settle(*dim));
        results.iter_mut().for_each(|slot| *slot = slots[slot]);
        self.log
            .borrow_mut()
            .loops
            .extend(loops.into_iter().map(|(node, (trips, trip))| (node, (settle(trips), trip))));
        for value in values {
            self.set_slot(value, slots.get(&self.slot(value)).copied().unwrap_or(self.slot(value)));
        }
        self.log.borrow_mut().claims.split_off(trial.mark.claims)
    }

    /// Logs the claims of a scope that runs only where `guard` holds.
    pub fn guard(&self, claims: Vec<Claim>, guard: Cond) {
        for claim in claims {
            let both = self.solver().and(guard, claim.guard);
            // The solver may know by now that the guard holds, but the claim has not been learned.
            let guard = if both == Cond::TRUE { Cond::UNKNOWN } else { both };
            self.log.borrow_mut().claims.push(Claim { guard, ..claim });
        }
    }
}

impl Node<'_> {
    /// Makes facts of the claims of a scope that is certain to run.
    pub(crate) fn promote(&self, claims: impl IntoIterator<Item = Claim>) -> Outcome {
        for claim in claims {
            let is_fact = claim.guard == Cond::TRUE && claim.kind != ClaimKind::Proviso;
            if is_fact && self.engine.solver().learn(claim.cond).is_err() {
                let inner = claim.node.map_or_else(String::new, |node| self.engine.model.node_label(node));
                let stop = self.fail(Code::ShapeMismatch, format_args!("runs node {inner}, which {}", claim.reason));
                // The log must show that an assumption had a part in this error.
                self.engine.log.borrow_mut().claims.extend(Some(claim).filter(Claim::is_a_rules_choice));
                return Err(stop);
            }
            self.engine.log.borrow_mut().claims.push(claim);
        }
        Ok(())
    }

    /// Says that a part of the node can only fail, and why.
    pub(crate) fn warn_of_failure(&self, part: &str, error: &Diagnostic) {
        let message = format!("{part} can only fail, so the model works only where it does not run");
        let place = error.node.as_ref().map_or_else(String::new, |node| format!("at node {}, ", node.name));
        let warning =
            Diagnostic::new(Severity::Warning, Code::FailingBranch, message).at(self.engine.model.locate(self.id));
        let warning = warning.note(format!("{place}{}", error.message));
        let latest = self.engine.log.borrow().hazards.last().copied();
        self.engine.report(match latest {
            Some(hazard) if hazard.node == self.id && matches!(hazard.kind, HazardKind::FailsAtLoad(_)) => {
                warning.note("a runtime that can see these sizes at load refuses the whole model")
            }
            _ => warning,
        });
    }
}
