//! RNN, GRU and LSTM.

use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] =
    &[(ONNX, &["RNN"], |node| recurrent(node, 1)), (ONNX, &["GRU"], gru), (ONNX, &["LSTM"], lstm)];

/// The kernel crashes on an empty input.
fn gru(node: &Node) -> Outcome {
    recurrent(node, 3)?;
    node.refuse_empty(&node.dims::<3>(0)?, || false.into(), "an input that is not empty")
}

/// The kernel crashes on an empty batch.
fn lstm(node: &Node) -> Outcome {
    recurrent(node, 4)?;
    let batch = node.dims::<3>(0)?[usize::from(!node.flag("layout"))];
    node.refuse_empty(&[batch], || false.into(), "a batch that is not empty")
}

/// Each gate has its own rows in the weights `W` and `R`, and twice as many entries in the bias.
fn recurrent(node: &Node, gates: i64) -> Outcome {
    let hidden =
        if node.has_attribute("hidden_size") { node.positive("hidden_size")?.into() } else { node.dims::<3>(2)?[2] };
    let (directions, width) = recurrence(node, hidden)?;
    node.require_shape(1, [directions, hidden * gates, width])?;
    node.require_shape(2, [directions, hidden * gates, hidden])?;
    node.require_shape(3, [directions, hidden * (2 * gates)])?;
    node.require_shape(7, [directions, hidden * 3])
}

/// Sets the states at each step and at the last, and checks the lengths and the initial states. It returns the number
/// of directions and the input's width, on which the weights depend.
pub(super) fn recurrence<'a>(node: &Node<'a>, hidden: Dim<'a>) -> Outcome<(Dim<'a>, Dim<'a>)> {
    let direction = node.choice("direction", &["forward", "reverse", "bidirectional"])?;
    let directions = Dim::from(if direction == "bidirectional" { 2 } else { 1 });
    let [first, second, width] = node.dims(0)?;
    let (batch, steps, state) = match node.strict_flag("layout")? {
        false => (second, shape![first, directions, second, hidden], [directions, second, hidden]),
        true => (first, shape![first, second, directions, hidden], [first, directions, hidden]),
    };
    node.set_shape(0, steps)?;
    (1..3).try_for_each(|output| node.set_shape(output, state))?;
    node.require_shape(4, [batch])?;
    (5..7).try_for_each(|input| node.require_shape(input, state))?;
    Ok((directions, width))
}
