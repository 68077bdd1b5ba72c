//! The walk over a model: it gives every value a slot, and logs what the rules claim on the way.
//!
//! # Invariants
//!
//! - **A slot is true where its graph runs.** It may be stale, in that a later fact would simplify it, but never wrong.
//!   So whoever reads a dim resolves it first.
//! - **Every fact of the solver has a claim in the log,** or follows from those that do. The contract is made from the
//!   log alone.
//! - **Nothing that is learned in a scope outlives it,** unless the scope is certain to run. A [`Trial`](scope::Trial)
//!   takes back the solver's facts and the log together. What is remembered across scopes (the memo, the results of
//!   calls) is keyed by its scope.
//! - **A rehearsal leaves no trace** in the slots, the facts or the log.
//! - **No cell is borrowed across a call to a rule.** Rules hold many handles into the engine at once, so its methods
//!   take `&self` and its parts are cells.

mod anchors;
pub(crate) mod branch;
pub(crate) mod constants;
pub(crate) mod credit;
mod data;
mod declared;
mod equals;
pub(crate) mod fixed_point;
mod function;
pub(crate) mod hazard;
pub(crate) mod inputs;
mod loading;
pub(crate) mod log;
mod memo;
pub(crate) mod names;
pub(crate) mod operators;
pub(crate) mod origin;
mod rehearsal;
mod retry;
pub(crate) mod scope;
mod signature;
mod sketch;
pub(crate) mod store;
pub(crate) mod symbols;
mod thaw;
pub(crate) mod trace;
mod visit;

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::{Arc, OnceLock};

pub(crate) use function::{CallKey, Context};
use rustc_hash::FxHashMap;
use shapecheck_dim::{Cond, Dim, SharedSolver};
use shapecheck_onnx::tensor::TensorError;
use shapecheck_onnx::{FaultKind, GraphId, Model, NodeId, Users, ValueId};
use shapecheck_types::internal::*;

use self::log::{Log, Remarks};
use self::scope::Locals;
use self::store::{Slot, SlotStore, Ty};
use self::symbols::{Loss, Symbols};
use crate::{Code, Diagnostic, Error, Settings, Severity};

/// The most axes that a shape may have.
pub const MAX_RANK: usize = 256;

/// How often the model is walked again because a later fact settled what a rule gave up on.
const MAX_REVISITS: usize = 3;

pub(crate) struct Engine {
    // What is given.
    pub model: Arc<Model>,
    pub settings: Settings,
    pub inputs: Arc<inputs::Inputs>,
    anchored: anchors::Anchored,
    operators: Vec<OnceCell<operators::Operator>>,
    pub users: Arc<OnceLock<Users>>,

    // What is known.
    solver: SharedSolver,
    pub symbols: RefCell<Symbols>,
    slots: Vec<Cell<Slot>>,
    /// If the model is walked again, the type that the first walk gave each value.
    first_types: OnceCell<Vec<Ty>>,
    pub store: RefCell<SlotStore>,
    /// Which graphs have slots that are filled in.
    ran: Vec<Cell<bool>>,
    /// Why each value of unknown rank is so.
    pub losses: RefCell<FxHashMap<ValueId, Loss>>,
    pub log: RefCell<Log>,
    pub remarks: RefCell<Remarks>,

    // What is remembered to save work.
    constants: RefCell<constants::Constants>,
    memo: RefCell<memo::Memo>,
    equals: RefCell<equals::Equals>,
    /// Whether a value's elements depend on data.
    from_data: RefCell<FxHashMap<ValueId, bool>>,
    ledger: RefCell<credit::Ledger>,
    functions: RefCell<function::Calls>,
    loops: RefCell<fixed_point::LoopMemory>,

    // Where the walk is.
    pub mode: Mode,
    pub position: Position,
}

/// How the walk treats what it meets.
#[derive(Default)]
pub(crate) struct Mode {
    /// Whether rules must do without assumptions of their own.
    pub is_cautious: Cell<bool>,
    /// Whether the engine only serves the questions about its facts by now. It must then never be interrupted.
    pub is_finished: Cell<bool>,
    /// Whether the walk is in a [rehearsal], of which nothing may last.
    pub is_rehearsal: Cell<bool>,
    /// Whether that is one of a subgraph that never runs, as a runtime sees it at load.
    pub is_at_load: Cell<bool>,
    /// An Expand that such a rehearsal takes onnxruntime's optimiser to have removed.
    pub removed: Cell<Option<NodeId>>,
    /// The requirement of the running rule that a [thaw] has left unlearned.
    pub thawed: Cell<Option<Cond>>,
}

/// Where the walk is, and how much it has done.
#[derive(Default)]
pub(crate) struct Position {
    /// Names the innermost open scope. Outside all branches and loops it is 0.
    scope: Cell<u32>,
    scopes_made: Cell<u32>,
    open_loops: Cell<u32>,
    depth: Cell<usize>,
    visits: Cell<usize>,
    /// The nodes of the main graph that are done.
    step: Cell<usize>,
    /// How often a rule has asked for what its inputs' slots do not hold, such as the elements of a constant.
    evaluations: Cell<usize>,
    /// The passes over loop bodies.
    pub passes: Cell<usize>,
}

impl Engine {
    /// Analyses a model.
    pub fn run(model: &Arc<Model>, settings: &Settings) -> Result<Self, Error> {
        names::analyse(model, settings)
    }

    /// One analysis. In a cautious one, rules make no assumptions of their own.
    pub fn attempt(model: &Arc<Model>, settings: &Settings, cautious: bool) -> Result<Self, Error> {
        let mut engine = Self {
            model: model.clone(),
            settings: settings.clone(),
            solver: SharedSolver::default(),
            symbols: RefCell::default(),
            slots: vec![Cell::new(Slot::UNREACHABLE); model.value_count()],
            first_types: OnceCell::new(),
            store: RefCell::default(),
            log: RefCell::default(),
            losses: RefCell::default(),
            inputs: Arc::default(),
            anchored: anchors::Anchored::default(),
            constants: RefCell::default(),
            memo: RefCell::default(),
            equals: RefCell::default(),
            from_data: RefCell::default(),
            ledger: RefCell::default(),
            operators: model.operators().iter().map(|_| OnceCell::new()).collect(),
            functions: RefCell::default(),
            loops: RefCell::default(),
            ran: vec![Cell::new(false); model.graph_count()],
            remarks: RefCell::default(),
            users: Arc::default(),
            mode: Mode { is_cautious: Cell::new(cautious), ..Mode::default() },
            position: Position::default(),
        };
        engine.report_faults();
        engine.report_newer_opsets();
        engine.find_recursion();
        engine.inputs = Arc::new(engine.read_inputs()?);
        engine.anchored = engine.find_anchors()?;
        let remade = Locals(engine.solver().next_symbol());
        engine.walk();
        for _ in 0..MAX_REVISITS {
            engine.broken_by_late_facts().iter().for_each(|claim| engine.doubt(claim.cond.indicator()));
            if !engine.has_settled_doubt(remade) {
                break;
            }
            engine.first_types.get_or_init(|| engine.slots.iter().map(|slot| slot.get().ty).collect());
            engine.log.borrow_mut().start_again();
            engine.walk();
        }
        engine.note_late_hazards();
        engine.restore_names().map(|()| engine)
    }

    fn walk(&self) {
        self.functions.borrow_mut().start_again();
        self.memo.borrow_mut().clear();
        self.position.visits.set(0);
        self.position.step.set(0);
        self.run_graph(self.model.main_graph(), &Context::MAIN);
        self.solver().commit();
        self.restore_function_slots();
    }

    /// Whether another walk could tell more. It would make the `remade` symbols anew, without what was learned of them.
    fn has_settled_doubt(&self, remade: Locals) -> bool {
        let is_settled = |doubt: Dim| self.resolve(doubt).constant().is_some();
        let stays_settled =
            |doubt: Dim| !remade.occur_in(self, doubt) || is_settled(self.with_fresh_copies(doubt, remade));
        let log = self.log.borrow();
        !log.has_errors() && log.doubts.iter().any(|&doubt| is_settled(doubt) && stays_settled(doubt))
    }

    fn report_faults(&self) {
        for fault in self.model.faults() {
            let (severity, code) = match fault.kind {
                FaultKind::UndefinedName => (Severity::Error, Code::UndefinedName),
                FaultKind::DuplicateName => (Severity::Error, Code::DuplicateName),
                FaultKind::Cycle => (Severity::Error, Code::Cycle),
                FaultKind::BadTensor => (Severity::Error, Code::BadTensor),
                FaultKind::RepeatedInitializer => (Severity::Warning, Code::DuplicateName),
                FaultKind::Unloadable => (Severity::Warning, Code::BadFormat),
            };
            let found =
                Diagnostic::new(severity, code, &fault.message).at(fault.node.map(|node| self.model.locate(node)));
            self.report_once(if fault.kind == FaultKind::Unloadable { found.stopping_the_load() } else { found });
        }
        // A file that is missing, or that may not be read, matters only where a shape depends on it.
        for (data, name) in self.model.data_files() {
            if let Err(error @ (TensorError::Forbidden { .. } | TensorError::OutOfFile { .. })) =
                data.open(self.model.path())
            {
                let message = format!("the tensor `{name}` cannot be read: {error}");
                self.report_once(Diagnostic::new(Severity::Error, Code::BadTensor, message));
            }
        }
    }

    #[inline]
    pub fn solver(&self) -> &SharedSolver {
        &self.solver
    }

    #[inline]
    pub fn resolve(&self, dim: Dim) -> Dim {
        if let Dim::Term(_) = dim { self.solver().resolve(dim) } else { dim }
    }

    #[inline]
    pub fn slot(&self, value: ValueId) -> Slot {
        self.slots[value.index()].get()
    }

    #[inline]
    pub fn set_slot(&self, value: ValueId, slot: Slot) {
        self.slots[value.index()].set(slot);
    }

    /// The type that a value of the main graph got from the first walk, and so from no claim of a later node.
    pub fn first_type(&self, value: ValueId) -> Ty {
        self.first_types.get().map_or_else(|| self.slot(value).ty, |types| types[value.index()])
    }

    /// Whether a graph may run. One that cannot, or that can only fail, has no slots.
    pub fn may_run(&self, graph: GraphId) -> bool {
        self.ran[graph.index()].get()
    }

    /// How many graphs are running, one inside the other.
    pub fn depth(&self) -> usize {
        self.position.depth.get()
    }

    /// Whether the walk has visited far more nodes than the model has. Loops and calls then give up.
    pub fn is_over_budget(&self) -> bool {
        const SPARE_VISITS: usize = 1 << 20;
        const VISITS_PER_NODE: usize = 64;
        self.position.visits.get() > SPARE_VISITS + VISITS_PER_NODE * self.model.node_count()
    }
}
