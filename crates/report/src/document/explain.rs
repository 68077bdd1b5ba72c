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
    /// The node that was asked about.
    pub node: Option<ExplainedNode>,
    /// The root causes of what is unknown of that value or of that node's outputs, or else of all values.
    pub gaps: Vec<Gap>,
    /// The Ifs that a user can decide. For a value or a node, only those that bear on it.
    pub choices: Vec<Choice>,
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

impl From<&analysis::Value<'_>> for ExplainedValue {
    fn from(value: &analysis::Value) -> Self {
        let axes = value.axes().iter().map(each).collect();
        Self { name: value.name().into(), scope: value.scope(), typed: value.ty().into(), axes }
    }
}

/// A node, with what it reads and what it makes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ExplainedNode {
    /// Where it is.
    #[serde(flatten)]
    pub located: Located,
    /// Its inputs, without those that are left out.
    pub inputs: Vec<NamedType>,
    /// The same for its outputs.
    pub outputs: Vec<ExplainedValue>,
}

impl From<&analysis::NodeValues<'_>> for ExplainedNode {
    fn from(node: &analysis::NodeValues) -> Self {
        let inputs = node.inputs.iter().map(|input| NamedType { name: input.name().into(), typed: input.ty().into() });
        Self { located: (&node.location).into(), inputs: inputs.collect(), outputs: each(&node.outputs) }
    }
}

/// A value's name and its type.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NamedType {
    /// The name.
    pub name: String,
    /// The type.
    #[serde(flatten)]
    pub typed: Typed,
}

/// An If whose branches may both run, and whose condition a user can decide.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Choice {
    /// The If.
    #[serde(flatten)]
    pub located: Located,
    /// Where its `then_branch` runs, and where its `else_branch` does.
    pub answers: Vec<Answer>,
}

impl From<&analysis::Choice> for Choice {
    fn from(choice: &analysis::Choice) -> Self {
        let answer = |answer: &analysis::Answer| Answer {
            condition: answer.condition.to_string(),
            types: answer.types.iter().map(|(name, ty)| NamedType { name: name.clone(), typed: ty.into() }).collect(),
        };
        Self { located: (&choice.node).into(), answers: choice.answers.iter().map(answer).collect() }
    }
}

/// One way in which an If may go.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Answer {
    /// The condition, which `--assume` takes.
    pub condition: String,
    /// Each output of the If, with its type where the condition holds.
    pub types: Vec<NamedType>,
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
    /// The root causes and the undecided Ifs that bear on a value, on a node, or with neither on the whole model.
    pub fn causes(
        &self,
        value: Option<analysis::Value>,
        node: Option<&analysis::NodeValues>,
    ) -> (Vec<analysis::Gap>, Vec<analysis::Choice>) {
        let mut choices = self.findings.choices();
        let (gaps, maker) = match (value, node) {
            (Some(value), _) => (self.findings.gaps_of(&[value]), value.node()),
            (_, Some(node)) => (self.findings.gaps_of(&node.outputs), Some(node.location.clone())),
            _ => return (self.findings.gaps(), choices),
        };
        let places = || gaps.iter().flat_map(|gap| &gap.node).chain(&maker);
        choices.retain(|choice| places().any(|place| *place == choice.node));
        (gaps, choices)
    }

    /// Of a value, of a node, or with neither of the whole model.
    pub fn explain(&self, value: Option<analysis::Value>, node: Option<&analysis::NodeValues>) -> Explain {
        let (gaps, choices) = self.causes(value, node);
        Explain {
            overview: self.overview(),
            value: value.as_ref().map(Into::into),
            node: node.map(Into::into),
            gaps: each(&gaps),
            choices: each(&choices),
            diagnostics: self.diagnostics(),
        }
    }
}
