//! The nodes of which the analysis cannot say that they run.

use shapecheck_engine::facts::{Facts, Precision};
use shapecheck_onnx::{Attribute, NodeId, Source, ValueId};
use shapecheck_types::Location;
use shapecheck_types::internal::*;

use crate::Findings;

impl Findings {
    /// The nodes at which the model may fail on sizes that meet the contract, in the order of the model.
    pub fn unchecked_nodes(&self) -> Vec<Location> {
        let order: Vec<ValueId> = self.values().map(|value| value.id).collect();
        let (model, facts) = (self.facts.model(), &self.facts);
        let is_fed = fed_values(facts, &order);
        let is_inexact = |&value: &ValueId| !self.facts.precision(value).is_exact();
        let runs = |&value: &ValueId| self.facts.precision(value) != Precision::Unreachable;
        let is_input = |value: ValueId| facts.inputs().types.iter().any(|input| input.0 == value);
        let is_unchecked = |&node: &NodeId| {
            let (name, mut outputs) = (&*model.operator_of(node).name, model.node_outputs(node).iter().flatten());
            let takes_indices = name.starts_with("Gather") || name.starts_with("Scatter");
            let indices = model.node_inputs(node).get(1).copied().flatten().filter(|_| takes_indices);
            outputs.clone().any(runs)
                && (facts.lacks_rule(node)
                    || model.node_inputs(node).iter().flatten().any(is_inexact)
                    || matches!(name, "Loop" | "Scan") && outputs.any(is_inexact)
                    // The elements of a very small input are followed, and then a lookup needs something of each.
                    || facts.is_unproved(node) && !(name == "Gather" && indices.is_some_and(is_input))
                    || indices.is_some_and(|indices| !is_fed[indices.index()] && !facts.has_known_extremes(indices))
                        && all_stored_indices_fit(facts, node) != Some(true))
        };
        let nodes = self.facts.given_model().nodes();
        nodes.filter(is_unchecked).map(|node| facts.model().locate(node)).collect()
    }
}

/// For each value, whether its elements may depend on those of an input. `order` has each after its feeders.
fn fed_values(facts: &Facts, order: &[ValueId]) -> Vec<bool> {
    let (model, mut is_fed) = (facts.model(), vec![false; facts.model().value_count()]);
    for &value in order {
        is_fed[value.index()] = match model.value_source(value) {
            Source::Node(node) if matches!(&*model.operator_of(node).name, "Shape" | "Size") => false,
            Source::Node(_) => facts.model().feeders(value).into_iter().any(|feeder| is_fed[feeder.index()]),
            _ => !facts.is_computable(value),
        };
    }
    is_fed
}

/// For a Gather whose indices are picked out of a constant, whether every element of that constant is in range. Then it
/// does not matter which are picked. BERT looks up its positions so: `table[position_ids[:, :length]]`.
fn all_stored_indices_fit(facts: &Facts, node: NodeId) -> Option<bool> {
    const PICKERS: [&str; 8] = ["Expand", "Flatten", "Identity", "Reshape", "Slice", "Squeeze", "Tile", "Unsqueeze"];
    let model = facts.model();
    let ("Gather", &[Some(table), Some(mut indices)]) = (model.standard_name(node), model.node_inputs(node)) else {
        return None;
    };
    let axis = match model.find_attribute(node, "axis").map(|it| model.attribute(it)) {
        None => 0,
        Some(Attribute::Int(axis)) => axis,
        Some(_) => return None,
    };
    let shape = facts.shape(table)?;
    let rows = shape.get(usize::try_from(if axis < 0 { axis + shape.len() as i64 } else { axis }).ok()?)?.constant()?;
    // No real chain is longer, and one in a model with a cycle would not end.
    for _ in 0..PICKERS.len() {
        if facts.is_computable(indices) && facts.has_known_extremes(indices) {
            return Some(facts.ask().content(indices)?.to_ints()?.iter().all(|index| (-rows..rows).contains(index)));
        }
        let picker = model.producer(indices).filter(|&picker| PICKERS.contains(&model.standard_name(picker)))?;
        indices = (*model.node_inputs(picker).first()?)?;
    }
    None
}
