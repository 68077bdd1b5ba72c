//! A finished analysis, and the questions that it answers.

mod annotate;
mod contract;
mod describe;
mod explain;
mod findings;
mod provenance;
mod questions;
pub(crate) mod shared_names;
mod unchecked;
mod unknowns;
mod value;

use std::fmt;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub use contract::{Clause, Contract, Nearest, Rejection};
use describe::Descriptions;
pub use explain::{Explanation, Gap, Step};

pub use provenance::{Origin, Provenance};
pub use questions::Bounds;
use rustc_hash::FxHashMap;
use shapecheck_onnx::ValueId;
pub use unknowns::{Alias, Cause, DroppedName, Unknown};
pub use value::{Precision, Role, Value};

use crate::engine::Engine;
use crate::{Cost, Diagnostic, Error, Formula, Model, Options};

/// What is known of a model: the type of every value, the sizes that it accepts, and what is wrong with it.
///
/// It is `Send` and `Sync`, and keeps its model alive.
pub struct Analysis {
    /// The model as the user gave it.
    given: Model,
    /// The same, and after its own parts the bodies of rules, as functions.
    pub(crate) model: Model,
    /// Questions add terms to the solver, so they take turns.
    engine: Mutex<Engine>,
    descriptions: Descriptions,
    diagnostics: Vec<Diagnostic>,
    contract: OnceLock<Contract>,
    cost: OnceLock<Cost>,
    order: OnceLock<Vec<ValueId>>,
    by_name: OnceLock<FxHashMap<String, ValueId>>,
}

impl Analysis {
    pub(crate) fn new(model: &Model, options: &Options) -> Result<Self, Error> {
        let (given, model) = (model.clone(), options.rules.supply_bodies(model)?);
        let engine = Engine::run(&model.0, options)?;
        engine.check_declarations();
        engine.check_loading();
        Ok(Self {
            given,
            model,
            descriptions: Descriptions::new(&engine),
            diagnostics: findings::distinct(&engine),
            engine: Mutex::new(engine),
            contract: OnceLock::new(),
            cost: OnceLock::new(),
            order: OnceLock::new(),
            by_name: OnceLock::new(),
        })
    }

    pub(crate) fn warn(&mut self, warning: Option<Diagnostic>) {
        self.diagnostics.extend(warning);
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    }

    pub(crate) fn engine(&self) -> MutexGuard<'_, Engine> {
        self.engine.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The model that was analysed.
    #[allow(clippy::misnamed_getters, reason = "`model` also has the bodies of rules, which are not the caller's")]
    pub fn model(&self) -> &Model {
        &self.given
    }

    /// The errors, then the warnings, then the notes, each in the order of the model.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether the model has no error. Some of its sizes may still be unknown.
    pub fn is_consistent(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The conditions on the input sizes that the model requires, and those that the types assume.
    pub fn contract(&self) -> &Contract {
        self.contract.get_or_init(|| Contract::new(&self.engine()))
    }

    /// The model's parameters, FLOPs and memory as formulas. A model in error has none.
    pub fn cost(&self) -> Result<&Cost, Error> {
        match self.diagnostics.iter().find(|found| found.is_error()) {
            Some(error) => Err(Error::Invalid(format!("a model in error has no cost: {}", error.message))),
            None => Ok(self.cost.get_or_init(|| Cost::new(self))),
        }
    }

    /// How a size is spelled in the types, if it occurs in one and is not a constant.
    pub(crate) fn spelling(&self, size: shapecheck_dim::Dim) -> Option<&Formula> {
        self.descriptions.formulas.get(&size)
    }

    /// The names of the input sizes that are not pinned, in order of appearance.
    pub fn input_sizes(&self) -> Vec<String> {
        self.engine().free_sizes()
    }

    /// The size names that tie no axes together: placeholders such as `None`, names that cannot be true, and with
    /// [`Options::separate_axes`] all that are shared or are formulas.
    pub fn dropped_names(&self) -> Vec<DroppedName> {
        self.engine().inputs.dropped.clone()
    }

    /// The input sizes whose own names cannot stand in a formula.
    pub fn aliases(&self) -> Vec<Alias> {
        self.engine().inputs.aliases.clone()
    }

    /// The number of passes that were made over the bodies of all loops, for the tests of their bound.
    #[doc(hidden)]
    pub fn loop_passes(&self) -> usize {
        self.engine().progress.passes.get()
    }
}

impl fmt::Debug for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Analysis")
            .field("model", &self.model)
            .field("diagnostics", &self.diagnostics)
            .finish_non_exhaustive()
    }
}
