//! The JSON of `infer`.

use rustc_hash::FxHashSet;
use serde::Serialize;
use shapecheck_analysis::{self as analysis, Role};
use shapecheck_engine::facts::Precision;

use super::{Clause, Diagnostic, Overview, Typed, Unknown, each};
use crate::Source;

/// The JSON of `infer`: the type of every value.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Infer {
    /// The model.
    #[serde(flatten)]
    pub overview: Overview,
    /// The values in the order of the model, with its outputs last.
    pub values: Vec<Value>,
    /// How many values are exact.
    pub summary: Summary,
    /// The made-up names in the types.
    pub unknowns: Vec<Unknown>,
    /// What the types take for granted.
    pub assumptions: Vec<Clause>,
    /// The errors, then the warnings, then the notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// A value and its type.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Value {
    /// Its name.
    pub name: String,
    /// The subgraphs and functions around it, from the outermost.
    pub scope: Vec<String>,
    /// `input`, `constant` or `computed`.
    pub role: String,
    /// Whether it is listed as an output of the model.
    pub output: bool,
    /// Its type.
    #[serde(flatten)]
    pub typed: Typed,
    /// How much the type says: `static`, `symbolic`, `dependent`, `partial` or `unreachable`.
    pub precision: String,
    /// The node that computes it.
    pub node: Option<String>,
    /// That node's operator.
    pub operator: Option<String>,
    /// That node's module: the one that the exporter recorded, or else the node's name up to its last `/`.
    pub module: Option<String>,
}

/// How many values are exact.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Summary {
    /// The values that nodes compute, without those that are never reached.
    pub computed: usize,
    /// Those of them whose shape is a formula of the input sizes.
    pub exact: usize,
}

/// A value, and whether it is listed as an output.
type Listed<'a> = (analysis::Value<'a>, bool);

impl<'a> Source<'a> {
    /// Every value, with the outputs last. An input that is also an output is there twice.
    pub fn listing(&self) -> Vec<Listed<'a>> {
        let outputs = self.findings.outputs();
        #[expect(clippy::mutable_key_type, reason = "a value is hashed by its identity alone")]
        let is_output: FxHashSet<_> = outputs.iter().copied().collect();
        let others = self.findings.values().filter(|value| value.role() == Role::Input || !is_output.contains(value));
        others.map(|value| (value, false)).chain(outputs.into_iter().map(|value| (value, true))).collect()
    }

    /// Of all values, whichever are listed.
    pub fn summary(&self) -> Summary {
        let computed = self.findings.values().filter(|value| value.role() == Role::Computed);
        let reached = computed.map(|value| value.precision()).filter(|&precision| precision != Precision::Unreachable);
        reached.fold(Summary { computed: 0, exact: 0 }, |sum, precision| Summary {
            computed: sum.computed + 1,
            exact: sum.exact + usize::from(precision.is_exact()),
        })
    }

    /// With these values of the [listing](Self::listing).
    pub fn infer(&self, values: &[Listed]) -> Infer {
        let entry = |&(value, output): &Listed| Value {
            name: value.name().into(),
            scope: value.scope(),
            role: value.role().name().into(),
            output,
            typed: value.ty().into(),
            precision: value.precision().name().into(),
            node: value.node().map(|node| node.name),
            operator: value.operator(),
            module: value.module().map(Into::into),
        };
        let unknowns = self.findings.facts().ask().unknowns();
        Infer {
            overview: self.overview(),
            values: values.iter().map(entry).collect(),
            summary: self.summary(),
            unknowns: each(&unknowns),
            assumptions: each(&self.findings.contract().assumptions),
            diagnostics: self.diagnostics(),
        }
    }
}
