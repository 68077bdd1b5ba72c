//! The JSON of `fold`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use shapecheck_rewrite::{self as rewrite, Folded};

use super::{Clause, Diagnostic, Overview, Rejection, each, spelled};
use crate::Source;

/// The JSON of a `fold` that wrote a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Fold {
    /// The original model.
    #[serde(flatten)]
    pub overview: Overview,
    /// The path of the folded model.
    pub output: String,
    /// The path of the file with its external data, if one was written.
    pub data_file: Option<String>,
    /// The size of the original.
    pub before: Census,
    /// The size of the result.
    pub after: Census,
    /// What the result takes for granted.
    pub assumptions: Vec<Clause>,
    /// The warnings and notes about the original, and those of the fold.
    pub diagnostics: Vec<Diagnostic>,
}

/// The JSON of a `fold` that refused a model in error.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FoldRefusal {
    /// The model.
    #[serde(flatten)]
    pub overview: Overview,
    /// Null, since nothing was written.
    output: Option<()>,
    /// Why the chosen sizes are refused.
    #[serde(flatten)]
    pub rejection: Rejection,
    /// The errors, then the warnings, then the notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// The size of a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Census {
    /// Its nodes, in all subgraphs and functions.
    pub nodes: usize,
    /// Its bytes, with its external data.
    pub bytes: u64,
    /// The number of nodes of each operator.
    pub operators: BTreeMap<String, usize>,
}

impl Source<'_> {
    /// Says that `folded` was saved in these files.
    pub fn fold(&self, folded: &Folded, output: &Path, data_file: Option<&Path>) -> Fold {
        let census =
            |it: &rewrite::Census| Census { nodes: it.nodes, bytes: it.bytes, operators: it.operators.clone() };
        Fold {
            overview: self.overview(),
            output: spelled(output),
            data_file: data_file.map(spelled),
            before: census(&folded.before),
            after: census(&folded.after),
            assumptions: each(&folded.assumptions),
            diagnostics: each(&folded.diagnostics),
        }
    }

    /// The fault may show only in a later round, so the diagnostics are those of the fold's error.
    pub fn fold_refusal(&self, diagnostics: &[shapecheck_types::Diagnostic]) -> FoldRefusal {
        FoldRefusal {
            overview: Overview { consistent: false, ..self.overview() },
            output: None,
            rejection: self.rejection_keys(),
            diagnostics: each(diagnostics),
        }
    }
}
