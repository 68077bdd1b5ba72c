//! Analysing a model again without the rules' assumptions, where those are what makes it fail.

use std::sync::Arc;

use shapecheck_dim::{Comparison, Cond, Expr};
use shapecheck_onnx::Model;
use shapecheck_types::internal::*;

use super::Engine;
use super::log::{Claim, ClaimKind};
use crate::{Condition, Error, Settings};

impl Engine {
    /// An analysis that is not in error merely because of what a rule assumed.
    pub(super) fn with_safe_assumptions(model: &Arc<Model>, settings: &Settings) -> Result<Self, Error> {
        let engine = Self::attempt(model, settings, false)?;
        let loses_a_branch = engine.failing_branches() > 0;
        let assumes = engine.log.borrow().claims.iter().any(Claim::is_a_rules_choice);
        if !assumes || !(loses_a_branch || engine.fails_at_run_time()) {
            return Ok(engine);
        }
        let cautious = Self::attempt(model, settings, true)?;
        if cautious.log.borrow().has_errors() {
            return Ok(engine);
        }
        if !engine.fails_at_run_time() {
            return Ok(if cautious.has_branch_against(&engine) { cautious } else { engine });
        }
        if cautious.breaks_assumption_of(&engine)
            || engine.fails_only_in_subgraphs() && cautious.has_branch_against(&engine)
            || engine.runs_beyond_an_assumption()
        {
            return Ok(cautious);
        }
        // Without the assumptions the error may only be out of sight. It stays, and says what it rests on.
        if let Some(error) = engine.log.borrow_mut().diagnostics.iter_mut().find(|found| found.is_error()) {
            error.notes.push("this rests on the assumptions; pin the sizes to check one that breaks them".into());
        }
        Ok(engine)
    }

    /// Whether the model runs at sizes that just break an assumption, without any size being 0. A Reshape of `n`
    /// elements to `[n - 11]` fails wherever its entry is a plain size, but at `n == 10` that entry is -1.
    fn runs_beyond_an_assumption(&self) -> bool {
        const MAX_TRIED: usize = 8;
        let claims = self.log.borrow().claims.clone();
        let assumptions = claims.iter().filter(|it| it.kind == ClaimKind::Assumption && it.is_a_rules_choice());
        let margins =
            assumptions.filter_map(|claim| self.formula(self.solver().as_inequality(claim.cond)?).expr().cloned());
        margins.take(MAX_TRIED).any(|margin| {
            let just_broken = Condition::of(Expr::compare(margin, Comparison::Eq, Expr::Int(-1)));
            Self::attempt(&self.model, &self.settings.clone().assume(just_broken), false).is_ok_and(|beyond| {
                let is_empty =
                    |name: &String| beyond.dim_named(name).is_some_and(|it| beyond.solver().bounds(it).greatest < 1);
                let sees_as_much = beyond.log.borrow().doubts.len() <= self.log.borrow().doubts.len();
                sees_as_much && !beyond.log.borrow().has_errors() && !beyond.free_sizes().iter().any(is_empty)
            })
        })
    }

    /// Whether some node fails on every run.
    pub fn fails_at_run_time(&self) -> bool {
        self.log.borrow().diagnostics.iter().any(|found| found.is_error() && found.code.strikes_at_run_time())
    }

    fn fails_only_in_subgraphs(&self) -> bool {
        let log = self.log.borrow();
        let mut errors = log.diagnostics.iter().filter(|found| found.is_error());
        errors.all(|error| error.node.as_ref().is_some_and(|node| !node.scope.is_empty()))
    }

    /// Whether this analysis leaves room for a run that the other assumed away.
    fn breaks_assumption_of(&self, other: &Self) -> bool {
        self.solver().decide(self.assumptions_of(other, |claim| claim.guard == Cond::TRUE)) == Some(false)
    }

    /// Whether a branch or a body can run here, but only where an assumption of the other is false.
    fn has_branch_against(&self, other: &Self) -> bool {
        let (solver, assumed) = (self.solver(), self.assumptions_of(other, |claim| claim.node.is_some()));
        let claims = self.log.borrow().claims.clone();
        let mut guarded =
            claims.iter().filter(|claim| claim.kind == ClaimKind::Requirement && claim.guard != Cond::TRUE);
        guarded.any(|claim| {
            solver.decide(claim.cond) != Some(false)
                && solver.supposing(assumed, |solver| solver.decide(claim.cond)) == Some(Some(false))
        })
    }

    /// That some of another analysis's assumptions all hold.
    fn assumptions_of(&self, other: &Self, counts: impl Fn(&Claim) -> bool) -> Cond {
        let claims = other.log.borrow().claims.clone();
        let assumptions = claims.iter().filter(|claim| claim.kind == ClaimKind::Assumption && counts(claim));
        let conds = assumptions.filter_map(|claim| self.import_condition(&other.condition(claim.cond)?));
        conds.collect::<Vec<_>>().into_iter().fold(Cond::TRUE, |all, cond| self.solver().and(all, cond))
    }
}
