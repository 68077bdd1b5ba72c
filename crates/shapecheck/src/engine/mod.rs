//! The walk over a model: it gives every value a slot, and logs what the rules claim on the way.
//!
//! Rules hold many handles into the engine at once, so its methods take `&self` and its parts are cells. No borrow is
//! held across a call to a rule.

pub(crate) mod branch;
pub(crate) mod constants;
pub(crate) mod credit;
mod declared;
pub(crate) mod fixed_point;
mod flow;
mod function;
pub(crate) mod hazard;
mod inlining;
pub(crate) mod inputs;
mod loading;
mod locate;
pub(crate) mod log;
mod memo;
pub(crate) mod names;
pub(crate) mod operators;
pub(crate) mod origin;
mod rehearsal;
mod retry;
pub(crate) mod scope;
mod shared;
mod signature;
pub(crate) mod store;
pub(crate) mod symbols;
pub(crate) mod trace;
mod visit;

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

pub(crate) use function::{CallKey, Context};
use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Dim;
use shapecheck_onnx::tensor::TensorError;
use shapecheck_onnx::{FaultKind, FunctionId, GraphId, Model, NodeId, ValueId};

use self::log::Log;
use self::scope::Locals;
use self::shared::SharedSolver;
use self::store::{Slot, Store};
use self::symbols::{Loss, Symbols};
use crate::{Code, Diagnostic, Error, Options, Severity};

/// The most axes that a shape may have.
pub(crate) const MAX_RANK: usize = 256;

/// The most elements of a tensor, or of a sequence, that are followed one by one.
pub(crate) const MAX_TRACKED: usize = 64;

/// How often the model is walked again because a later fact settled what a rule gave up on.
const MAX_REVISITS: usize = 3;

pub(crate) struct Engine {
    pub model: Arc<Model>,
    pub options: Options,
    solver: SharedSolver,
    pub symbols: RefCell<Symbols>,
    slots: Vec<Cell<Slot>>,
    pub store: RefCell<Store>,
    pub log: RefCell<Log>,
    /// Why each value of unknown rank is so.
    losses: RefCell<FxHashMap<ValueId, Loss>>,
    pub inputs: inputs::Inputs,
    constants: RefCell<constants::Constants>,
    memo: RefCell<memo::Memo>,
    ledger: RefCell<credit::Ledger>,
    operators: Vec<OnceCell<operators::Operator>>,
    functions: RefCell<function::Calls>,
    /// The states at which each loop last settled, while an enclosing loop may come to it again.
    settled: RefCell<FxHashMap<NodeId, Vec<fixed_point::State>>>,
    /// The Loops whose condition changes its rank. A later visit starts from that, so nesting does not multiply.
    pub varying_conditions: RefCell<FxHashSet<NodeId>>,
    /// Which graphs have slots that are filled in.
    ran: Vec<Cell<bool>>,
    /// The subgraphs that a kernel feeds on its own, such as BeamSearch's decoder.
    pub kernel_fed: RefCell<FxHashSet<GraphId>>,
    /// Whether rules must do without assumptions of their own.
    pub cautious: Cell<bool>,
    /// Whether the walk is in a [rehearsal], of which nothing may last.
    pub rehearsing: Cell<bool>,
    /// Whether that is one of a subgraph that never runs, as a runtime sees it at load.
    pub is_at_load: Cell<bool>,
    /// An Expand that such a rehearsal takes onnxruntime's optimiser to have removed.
    pub removed: Cell<Option<NodeId>>,
    /// The functions that such subgraphs call. What holds of their other calls need not hold of these.
    pub dead_calls: RefCell<FxHashSet<FunctionId>>,
    /// The nodes that may fail though the requirements on the input sizes hold.
    pub unproved: RefCell<FxHashSet<NodeId>>,
    /// For each value, whether a node reads it.
    read: OnceCell<Vec<bool>>,
    pub progress: Progress,
}

/// Where the walk is, and how much it has done.
#[derive(Default)]
pub(crate) struct Progress {
    /// Names the innermost open scope. Outside all branches and loops it is 0.
    scope: Cell<u32>,
    scopes_made: Cell<u32>,
    open_loops: Cell<u32>,
    depth: Cell<usize>,
    visits: Cell<usize>,
    /// How often the elements of a constant were asked for.
    evaluations: Cell<usize>,
    /// The passes over loop bodies.
    pub passes: Cell<usize>,
}

impl Engine {
    /// Analyses a model.
    pub fn run(model: &Arc<Model>, options: &Options) -> Result<Self, Error> {
        names::analyse(model, options)
    }

    /// One analysis. In a cautious one, rules make no assumptions of their own.
    pub fn attempt(model: &Arc<Model>, options: &Options, cautious: bool) -> Result<Self, Error> {
        let mut engine = Self {
            model: model.clone(),
            options: options.clone(),
            solver: SharedSolver::default(),
            symbols: RefCell::default(),
            slots: vec![Cell::new(Slot::UNREACHABLE); model.value_count()],
            store: RefCell::default(),
            log: RefCell::default(),
            losses: RefCell::default(),
            inputs: inputs::Inputs::default(),
            constants: RefCell::default(),
            memo: RefCell::default(),
            ledger: RefCell::default(),
            operators: model.operators().iter().map(|_| OnceCell::new()).collect(),
            functions: RefCell::default(),
            settled: RefCell::default(),
            varying_conditions: RefCell::default(),
            ran: vec![Cell::new(false); model.graph_count()],
            kernel_fed: RefCell::default(),
            cautious: Cell::new(cautious),
            rehearsing: Cell::new(false),
            is_at_load: Cell::new(false),
            removed: Cell::new(None),
            dead_calls: RefCell::default(),
            unproved: RefCell::default(),
            read: OnceCell::new(),
            progress: Progress::default(),
        };
        engine.report_faults();
        engine.report_newer_opsets();
        engine.find_recursion();
        engine.inputs = engine.read_inputs()?;
        let remade = Locals(engine.solver().next_symbol());
        engine.walk();
        for _ in 0..MAX_REVISITS {
            if !engine.has_settled_doubt(remade) {
                break;
            }
            engine.log.borrow_mut().start_again();
            engine.walk();
        }
        engine.note_inlining_hazards();
        engine.note_external_operands();
        Ok(engine)
    }

    fn walk(&self) {
        self.functions.borrow_mut().start_again();
        self.memo.borrow_mut().clear();
        self.progress.visits.set(0);
        self.run_graph(self.model.main_graph(), &Context::MAIN);
        if self.solver().commit().is_err() {
            let message = "no input sizes meet all the requirements of the model's nodes";
            self.report(Diagnostic::new(Severity::Error, Code::ShapeMismatch, message));
        }
        self.restore_function_slots();
    }

    /// Whether another walk could tell more. It would make the `remade` symbols anew, without what was learned of them.
    fn has_settled_doubt(&self, remade: Locals) -> bool {
        let is_settled = |doubt: Dim| self.resolve(doubt).constant().is_some();
        let stays_settled = |doubt: Dim| !remade.occur_in(self, doubt) || is_settled(self.with_twins(doubt, remade));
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
            let found = Diagnostic::new(severity, code, &fault.message).at(fault.node.map(|node| self.locate(node)));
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

    /// Whether a graph may run. One that cannot, or that can only fail, has no slots.
    pub fn may_run(&self, graph: GraphId) -> bool {
        self.ran[graph.index()].get()
    }

    /// How many graphs are running, one inside the other.
    pub fn depth(&self) -> usize {
        self.progress.depth.get()
    }

    /// Whether the walk has visited far more nodes than the model has. Loops and calls then give up.
    pub fn is_over_budget(&self) -> bool {
        const SPARE_VISITS: usize = 1 << 20;
        const VISITS_PER_NODE: usize = 64;
        self.progress.visits.get() > SPARE_VISITS + VISITS_PER_NODE * self.model.node_count()
    }
}
