//! The Ifs that a fed flag or an input size leaves undecided.

use shapecheck_engine::facts::Questions;
use shapecheck_onnx::{Attribute, NodeId};
use shapecheck_types::internal::*;
use shapecheck_types::{Condition, Location, Type};

use crate::Findings;

/// An If whose branches may both run, and whose condition a user can decide.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice {
    /// The If.
    pub node: Location,
    /// Where the `then_branch` runs, and where the `else_branch` does.
    pub answers: [Answer; 2],
}

/// One way in which a [`Choice`] may go.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answer {
    /// The condition, over the input sizes and the elements of the inputs. It may be given as an assumption.
    pub condition: Condition,
    /// Each output of the If, with its type where the condition holds.
    pub types: Vec<(String, Type)>,
}

impl Findings {
    /// Those of the model, in the order of its nodes.
    pub fn choices(&self) -> Vec<Choice> {
        let (model, questions) = (self.facts.given_model(), self.facts.ask());
        let ifs = model.nodes().filter(|&node| model.standard_name(node) == "If");
        ifs.filter_map(|node| choice(&questions, node)).collect()
    }
}

fn choice(questions: &Questions, node: NodeId) -> Option<Choice> {
    let (facts, model) = (questions.facts(), questions.facts().model());
    let [flag] = questions.followed_elements((*model.node_inputs(node).first()?)?)?[..] else { return None };
    let answer = |name: &str, truth: bool| {
        let Attribute::Graph(branch) = model.attribute(model.find_attribute(node, name)?) else { return None };
        let condition =
            facts.may_run(branch).then(|| questions.condition_of_inputs(questions.truth_of(flag, truth)))??;
        let outputs = model.node_outputs(node).iter().zip(&model.graph(branch).outputs);
        let types = outputs
            .filter_map(|(output, &result)| Some((model.value_name((*output)?).into(), facts.ty(result).clone())));
        (!condition.names().is_empty()).then(|| Answer { condition, types: types.collect() })
    };
    Some(Choice { answers: [answer("then_branch", true)?, answer("else_branch", false)?], node: model.locate(node) })
}
