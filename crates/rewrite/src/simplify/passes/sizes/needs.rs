//! Which operands of a graph are sizes, and which nodes only serve to compute those.

use rustc_hash::FxHashSet;
use shapecheck_onnx::{ElemType, GraphId, NodeId, ValueId};

use crate::view::{Node, Value, View};

pub(super) struct Needs {
    /// The nodes that stay, however the sizes are computed.
    live: FxHashSet<NodeId>,
    sizes: FxHashSet<(NodeId, usize)>,
    /// The number of the other nodes. Among them may be some that compute a whole tensor only for its Shape.
    pub servants: usize,
}

impl Needs {
    pub fn of(view: &View, graph: GraphId) -> Self {
        let (model, mut needs) =
            (view.model, Self { live: FxHashSet::default(), sizes: FxHashSet::default(), servants: 0 });
        let mut wanted: FxHashSet<ValueId> = model.graph(graph).outputs.iter().copied().collect();
        for node in model.graph(graph).nodes.iter().rev().map(|&node| view.node(node)) {
            if node.name() != "Constant" && !node.outputs().any(|it| wanted.contains(&it.id) || it.is_hidden()) {
                needs.servants += 1;
                continue;
            }
            needs.live.insert(node.id);
            let may_change = !view.scene.is_hidden(node.id) && !view.idioms().is_fused(node.id);
            for (position, input) in model.node_inputs(node.id).iter().enumerate() {
                match input.map(|input| view.value(input)) {
                    Some(input) if may_change && is_computed_size(input, graph) => {
                        _ = needs.sizes.insert((node.id, position))
                    }
                    input => wanted.extend(input.map(|it| it.id)),
                }
            }
            model.subgraphs(node.id).for_each(|inner| model.visit_reads(inner, &mut |value| _ = wanted.insert(value)));
        }
        needs
    }

    pub fn is_live(&self, node: Node) -> bool {
        self.live.contains(&node.id)
    }

    /// The inputs of a node that are sizes, with their positions.
    pub fn operands<'v>(&self, node: Node<'v>) -> impl Iterator<Item = (usize, Value<'v>)> {
        let positions = 0..node.view.model.node_inputs(node.id).len();
        positions
            .filter(move |&at| self.sizes.contains(&(node.id, at)))
            .filter_map(move |at| Some((at, node.input(at)?)))
    }
}

/// Whether a value is a scalar or a list of `int64`, whose formulas are known.
pub(super) fn is_size(value: Value) -> bool {
    value.elem() == Some(ElemType::Int64)
        && value.rank().is_some_and(|rank| rank <= 1)
        && value.view.scene.facts.is_followed(value.id)
        && !value.is_hidden()
        && value.sizes().is_some_and(|sizes| sizes.iter().any(|size| size.constant().is_none()))
}

fn is_computed_size(value: Value, graph: GraphId) -> bool {
    value.producer().is_some_and(|node| node.graph() == graph) && is_size(value)
}
