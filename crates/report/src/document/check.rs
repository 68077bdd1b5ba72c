//! The JSON of `check`.

use serde::Serialize;

use super::{Clause, Diagnostic, Located, Overview, Rejection, each};
use crate::Source;

/// The JSON of `check`: the input sizes that a model accepts.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Check {
    /// The model.
    #[serde(flatten)]
    pub overview: Overview,
    /// The conditions without which a run fails.
    pub requirements: Vec<Clause>,
    /// What the types take for granted.
    pub assumptions: Vec<Clause>,
    /// The requirements of branches and bodies that may not run.
    pub guarded: Vec<Clause>,
    /// Why the chosen sizes are refused.
    #[serde(flatten)]
    pub rejection: Rejection,
    /// The paths of the values that `--require-exact` objects to.
    pub inexact: Vec<String>,
    /// The nodes that may fail on sizes that meet the requirements.
    pub unchecked: Vec<Located>,
    /// The errors, then the warnings, then the notes.
    pub diagnostics: Vec<Diagnostic>,
}

impl Source<'_> {
    /// It objects to no value.
    pub fn check(&self) -> Check {
        let contract = self.findings.contract();
        Check {
            overview: self.overview(),
            requirements: each(&contract.requirements),
            assumptions: each(&contract.assumptions),
            guarded: each(&contract.guarded),
            rejection: self.rejection_keys(),
            inexact: Vec::new(),
            unchecked: each(&self.findings.unchecked_nodes()),
            diagnostics: self.diagnostics(),
        }
    }
}
