//! The nodes of which the analysis cannot say that they run.

use shapecheck_onnx::{NodeId, Source, ValueId};

use super::{Analysis, Precision};
use crate::Location;
use crate::engine::Engine;
use crate::engine::store::Content;
use crate::rule::extremes::MAX_SEARCHED;

impl Analysis {
    /// The nodes at which the model may fail on sizes that meet the contract, in the order of the model.
    ///
    /// Such a node has no rule, reads a value whose shape is not a formula of the input sizes, or needs something of
    /// an unknown size. Or it is a loop with such a result, or is one that onnxruntime runs only at times, or has
    /// indices that follow from the sizes and were not followed.
    ///
    /// Indices that are fed do not count: no check of sizes can speak for those.
    pub fn unchecked_nodes(&self) -> Vec<Location> {
        let order: Vec<ValueId> = self.values().map(|value| value.id).collect();
        let (model, engine) = (&self.model.0, &*self.engine());
        let is_fed = fed_values(engine, &order);
        let is_inexact = |&value: &ValueId| !self.descriptions.of(value).precision.is_exact();
        let runs = |&value: &ValueId| self.descriptions.of(value).precision != Precision::Unreachable;
        let is_unchecked = |&node: &NodeId| {
            let (name, mut outputs) = (&*model.operator_of(node).name, model.node_outputs(node).iter().flatten());
            let takes_indices = name.starts_with("Gather") || name.starts_with("Scatter");
            let indices = model.node_inputs(node).get(1).copied().flatten().filter(|_| takes_indices);
            outputs.clone().any(runs)
                && (engine.lacks_rule(node)
                    || model.node_inputs(node).iter().flatten().any(is_inexact)
                    || matches!(name, "Loop" | "Scan") && outputs.any(is_inexact)
                    || engine.unproved.borrow().contains(&node)
                    || indices.is_some_and(|indices| !is_fed[indices.index()] && !has_known_range(engine, indices)))
        };
        let nodes = (0..self.given.0.node_count()).map(NodeId::from_index);
        nodes.filter(is_unchecked).map(|node| engine.locate(node)).collect()
    }
}

/// For each value, whether its elements may depend on those of an input. `order` has each after its feeders.
fn fed_values(engine: &Engine, order: &[ValueId]) -> Vec<bool> {
    let (model, mut is_fed) = (&engine.model, vec![false; engine.model.value_count()]);
    for &value in order {
        is_fed[value.index()] = match model.value_source(value) {
            Source::Node(node) if matches!(&*model.operator_of(node).name, "Shape" | "Size") => false,
            Source::Node(_) => engine.feeders(value).into_iter().any(|feeder| is_fed[feeder.index()]),
            _ => engine.slot(value).constant.is_none(),
        };
    }
    is_fed
}

fn has_known_range(engine: &Engine, indices: ValueId) -> bool {
    let slot = engine.slot(indices);
    matches!(slot.content, Content::Ints(_) | Content::Ramp(_) | Content::Extremes(_))
        || slot.constant.is_some() && engine.element_count(slot).is_some_and(|count| count <= MAX_SEARCHED)
}
