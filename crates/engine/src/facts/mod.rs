//! The finished result of a walk: the one view through which everything after it reads a model.
//!
//! [`Facts`] is plain data, fixed when the walk ends, and its methods are look-ups. Whatever takes work, such as a proof
//! that two sizes are equal or the elements of a constant, is one of the [`Questions`]. A question may add terms to the
//! solver and give an unknown its name. It never adds a fact, so no question changes the answer to another.

mod arithmetic;
mod describe;
mod earlier;
mod questions;
mod replay;
mod sizes;
mod unknowns;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use arithmetic::{Calculation, Operation};
use describe::Descriptions;
pub use describe::Precision;
pub use questions::{Questions, Tracer};
pub use replay::{CallId, GraphRun, LoopTrips, NodeRun, TypeId};
use rustc_hash::FxHashMap;
use shapecheck_dim::Dim;
use shapecheck_onnx::{FunctionId, GraphId, Model, NodeId, Users, ValueId};
use shapecheck_types::internal::without_echoes;
pub use sizes::Bounds;
pub use unknowns::Unknown;

use crate::rule::extremes::MAX_SEARCHED;
use crate::walk::Engine;
pub use crate::walk::hazard::{HazardKind, NotedHazard};
pub use crate::walk::inputs::{Alias, DroppedName, Inputs, Tie};
use crate::walk::log::Remarks;
pub use crate::walk::log::{Claim, ClaimKind};
use crate::walk::store::{Constant, Elements, Slot};
pub use crate::walk::symbols::{Loss, Site};
pub use crate::walk::trace::Holder;
use crate::{Diagnostic, ElemType, Error, Formula, Settings, Type};

/// What is known of a model. Everything here holds on every run that completes and meets the claims.
pub struct Facts {
    given: Arc<Model>,
    model: Arc<Model>,
    settings: Settings,
    inputs: Arc<Inputs>,
    free_sizes: Vec<String>,
    types: Descriptions,
    slots: Vec<Slot>,
    losses: FxHashMap<ValueId, Loss>,
    users: Arc<OnceLock<Users>>,
    /// By graph.
    may_run: Vec<bool>,
    /// By operator.
    lacks_rule: Vec<bool>,
    callees: Vec<Option<FunctionId>>,
    claims: Vec<Claim>,
    claims_before_failure: Option<usize>,
    hazards: Vec<NotedHazard>,
    remarks: Remarks,
    diagnostics: Vec<Diagnostic>,
    loop_passes: usize,
    /// Only [`Questions`] reach it. They add terms to its solver, so they take turns.
    engine: Mutex<Engine>,
}

// The settings hold the closures of rules. Those only run behind the mutex, where a panic leaves the engine whole.
impl std::panic::UnwindSafe for Facts {}
impl std::panic::RefUnwindSafe for Facts {}

/// # Making them
impl Facts {
    /// Analyses a model. It fails only on settings that do not fit the model.
    pub fn infer(model: &Arc<Model>, settings: &Settings) -> Result<Self, Error> {
        let engine = Engine::run(&settings.rules.supply_bodies(model)?, settings)?;
        engine.check_declarations();
        engine.check_loading();
        Ok(Self::freeze(model, engine))
    }

    /// One plain analysis of [another's model](Self::model), to see what would hold under other settings. Nothing is
    /// tried again and no declaration is checked. In a `cautious` one, rules make no assumptions of their own.
    pub fn attempt(model: &Arc<Model>, settings: &Settings, cautious: bool) -> Result<Self, Error> {
        Ok(Self::freeze(model, Engine::attempt(model, settings, cautious)?))
    }

    fn freeze(given: &Arc<Model>, engine: Engine) -> Self {
        let (model, types) = (engine.model.clone(), Descriptions::new(&engine));
        engine.mode.is_finished.set(true);
        let log = engine.log.borrow();
        let (claims, claims_before_failure, hazards) =
            (log.claims.clone(), log.claims_before_failure, log.hazards.clone());
        let diagnostics = without_echoes(log.lasting.iter().chain(&log.diagnostics), engine.settings.require_loadable);
        drop(log);
        let (losses, remarks) = (engine.losses.borrow().clone(), engine.remarks.borrow().clone());
        Self {
            given: given.clone(),
            settings: engine.settled_settings(),
            inputs: engine.inputs.clone(),
            free_sizes: engine.free_sizes(),
            types,
            slots: model.values().map(|value| engine.slot(value)).collect(),
            losses,
            users: engine.users.clone(),
            may_run: model.graphs().map(|graph| engine.may_run(graph)).collect(),
            lacks_rule: engine.lacking_rules(),
            callees: model.operators().iter().map(|operator| engine.function_named(operator)).collect(),
            claims,
            claims_before_failure,
            hazards,
            remarks,
            diagnostics,
            loop_passes: engine.position.passes.get(),
            model,
            engine: Mutex::new(engine),
        }
    }

    /// Takes the turn to ask questions. Asking again on the same thread, while the result lives, never returns.
    pub fn ask(&self) -> Questions<'_> {
        Questions { facts: self, engine: self.engine.lock().unwrap_or_else(PoisonError::into_inner) }
    }
}

/// # The model as a whole
impl Facts {
    /// The model as the user gave it.
    pub fn given_model(&self) -> &Arc<Model> {
        &self.given
    }

    /// The same, and after its own parts the bodies of rules, as functions. A handle of the given model is one of this.
    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// The settings, with the verdict on the size names that this analysis came to.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The inputs that are not constants.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// The names of the input sizes that are not pinned, in order of appearance.
    pub fn free_sizes(&self) -> &[String] {
        &self.free_sizes
    }

    /// The conditions that the results rest on, in the order in which they were stated.
    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    /// If some node fails on every run, the claims that this finding may rest on.
    pub fn premises_of_failure(&self) -> Option<&[Claim]> {
        let fails = self.diagnostics.iter().any(|found| found.is_error() && found.code.strikes_at_run_time());
        fails.then(|| self.claims_before_failure.and_then(|count| self.claims.get(..count)).unwrap_or(&self.claims))
    }

    /// The hazards that the walk has met.
    pub fn hazards(&self) -> &[NotedHazard] {
        &self.hazards
    }

    /// The errors, then the warnings, then the notes, with one for each cause.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether the model has no error.
    pub fn is_consistent(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The number of passes that were made over the bodies of all loops.
    pub fn loop_passes(&self) -> usize {
        self.loop_passes
    }

    /// Each distinct type as it is shown, with its precision.
    pub fn distinct_types(&self) -> impl ExactSizeIterator<Item = (&Type<Dim>, Precision)> {
        self.types.distinct.iter().map(|description| (&description.dims, description.precision))
    }

    /// How a size is spelled in the types, if it is a constant or occurs in one.
    pub fn spelling(&self, size: Dim) -> Option<Formula> {
        size.constant().map(Formula::from).or_else(|| self.types.formulas.get(&size).cloned())
    }
}

/// # Graphs and nodes
impl Facts {
    /// Whether a graph may run. The values of one that cannot, or that can only fail, are unreachable.
    pub fn may_run(&self, graph: GraphId) -> bool {
        self.may_run[graph.index()]
    }

    /// Whether a kernel feeds a subgraph on its own, as BeamSearch does its decoder.
    pub fn is_fed_by_kernel(&self, graph: GraphId) -> bool {
        self.remarks.kernel_fed.contains(&graph)
    }

    /// Whether a subgraph that never runs calls a function. What holds of its other calls need not hold there.
    pub fn has_dead_call(&self, function: FunctionId) -> bool {
        self.remarks.dead_calls.contains(&function)
    }

    /// The branch of an If that is decided.
    pub fn only_branch(&self, node: NodeId) -> Option<GraphId> {
        let mut running = self.model.subgraphs(node).filter(|&branch| self.may_run(branch));
        running.next().filter(|_| running.next().is_none() && self.model.standard_name(node) == "If")
    }

    /// The model's function that has the name of a node's operator.
    pub fn callee(&self, node: NodeId) -> Option<FunctionId> {
        self.callees[self.model.node_operator(node).index()]
    }

    /// Whether a node has neither a rule nor a function.
    pub fn lacks_rule(&self, node: NodeId) -> bool {
        self.lacks_rule[self.model.node_operator(node).index()]
    }

    /// Whether a node's rule has said that it may fail though the requirements on the input sizes hold.
    pub fn is_unproved(&self, node: NodeId) -> bool {
        self.remarks.unproved.contains(&node)
    }

    /// Under [`Settings::thawed`], the nodes that hold those sizes, each with where its number comes from.
    pub fn holders(&self) -> &[(NodeId, Option<String>)] {
        &self.remarks.holders
    }
}

/// # Values
///
/// Inside a function, these tell what holds for all its calls.
impl Facts {
    /// The node that computes a value.
    pub fn producer(&self, value: ValueId) -> Option<NodeId> {
        self.model.producer(value)
    }

    /// The nodes that have it as an input.
    pub fn users(&self, value: ValueId) -> &[NodeId] {
        self.users.get_or_init(|| Users::new(&self.model)).of(value)
    }

    /// Its type, as a user sees it.
    pub fn ty(&self, value: ValueId) -> &Type {
        self.types.ty(value)
    }

    /// The same with the solver's dims. A long formula of unknowns has become one unknown here.
    pub fn shown_dims(&self, value: ValueId) -> &Type<Dim> {
        &self.types.of(value).dims
    }

    /// The place of that type among the [distinct ones](Self::distinct_types).
    pub fn type_place(&self, value: ValueId) -> usize {
        self.types.place(value)
    }

    /// Its type with every formula in full, for proofs.
    pub fn dims(&self, value: ValueId) -> &Type<Dim> {
        let description = self.types.of(value);
        description.in_full.as_deref().unwrap_or(&description.dims)
    }

    /// The element type of a dense tensor.
    pub fn elem(&self, value: ValueId) -> Option<ElemType> {
        self.slots[value.index()].elem()
    }

    /// The sizes of a dense tensor, if all are known.
    pub fn shape(&self, value: ValueId) -> Option<&[Dim]> {
        let Type::Tensor(tensor) = self.dims(value) else { return None };
        tensor.shape.as_deref().filter(|shape| shape.iter().all(|size| size.is_known()))
    }

    /// The number of its elements, if that is the same on every run.
    pub fn element_count(&self, value: ValueId) -> Option<usize> {
        let mut sizes = self.shape(value)?.iter().map(|size| u64::try_from(size.constant()?).ok());
        Some(sizes.try_fold(1u64, |count, size| count.checked_mul(size?))?.try_into().unwrap_or(usize::MAX))
    }

    /// How much its type says.
    pub fn precision(&self, value: ValueId) -> Precision {
        self.types.of(value).precision
    }

    /// Why its rank or its element type is unknown, if that was recorded.
    pub fn loss(&self, value: ValueId) -> Option<Loss> {
        self.losses.get(&value).copied()
    }

    /// Whether its elements are the same on every run.
    pub fn is_constant(&self, value: ValueId) -> bool {
        self.slots[value.index()].is_constant()
    }

    /// Whether they follow from stored tensors alone, and from no shape.
    pub fn is_computable(&self, value: ValueId) -> bool {
        self.slots[value.index()].constant.is_some()
    }

    /// Whether it is a stored tensor, which nodes may have passed on but have not changed.
    pub fn is_literal(&self, value: ValueId) -> bool {
        matches!(self.slots[value.index()].constant, Some(Constant::Stored(_)))
    }

    /// Whether the walk has followed anything of its elements as formulas.
    pub fn is_followed(&self, value: ValueId) -> bool {
        self.slots[value.index()].content != Elements::None
    }

    /// Whether a rule could tell the least and the greatest of its elements.
    pub fn has_known_extremes(&self, value: ValueId) -> bool {
        matches!(self.slots[value.index()].content, Elements::Ints(_) | Elements::Ramp(_) | Elements::Extremes(_))
            || self.is_computable(value) && self.element_count(value).is_some_and(|count| count <= MAX_SEARCHED)
    }
}
