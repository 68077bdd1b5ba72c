//! What the walk leaves behind beside the slots. A trial's part of it can be taken back.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Cond, Dim, Symbol};
use shapecheck_onnx::{FunctionId, GraphId, NodeId};

use super::Engine;
use super::hazard::NotedHazard;
use super::store::Ty;
use crate::{Code, Diagnostic};

/// Why a condition is taken to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimKind {
    /// The model fails without it.
    Requirement,
    /// It was chosen, and is a fact.
    Assumption,
    /// It was chosen, and is no fact: a far-off bound that would only clutter the solver, or a believed declaration.
    Proviso,
}

/// A condition that the results rest on.
#[derive(Clone, Debug)]
pub struct Claim {
    /// Why it is taken to hold.
    pub kind: ClaimKind,
    /// In the normal form of its time, so it is only right together with the claims before it.
    pub cond: Cond,
    /// Where its node runs.
    pub guard: Cond,
    /// The node that states it. What the user or an input's name states has none.
    pub node: Option<NodeId>,
    /// Completes a sentence that starts with the node, as in "needs sizes that broadcast".
    pub reason: Arc<str>,
    /// The nodes of the main graph that were done when it was stated.
    pub step: usize,
    /// The two sizes that it compares, if its rule named them.
    pub sides: Option<[Dim; 2]>,
    /// The types of its node's first inputs. They are right together with the claims before it, and without it.
    pub(crate) operands: Box<[Ty]>,
}

/// A node with thousands of inputs may have as many claims.
const MAX_OPERANDS: usize = 8;

impl Claim {
    /// Whether a rule chose it, and so would do without it in a cautious analysis.
    pub fn is_a_rules_choice(&self) -> bool {
        self.kind != ClaimKind::Requirement && self.node.is_some() && self.cond != Cond::UNKNOWN
    }
}

#[derive(Default)]
pub(crate) struct Log {
    pub claims: Vec<Claim>,
    /// How many claims there were when a node outside all scopes was first found to fail.
    pub claims_before_failure: Option<usize>,
    pub diagnostics: Vec<Diagnostic>,
    /// Diagnostics about the model's form, which no trial takes back.
    pub lasting: Vec<Diagnostic>,
    /// What rules would have liked to be constants.
    pub doubts: Vec<Dim>,
    pub hazards: Vec<NotedHazard>,
    /// The graphs that ran, so that a scope or a call can find its values.
    pub trail: Vec<GraphId>,
    /// The trips that each loop made when it last ran, and the symbol for the number of one.
    pub loops: FxHashMap<NodeId, (Dim, Symbol)>,
}

/// What holds of the model however its scopes end, and so is never taken back.
#[derive(Clone, Default)]
pub(crate) struct Remarks {
    /// The subgraphs that a kernel feeds on its own, such as BeamSearch's decoder.
    pub kernel_fed: FxHashSet<GraphId>,
    /// The functions that a subgraph calls which never runs. What holds of their other calls need not hold of these.
    pub dead_calls: FxHashSet<FunctionId>,
    /// The nodes that may fail though the requirements on the input sizes hold.
    pub unproved: FxHashSet<NodeId>,
    /// In a thaw, the nodes that hold a frozen size, each with where its number comes from if that is known.
    pub holders: Vec<(NodeId, Option<String>)>,
}

/// The lengths of a log's parts at some time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub claims: usize,
    pub diagnostics: usize,
    pub trail: usize,
    pub hazards: usize,
    doubts: usize,
}

impl Log {
    pub fn mark(&self) -> Mark {
        let (claims, diagnostics) = (self.claims.len(), self.diagnostics.len());
        Mark { claims, diagnostics, doubts: self.doubts.len(), trail: self.trail.len(), hazards: self.hazards.len() }
    }

    pub fn has_only_claims_since(&self, mark: Mark) -> bool {
        (self.diagnostics.len(), self.doubts.len(), self.hazards.len()) == (mark.diagnostics, mark.doubts, mark.hazards)
    }

    pub fn take_back(&mut self, mark: Mark) {
        self.claims.truncate(mark.claims);
        self.diagnostics.truncate(mark.diagnostics);
        self.doubts.truncate(mark.doubts);
        self.trail.truncate(mark.trail);
        self.hazards.truncate(mark.hazards);
    }

    /// Prepares for another walk. Facts stay, so their claims do, and the warnings about what they now hide.
    /// So does all that was assumed in a branch: a fact may rest on it, and keep the next walk out of that branch.
    pub fn start_again(&mut self) {
        self.claims.retain(|claim| claim.guard == Cond::TRUE || claim.kind != ClaimKind::Requirement);
        self.hazards.clear();
        self.diagnostics.retain(|diagnostic| diagnostic.code == Code::FailingBranch);
        self.doubts.clear();
        self.trail.clear();
    }

    pub fn has_errors(&self) -> bool {
        self.lasting.iter().chain(&self.diagnostics).any(Diagnostic::is_error)
    }
}

impl Engine {
    pub fn report(&self, diagnostic: Diagnostic) {
        let log = &mut *self.log.borrow_mut();
        let is_final = self.position.scope.get() == 0 && !self.mode.is_rehearsal.get();
        if is_final && diagnostic.is_error() && diagnostic.code.strikes_at_run_time() {
            log.claims_before_failure.get_or_insert(log.claims.len());
        }
        log.diagnostics.push(diagnostic);
    }

    /// Reports what the caller will not come to say again.
    pub fn report_once(&self, diagnostic: Diagnostic) {
        self.log.borrow_mut().lasting.push(diagnostic);
    }

    pub fn claim(&self, kind: ClaimKind, cond: Cond, node: Option<NodeId>, reason: impl Into<Arc<str>>) {
        self.claim_of_sides(kind, cond, node, reason.into(), None);
    }

    pub fn claim_of_sides(
        &self,
        kind: ClaimKind,
        cond: Cond,
        node: Option<NodeId>,
        reason: Arc<str>,
        sides: Option<[Dim; 2]>,
    ) {
        let inputs = node.iter().flat_map(|&node| self.model.node_inputs(node)).flatten();
        let operands = inputs.take(MAX_OPERANDS).map(|&input| self.slot(input).ty).collect();
        let step = self.position.step.get();
        self.log.borrow_mut().claims.push(Claim { kind, cond, guard: Cond::TRUE, node, reason, step, sides, operands });
    }

    /// Notes that a rule could do better if this dim, or the truth of this condition, were known.
    pub fn doubt(&self, dim: Dim) {
        if let Dim::Term(_) = dim {
            self.log.borrow_mut().doubts.push(dim);
        }
    }
}
