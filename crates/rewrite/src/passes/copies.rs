//! The pass that bypasses nodes which do nothing, such as an Identity or a Reshape to the same shape.

use shapecheck_onnx::{Attribute, NodeId, ValueId};

use super::Scene;
use crate::changes::{Changes, Replacement};

pub(crate) fn bypass(scene: &Scene, changes: &mut Changes) {
    let copies = scene.nodes.iter().filter(|&&node| !scene.is_hidden(node)).filter_map(|&node| copied(scene, node));
    // A hidden value must not take on the declaration of its copy.
    for (output, input) in copies.filter(|(_, input)| !scene.hidden.contains(input)) {
        changes.values.insert(output, Replacement::Value(input));
    }
}

/// A node's only output and the input that it is a copy of. Where it is not described, only the node itself can tell.
fn copied(scene: &Scene, node: NodeId) -> Option<(ValueId, ValueId)> {
    let (model, described) = (scene.model, scene.is_described(node).then_some(scene));
    let (inputs, &[Some(output)]) = (model.node_inputs(node), model.node_outputs(node)) else { return None };
    let input = |position: usize| *inputs.get(position)?;
    let first = input(0)?;
    let ints = |name| match model.attribute(model.find_attribute(node, name)?) {
        Attribute::Ints(values) => Some(values),
        _ => None,
    };
    let keeps_shape = |input| described.and_then(|scene| have_one_shape(scene, input, output)) == Some(true);
    let does_nothing = match model.standard_name(node) {
        "Identity" => true,
        "Concat" | "Max" | "Mean" | "Min" | "Sum" if inputs.len() == 1 => true,
        // The other operands are empty. That is quicker to rule out than to compare each with a long sum.
        "Concat" if inputs.iter().flatten().filter(|&&input| may_have_elements(described, input)).nth(1).is_none() => {
            return inputs.iter().flatten().find(|&&input| keeps_shape(input)).map(|&input| (output, input));
        }
        "Cast" | "CastLike" => described?.facts.elem(first)? == described?.facts.elem(output)?,
        "Expand" | "Flatten" | "Reshape" | "Split" | "Squeeze" | "Tile" => keeps_shape(first),
        "Slice" => {
            let is_forward = |steps| Some(described?.constants(steps)?.iter().all(|&step| step > 0));
            keeps_shape(first) && input(4).map_or(Some(true), is_forward)?
        }
        "Pad" => {
            let pads = ints("pads").map(<[i64]>::to_vec).or_else(|| described?.constants(input(1)?))?;
            pads.iter().all(|&pad| pad == 0)
        }
        "Transpose" => ints("perm")?.iter().zip(0..).all(|(&axis, position)| axis == position),
        _ => false,
    };
    does_nothing.then_some((output, first))
}

fn have_one_shape(scene: &Scene, a: ValueId, b: ValueId) -> Option<bool> {
    let (a, b) = (scene.facts.shape(a)?, scene.facts.shape(b)?);
    Some(a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| scene.questions.are_equal(a, b)))
}

fn may_have_elements(scene: Option<&Scene>, value: ValueId) -> bool {
    let is_empty =
        |scene: &Scene| Some(scene.facts.shape(value)?.iter().any(|&size| scene.questions.are_equal(size, 0.into())));
    scene.and_then(is_empty) != Some(true)
}
