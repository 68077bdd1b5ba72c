//! What follows from the [`Facts`] of a model for the people who use it: the contract, explanations, and the types that
//! may safely be written back. Knows nothing of how the facts were found.
//!
//! Most methods of [`Findings`] stand behind those of the same names on `shapecheck::Analysis`, which has their
//! full descriptions.

mod anchors;
mod annotate;
mod choices;
mod contract;
mod explain;
pub mod files;
mod frozen;
mod hazards;
mod modules;
mod node;
mod pins;
mod provenance;
mod shared_names;
mod unchecked;
mod value;

use std::sync::{Arc, OnceLock};

pub use choices::{Answer, Choice};
pub use contract::{Clause, Contract, Nearest, Rejection, clause, contract_of, unguarded};
pub use explain::{Explanation, Gap, Step};
pub use frozen::FAR_SIZES;
pub use hazards::external_operands;
pub use modules::module_levels;
pub use node::NodeValues;
pub use provenance::{Origin, Provenance};
use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_engine::Settings;
use shapecheck_engine::facts::{Facts, NotedHazard};
use shapecheck_onnx::{Model, ValueId};
use shapecheck_types::internal::*;
use shapecheck_types::{Diagnostic, Error};
pub use shared_names::shared_names;
pub use value::{Role, Value};

/// The facts of a model, and what has been worked out from them so far.
pub struct Findings {
    facts: Facts,
    /// What has been said of the work that was done with the model.
    added: Vec<Diagnostic>,
    advice: OnceLock<Vec<Diagnostic>>,
    diagnostics: OnceLock<Vec<Diagnostic>>,
    contract: OnceLock<Contract>,
    hazards: OnceLock<Vec<NotedHazard>>,
    hidden: OnceLock<FxHashSet<ValueId>>,
    order: OnceLock<Vec<ValueId>>,
    by_name: OnceLock<FxHashMap<String, ValueId>>,
}

impl From<Facts> for Findings {
    fn from(facts: Facts) -> Self {
        let (added, advice, diagnostics, contract, hazards, hidden, order, by_name) = Default::default();
        Self { facts, added, advice, diagnostics, contract, hazards, hidden, order, by_name }
    }
}

impl Findings {
    /// Analyses a model.
    pub fn new(model: &Arc<Model>, settings: &Settings) -> Result<Self, Error> {
        Facts::infer(model, settings).map(Self::from)?.anchored(settings)
    }

    /// What they rest on.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// Adds diagnostics about what was done with the model.
    pub fn report(&mut self, more: impl IntoIterator<Item = Diagnostic>) {
        self.added.extend(more);
        self.diagnostics.take();
    }

    /// Takes what there is to say of the free sizes and the pins from the analysis whose sizes this one narrows.
    pub fn take_advice_from(&mut self, general: &Self) {
        (self.advice, self.diagnostics) = (general.advice().to_vec().into(), OnceLock::new());
    }

    /// The findings on which a gate must rest, if they are not these: a file that no runtime loads has an error there.
    pub fn for_a_gate(&self) -> Result<Option<Self>, Error> {
        if self.facts.diagnostics().iter().all(|found| found.is_error() || !found.stops_loading()) {
            return Ok(None);
        }
        let settings = Settings { require_loadable: true, ..self.facts.settings().clone() };
        Ok(Some(Self { added: self.added.clone(), ..Self::new(self.facts.given_model(), &settings)? }))
    }

    /// It may take further analyses, so it is worked out only for somebody who reads the diagnostics.
    fn advice(&self) -> &[Diagnostic] {
        self.advice.get_or_init(|| [pins::remarks(&self.facts), self.frozen_sizes()].concat())
    }

    /// Those of the facts, the advice and the added ones, each with the severity that the user wants.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.diagnostics.get_or_init(|| {
            let all = self.facts.diagnostics().iter().chain(self.advice()).chain(&self.added);
            self.facts.settings().levels.judge_all(all.cloned())
        })
    }

    /// Whether no diagnostic is an error. [`Facts::is_consistent`] tells whether the model itself has none.
    pub fn is_consistent(&self) -> bool {
        !self.diagnostics().iter().any(Diagnostic::is_error)
    }

    /// The conditions on the input sizes.
    pub fn contract(&self) -> &Contract {
        self.contract.get_or_init(|| contract::whole_contract(&self.facts.ask()))
    }
}

impl std::fmt::Debug for Findings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Analysis");
        fields.field("model", self.facts.model()).field("diagnostics", &self.diagnostics()).finish_non_exhaustive()
    }
}
