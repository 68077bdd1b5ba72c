//! The JSON of `explain`.

use serde::Serialize;
use shapecheck_analysis as analysis;

use super::{Diagnostic, Located, Overview, Size, Typed, Unknown, each};
use crate::Source;

/// The JSON of `explain`: where sizes come from, and where knowledge was lost.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Explain {
    /// The model.
    #[serde(flatten)]
    pub overview: Overview,
    /// The value that was asked about.
    pub value: Option<ExplainedValue>,
    /// The root causes of what is unknown of that value, or else of all values.
    pub gaps: Vec<Gap>,
    /// The errors, then the warnings, then the notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// A value, with the origin of each of its sizes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ExplainedValue {
    /// Its name.
    pub name: String,
    /// The subgraphs and functions around it, from the outermost.
    pub scope: Vec<String>,
    /// Its type.
    #[serde(flatten)]
    pub typed: Typed,
    /// For each axis, the steps from its size back to the inputs and initializers.
    pub axes: Vec<Vec<Step>>,
}

/// The place at which a size first appears.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Step {
    /// The size.
    pub size: Option<Size>,
    /// The value that has it.
    pub value: String,
    /// That value's role: `input`, `constant` or `computed`.
    pub role: String,
    /// Its axis in that value. Null if it is an element.
    pub axis: Option<usize>,
    /// The sizes that it is made from.
    pub from: Vec<Option<Size>>,
    /// The node that makes it.
    #[serde(flatten)]
    pub located: Located,
}

impl From<&analysis::Step> for Step {
    fn from(step: &analysis::Step) -> Self {
        Self {
            size: Size::of(&step.size),
            value: step.value.clone(),
            role: step.role.name().into(),
            axis: step.axis,
            from: step.from.iter().map(Size::of).collect(),
            located: Located::at(&step.node),
        }
    }
}

/// A place at which knowledge is lost.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Gap {
    /// Why, as a name such as `no-rule`.
    pub cause: String,
    /// What can be done about it, for people.
    pub advice: String,
    /// The number of values that it affects.
    pub affected: usize,
    /// The unknowns that are made there.
    pub unknowns: Vec<Unknown>,
    /// The input at which it is lost, if it is no node.
    pub input: Option<String>,
    /// The node at which it is lost.
    #[serde(flatten)]
    pub located: Located,
}

impl From<&analysis::Gap> for Gap {
    fn from(gap: &analysis::Gap) -> Self {
        Self {
            cause: gap.cause.name().into(),
            advice: gap.cause.advice().into(),
            affected: gap.affected,
            unknowns: each(&gap.unknowns),
            input: gap.input.clone(),
            located: Located::at(&gap.node),
        }
    }
}

impl Source<'_> {
    /// Of one value, or of the whole model.
    pub fn explain(&self, value: Option<analysis::Value>) -> Explain {
        let explanation = value.map(|value| value.explain());
        let explained = value.zip(explanation.as_ref()).map(|(value, explanation)| ExplainedValue {
            name: value.name().into(),
            scope: value.scope(),
            typed: value.ty().into(),
            axes: explanation.axes.iter().map(each).collect(),
        });
        let gaps = explanation.map_or_else(|| self.findings.gaps(), |explanation| explanation.gaps);
        Explain { overview: self.overview(), value: explained, gaps: each(&gaps), diagnostics: self.diagnostics() }
    }
}
