//! Nodes that do nothing.

use shapecheck_onnx::{Attribute, Model, NodeId, ValueId};

use super::prove::Facts;
use super::standard_name;

/// A node's only output and the input that it is a copy of. Without facts, only the node itself can tell.
pub(super) fn copied(model: &Model, facts: Option<Facts>, node: NodeId) -> Option<(ValueId, ValueId)> {
    let (inputs, &[Some(output)]) = (model.node_inputs(node), model.node_outputs(node)) else { return None };
    let input = |position: usize| *inputs.get(position)?;
    let first = input(0)?;
    let ints = |name| match model.attribute(model.find_attribute(node, name)?) {
        Attribute::Ints(values) => Some(values),
        _ => None,
    };
    let keeps_shape = |input| facts.and_then(|facts| have_one_shape(facts, input, output)) == Some(true);
    let does_nothing = match standard_name(model, node) {
        "Identity" => true,
        "Concat" | "Max" | "Mean" | "Min" | "Sum" if inputs.len() == 1 => true,
        // The other operands are empty.
        "Concat" => return inputs.iter().flatten().find(|&&input| keeps_shape(input)).map(|&input| (output, input)),
        "Cast" | "CastLike" => facts?.0.slot(first).elem()? == facts?.0.slot(output).elem()?,
        "Expand" | "Flatten" | "Reshape" | "Split" | "Squeeze" | "Tile" => keeps_shape(first),
        "Slice" => {
            let is_forward = |steps| Some(facts?.constants(steps)?.iter().all(|&step| step > 0));
            keeps_shape(first) && input(4).map_or(Some(true), is_forward)?
        }
        "Pad" => {
            let pads = ints("pads").map(<[i64]>::to_vec).or_else(|| facts?.constants(input(1)?))?;
            pads.iter().all(|&pad| pad == 0)
        }
        "Transpose" => ints("perm")?.iter().zip(0..).all(|(&axis, position)| axis == position),
        _ => false,
    };
    does_nothing.then_some((output, first))
}

fn have_one_shape(facts: Facts, a: ValueId, b: ValueId) -> Option<bool> {
    let (a, b) = (facts.shape(a)?, facts.shape(b)?);
    Some(a.len() == b.len() && a.into_iter().zip(b).all(|(a, b)| facts.are_equal(a, b)))
}
