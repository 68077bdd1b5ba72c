//! The JSON of the commands. Within a format, keys may be added, and none changes its meaning.
//!
//! The order of a struct's fields is the order of its keys, and its comments are the descriptions in the schema.

mod check;
mod cost;
mod deploy;
mod diagnostic;
mod explain;
mod fold;
mod infer;
mod parts;
mod relax;
mod simplify;

use std::path::Path;

pub use check::Check;
pub use cost::{Caveat, Cost, CostRefusal, Dependence, Figures, Fit, Part, Peak, Point, ValueCounts, Work};
pub use deploy::{Hole, InputShapes, LargestOutput, Profile, ProfileRefusal, ProfileSize, RangeCheck};
pub use diagnostic::{Diagnostic, Operand, Related};
pub use explain::{Answer, Choice, Explain, ExplainedNode, ExplainedValue, Gap, NamedType, Step};
pub use fold::{Census, Fold, FoldRefusal};
pub use infer::{Infer, Summary, Value};
pub use parts::{Alias, Clause, DroppedName, Located, Nearest, Overview, Rejection, Size, Typed, Unknown};
pub use relax::{FreedAxis, NewFormula, OutputSamples, Relax, RelaxRefusal, SampleCheck};
use serde::Serialize;
pub use simplify::{Pass, Simplify};

use crate::Source;
use crate::operators::{KnownOperator, UsedOperator};

const FORMAT: u32 = 1;

/// A whole document: the format's version, and then the keys of its body.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Document<T> {
    /// The version of the format. It is 1.
    pub format: u32,
    /// What the command has to say.
    #[serde(flatten)]
    pub body: T,
}

impl<T: Serialize> Document<T> {
    /// In the current format.
    pub fn new(body: T) -> Self {
        Self { format: FORMAT, body }
    }
}

/// What a command says of several models.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
#[doc(hidden)]
pub struct Several<T> {
    /// One entry for each model, in the order in which they were given.
    pub models: Vec<Outcome<T>>,
}

impl<T> FromIterator<Outcome<T>> for Several<T> {
    fn from_iter<I: IntoIterator<Item = Outcome<T>>>(models: I) -> Self {
        Self { models: models.into_iter().collect() }
    }
}

/// What became of one of several models.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(untagged)]
#[doc(hidden)]
pub enum Outcome<T> {
    /// It was analysed.
    Done(T),
    /// It could not be read or analysed.
    Failed {
        /// Its path.
        model: String,
        /// The reason, for people.
        error: String,
    },
}

/// The JSON of `cost`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(untagged)]
pub enum CostOutcome {
    /// The model has a cost.
    Costed(Box<Cost>),
    /// The model is in error.
    Refused(Box<CostRefusal>),
}

/// The JSON of `report`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Report {
    /// The model.
    #[serde(flatten)]
    pub overview: Overview,
    /// The path of the page.
    pub report: String,
    /// The errors, then the warnings, then the notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// The JSON of `ops` without a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
#[doc(hidden)]
pub struct KnownOperators {
    /// Every operator that onnx or onnxruntime defines.
    pub operators: Vec<KnownOperator>,
}

impl KnownOperators {
    /// Lists these operators.
    pub fn new(operators: Vec<KnownOperator>) -> Self {
        Self { operators }
    }
}

/// The JSON of `ops` for a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
#[doc(hidden)]
pub struct UsedOperators {
    /// The model's path.
    pub model: String,
    /// The operators that its nodes call.
    pub operators: Vec<UsedOperator>,
}

impl UsedOperators {
    /// Lists these operators for the model at this path.
    pub fn new(model: &Path, operators: Vec<UsedOperator>) -> Self {
        Self { model: spelled(model), operators }
    }
}

impl Source<'_> {
    /// Says that the page is at `page`.
    pub fn report(&self, page: &Path) -> Report {
        Report { overview: self.overview(), report: spelled(page), diagnostics: self.diagnostics() }
    }
}

fn spelled(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The document's form of each item.
pub(crate) fn each<'a, A: 'a, B: From<&'a A>>(items: impl IntoIterator<Item = &'a A>) -> Vec<B> {
    items.into_iter().map(B::from).collect()
}
