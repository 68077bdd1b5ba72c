//! What the passes of one round propose.

use bytes::Bytes;
use rustc_hash::FxHashMap;
use shapecheck_onnx::{Attribute, GraphId, Model, NodeId, Tensor, ValueId};

/// What takes the place of a node's output.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Replacement {
    /// An earlier value, which is not itself replaced by another.
    Value(ValueId),
    /// A small tensor that the solver knows.
    Proved(Tensor),
    /// An encoded tensor that a kernel computed.
    Computed(Bytes),
}

/// What becomes of a node that is still needed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Rewrite {
    /// A Reshape or an Expand gets this constant for its target.
    Target(Vec<i64>),
    /// An If gives way to the branch for this condition.
    Branch(bool),
}

#[derive(Default)]
pub(crate) struct Changes {
    pub values: FxHashMap<ValueId, Replacement>,
    pub nodes: FxHashMap<NodeId, Rewrite>,
}

impl Changes {
    /// The value that is read in the place of this one.
    pub fn source(&self, value: ValueId) -> ValueId {
        if let Some(&Replacement::Value(source)) = self.values.get(&value) { source } else { value }
    }

    /// Where `c` is replaced by `b`, and a later pass has replaced `b` by `a`, replaces `c` by `a`. `nodes` has each
    /// node after what it reads.
    pub fn shorten_chains(&mut self, model: &Model, nodes: &[NodeId]) {
        for &output in nodes.iter().flat_map(|&node| model.node_outputs(node).iter().flatten()) {
            let source = self.source(output);
            if source != output {
                self.values.insert(output, Replacement::Value(self.source(source)));
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.nodes.is_empty()
    }

    /// Whether all of the other's changes are among these.
    pub fn includes(&self, other: &Self) -> bool {
        other.values.iter().all(|(value, change)| self.values.get(value) == Some(change))
            && other.nodes.iter().all(|(node, change)| self.nodes.get(node) == Some(change))
    }
}

/// The branch of an If, unless a function's caller gives it.
pub(crate) fn branch(model: &Model, node: NodeId, condition: bool) -> Option<GraphId> {
    let attribute = model.find_attribute(node, if condition { "then_branch" } else { "else_branch" })?;
    if let Attribute::Graph(graph) = model.attribute(attribute) { Some(graph) } else { None }
}
