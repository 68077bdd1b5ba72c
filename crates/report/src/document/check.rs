//! The JSON of `check`.

use serde::Serialize;

use super::{Clause, Diagnostic, Gap, Located, Overview, RangeCheck, Rejection, SampleCheck, each};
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
    /// Whether the model runs at every size in the ranges. Null without `--range`.
    pub range: Option<RangeCheck>,
    /// Whether the samples of a batch stay apart. Null without `--samples`.
    pub samples: Option<SampleCheck>,
    /// Whether every size is a number. If not, `input_sizes` has those still to pin, and `gaps` the other causes.
    #[serde(rename = "static")]
    pub is_static: bool,
    /// The root causes of all that is unknown.
    pub gaps: Vec<Gap>,
    /// The errors, then the warnings, then the notes.
    pub diagnostics: Vec<Diagnostic>,
}

impl Source<'_> {
    /// It objects to no value, and has no ranges.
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
            range: None,
            samples: None,
            is_static: self.findings.is_static(),
            gaps: each(&self.findings.gaps()),
            diagnostics: self.diagnostics(),
        }
    }
}
