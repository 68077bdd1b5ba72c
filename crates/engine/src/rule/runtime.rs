//! What a runtime can see of a node as it loads the model, and what it must not get to see.

use shapecheck_onnx::{Source, Users};
use shapecheck_types::internal::*;

use super::{Dim, Node, Type};
use crate::walk::hazard::HazardKind;

/// Why better declarations, or a fold, would change what a runtime does with a node.
///
/// onnxruntime infers shapes as it loads a model, from what the model declares. A model may load, or give its outputs,
/// only because that inference learns little. The values that lead to such a node keep their declarations in a written
/// model, and are not folded, so that the runtime sees there just what it saw in the original.
///
/// A `fault` completes "the node has ...", and a `consequence` completes "the node ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are described above")]
pub enum Hazard {
    /// The inference refuses or misreads the node, which its kernel runs, once it knows enough of that input.
    RefusedIfSeen { input: usize, fault: &'static str },
    /// The inference gives the node's result a wrong shape, which must meet no truly declared operand further on.
    Misread { fault: &'static str },
    /// The kernel gives the node's result another shape than the rule does, so no later type holds there.
    Disputed { consequence: &'static str },
    /// The kernel writes over that input, so the value must stay the one that it is, in memory of its own.
    Overwrites { input: usize, consequence: &'static str },
    /// The result depends on how it comes about, so the node and all that leads to it must stay as they are.
    Fragile { consequence: &'static str },
}

/// A declared type with [`Dim::UNKNOWN`] for each size that is no number.
pub(super) fn numbers_only<'a>(declared: &crate::Type<Spelled>) -> Type<'a> {
    declared.map_sizes(|size| size.number().map_or(Dim::UNKNOWN, Dim::from))
}

/// # What a runtime sees at load
impl<'a> Node<'a> {
    /// Keeps a written model from telling a runtime more of this node than the original did.
    pub fn note_hazard(&self, hazard: Hazard) {
        self.log_hazard(HazardKind::Stated(hazard));
    }

    /// Whether an input is an initializer, or comes straight from a Constant.
    pub fn is_stored(&self, input: usize) -> bool {
        let model = &self.engine.model;
        self.input_id(input).is_some_and(|value| match model.value_source(value) {
            Source::Initializer(_) => true,
            Source::Node(node) => model.node_inputs(node).is_empty() && self.slot(input).is_constant(),
            _ => false,
        })
    }

    /// Whether an input is one of the model's own, and declares its rank.
    pub fn is_fed_with_rank(&self, input: usize) -> bool {
        let model = &self.engine.model;
        self.input_id(input).is_some_and(|value| {
            matches!(model.value_source(value), Source::Input | Source::DefaultedInput(_))
                && model.value_graph(value) == model.main_graph()
                && wire::declared(model.declared_type(value)).is_some_and(|declared| declared.shape().is_some())
        })
    }

    /// The type that the model declares for an output, with [`Dim::UNKNOWN`] for each size that is no number. It may be
    /// untrue.
    pub fn declared_type(&self, output: usize) -> Option<Type<'a>> {
        Some(numbers_only(&wire::declared(self.engine.model.declared_type(self.output_id(output)?))?))
    }

    /// Whether another node reads an output.
    pub fn is_read(&self, output: usize) -> bool {
        let users = || self.engine.users.get_or_init(|| Users::new(&self.engine.model));
        self.output_id(output).is_some_and(|value| !users().of(value).is_empty())
    }

    /// Whether the node lies in the main graph, and not in a subgraph or a function.
    pub fn is_in_main_graph(&self) -> bool {
        self.engine.model.node_graph(self.id) == self.engine.model.main_graph()
    }

    /// Whether it lies in a function, or in a subgraph of one.
    pub fn is_in_function(&self) -> bool {
        self.engine.model.enclosing_function(self.engine.model.node_graph(self.id)).is_some()
    }
}
