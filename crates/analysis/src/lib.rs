//! What follows from the [`Facts`] of a model for the people who use it: the contract, explanations, and the types that
//! may safely be written back. Knows nothing of how the facts were found.
//!
//! Most methods of [`Findings`] stand behind those of the same names on `shapecheck::Analysis`, which has their
//! full descriptions.

mod annotate;
mod contract;
mod explain;
pub mod files;
mod hazards;
mod provenance;
mod shared_names;
mod unchecked;
mod value;

use std::sync::{Arc, OnceLock};

pub use contract::{Clause, Contract, Nearest, Rejection, clause, contract_of, unguarded};
pub use explain::{Explanation, Gap, Step};
pub use hazards::external_operands;
pub use provenance::{Origin, Provenance};
use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_engine::Settings;
use shapecheck_engine::facts::{Facts, NotedHazard};
use shapecheck_onnx::{Model, ValueId};
use shapecheck_types::{Diagnostic, Error};
pub use shared_names::shared_names;
pub use value::{Role, Value};

/// The facts of a model, and what has been worked out from them so far.
pub struct Findings {
    facts: Facts,
    diagnostics: Vec<Diagnostic>,
    contract: OnceLock<Contract>,
    hazards: OnceLock<Vec<NotedHazard>>,
    hidden: OnceLock<FxHashSet<ValueId>>,
    order: OnceLock<Vec<ValueId>>,
    by_name: OnceLock<FxHashMap<String, ValueId>>,
}

impl From<Facts> for Findings {
    fn from(facts: Facts) -> Self {
        let (contract, hazards, hidden, order, by_name) = Default::default();
        Self { diagnostics: facts.diagnostics().to_vec(), facts, contract, hazards, hidden, order, by_name }
    }
}

impl Findings {
    /// Analyses a model.
    pub fn new(model: &Arc<Model>, settings: &Settings) -> Result<Self, Error> {
        Facts::infer(model, settings).map(Self::from)
    }

    /// What they rest on.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// Adds a warning about what was done with the model.
    pub fn warn(&mut self, warning: Option<Diagnostic>) {
        self.diagnostics.extend(warning);
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    }

    /// Those of the facts, and the added warnings.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether the model has no error.
    pub fn is_consistent(&self) -> bool {
        self.facts.is_consistent()
    }

    /// The conditions on the input sizes.
    pub fn contract(&self) -> &Contract {
        self.contract.get_or_init(|| contract::whole_contract(&self.facts.ask()))
    }
}

impl std::fmt::Debug for Findings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Analysis");
        fields.field("model", self.facts.model()).field("diagnostics", &self.diagnostics).finish_non_exhaustive()
    }
}
