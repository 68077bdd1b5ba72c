//! Recurrences that carry a state of a fixed size from one call to the next.

use super::{MICROSOFT, require_count, rows_and_width, sequence_count, set_shapes_like, shape_of_either_rank, share};
use crate::elementwise::same_shape;
use crate::prelude::*;
use crate::recurrent::recurrence;
use crate::reshape::count;
use crate::{Entry, ONNX, reshape};

pub(crate) const RULES: &[Entry] = &[
    (ONNX, &["GRUUnit"], same_shape),
    (MICROSOFT, &["DynamicQuantizeLSTM"], quantized_lstm),
    (MICROSOFT, &["AttnLSTM"], attention_lstm),
    (MICROSOFT, &["LinearAttention"], linear_attention),
    (MICROSOFT, &["LinearAttentionGate"], linear_attention_gate),
    (MICROSOFT, &["GatedDeltaNet"], gated_delta_net),
    (MICROSOFT, &["CausalConvWithState"], causal_conv),
    (MICROSOFT, &["VarlenCausalConvWithState"], packed_causal_conv),
    (MICROSOFT, &["Mamba2Verify"], mamba),
    (MICROSOFT, &["ConvStateReplay", "GatedDeltaNetStateReplay"], |node| set_shapes_like(node, &[(0, 2)])),
];

/// Sets an LSTM's outputs and checks all but its weights. Returns the number of directions, and the input's and the
/// state's widths.
fn lstm<'a>(node: &Node<'a>) -> Outcome<[Dim<'a>; 3]> {
    let hidden = Dim::from(node.positive("hidden_size")?);
    let (directions, width) = recurrence(node, hidden)?;
    node.require_shape(3, [directions, 8 * hidden])?;
    node.require_shape(7, [directions, 3 * hidden])?;
    Ok([directions, width, hidden])
}

/// Its weights are the transposes of an LSTM's.
fn quantized_lstm(node: &Node) -> Outcome {
    let [directions, width, hidden] = lstm(node)?;
    node.require_shape(1, [directions, width, 4 * hidden])?;
    node.require_shape(2, [directions, hidden, 4 * hidden])
}

/// Its input is joined with what it attends to: a row of the memory, or what the last weights make of one.
fn attention_lstm(node: &Node) -> Outcome {
    let [directions, width, hidden] = lstm(node)?;
    let ([_, batch, _], [_, steps, depth], [.., scores]) = (node.dims(0)?, node.dims(11)?, node.dims::<3>(9)?);
    let attended = if node.has_input(13) { node.dims::<3>(13)?[2] } else { depth };
    node.require_shape(1, [directions, 4 * hidden, width + attended])?;
    node.require_shape(2, [directions, 4 * hidden, hidden])?;
    node.require_shape(8, [directions, hidden, scores])?;
    node.require_shape(9, [directions, depth, scores])?;
    node.require_shape(10, [directions, scores])?;
    node.require_shape(11, [batch, steps, depth])?;
    node.require_shape(12, [batch])?;
    node.require_shape(13, [directions, depth + hidden, attended])
}

/// Sets the new state, and requires the old one to be alike. With `state_window` both hold the last few states.
fn carry<'a>(node: &Node<'a>, mut state: Shape<'a>) -> Outcome {
    if node.flag("state_window") {
        state.insert(0, node.positive("state_window")?);
    }
    node.set_shape(1, &state)?;
    node.require_shape(3, state)
}

/// The number of steps whose updates to the state are put out.
pub(super) fn captured<'a>(node: &Node<'a>) -> Dim<'a> {
    node.try_int("state_update_capacity").unwrap_or(0).into()
}

/// The result has the query's heads or the value's, whichever are more.
fn linear_attention(node: &Node) -> Outcome {
    if !node.has_input(3) {
        node.set_elem(1, node.elem(0));
    }
    let ([batch, length, width], [.., value_width]) = (node.dims(0)?, node.dims::<3>(2)?);
    let (heads, shared) = (node.positive("q_num_heads")?, node.positive("kv_num_heads")?);
    let (size, value_size) = (share(node, width, heads, "heads")?, share(node, value_width, shared, "heads")?);
    node.set_shape(0, [batch, length, value_size * heads.max(shared)])?;
    carry(node, shape![batch, shared, size, value_size])?;
    (1..3).try_for_each(|input| node.require_shape(input, [batch, length, node.dims::<3>(input)?[2]]))
}

fn linear_attention_gate(node: &Node) -> Outcome {
    set_shapes_like(node, &[(0, 0), (1, 0)])?;
    let (_, heads) = rows_and_width(node, 0)?;
    (1..3).try_for_each(|input| require_count(node, input, heads))?;
    node.require_entries(&[heads], "a head")?;
    node.require_shape(3, node.shape(0)?)
}

/// The tokens lie on one axis or on two. Where the query also holds the keys and values, the state tells the heads.
fn gated_delta_net(node: &Node) -> Outcome {
    let (tokens, [key_width, heads, value_size, size]) = if node.has_input(1) {
        let query = shape_of_either_rank(node, 0, [3, 4])?;
        let (axes, value) = (query.rank() - 2, node.shape_of_rank(2, query.rank())?);
        node.require_shape(1, &query)?;
        node.require_shape(2, query[..axes].iter().chain(&value[axes..]).copied().collect::<Shape>())?;
        (Shape::from(&query[..axes]), [query[axes] * query[axes + 1], value[axes], value[axes + 1], query[axes + 1]])
    } else {
        let ((tokens, width), [_, heads, value_size, size]) = (rows_and_width(node, 0)?, node.dims(6)?);
        (tokens, [(width - heads * value_size).floor_div(2), heads, value_size, size])
    };
    node.set_shape(0, tokens.iter().copied().chain([heads, value_size]).collect::<Shape>())?;
    let batch = match *tokens {
        [batch, _] => batch,
        _ if node.has_input(3) => sequence_count(node, 3)?,
        _ => node.dims::<4>(6)?[0],
    };
    node.set_shape(1, [batch, heads, value_size, size])?;
    let decays = match node.rank(4) {
        None if node.has_input(4) => Dim::UNKNOWN,
        Some(rank) if rank == tokens.rank() + 2 => heads * size,
        _ => heads,
    };
    node.set_shape(2, [batch, captured(node) * (decays + key_width + heads * value_size)])?;
    node.require_shape(6, [batch, heads, value_size, size])?;
    if node.has_input(1) {
        let shared = node.shape(0)?[tokens.rank()];
        node.require(heads.divisible_by(shared), "value heads that form one equal group for each query head")?;
    }
    if !node.has_input(10) {
        node.require_shape(9, [batch])?;
    }
    [4, 5].into_iter().try_for_each(|gate| require_gate(node, gate, &tokens, &[heads, size]))
}

/// A decay or a beta has an entry for each head of each token, or a row. The kernel only counts the tokens.
fn require_gate<'a>(node: &Node<'a>, input: usize, tokens: &[Dim<'a>], row: &[Dim<'a>]) -> Outcome {
    let Some(gate) = node.try_shape(input).filter(|gate| gate.rank() > tokens.len()) else { return Ok(()) };

    node.require_equal(count(&gate[..tokens.len()]), count(tokens), "numbers of tokens")?;
    let mut sizes = gate[tokens.len()..].iter().zip(row);
    sizes
        .try_for_each(|(&size, &wanted)| node.require_equal(size, wanted, "sizes of a gate and of the heads").map(drop))
}

/// The channels of a depthwise kernel in the second input, and the number of earlier positions that it reaches.
fn reach<'a>(node: &Node<'a>, bias: usize) -> Outcome<[Dim<'a>; 2]> {
    let [channels, _, taps] = node.dims(1)?;
    node.require_shape(1, shape![channels, 1, taps])?;
    node.require_shape(bias, [channels])?;
    Ok([channels, (taps - 1) * node.positive("dilation")?])
}

/// The state holds the last inputs. Its layout is documented for one spatial axis only.
fn causal_conv(node: &Node) -> Outcome {
    if node.try_int("ndim").is_some_and(|axes| axes != 1) {
        return same_shape(node);
    }
    let is_last = node.strict_flag("channels_last")?;
    let mut shape = if is_last { node.shape_of_min_rank(0, 3)? } else { node.shape_of_rank(0, 3)? };
    if node.flag("input_channels") {
        let last = shape.rank() - 1;
        shape[last] = node.positive("input_channels")?.into();
    }
    node.set_shape(0, &shape)?;
    let [channels, reach] = reach(node, 2)?;
    let given = if is_last { reshape::count(&shape[2..]) } else { shape[1] };
    node.require_equal(given, channels, "numbers of channels in its input and its weights")?;
    node.set_shape(2, [shape[0], captured(node), channels])?;
    let kept = if node.flag("state_length") { node.positive("state_length")?.into() } else { reach };
    let state = match node.try_int("state_channels_last") {
        Some(1) if !is_last => shape![shape[0], kept, channels],
        Some(-1 | 1) | None if is_last => [shape[0], kept].into_iter().chain(shape[2..].iter().copied()).collect(),
        _ => shape![shape[0], channels, kept],
    };
    carry(node, state)
}

fn packed_causal_conv(node: &Node) -> Outcome {
    let (input @ [tokens, _], batch) = (node.dims(0)?, sequence_count(node, 2)?);
    node.set_shape(0, input)?;
    let [channels, reach] = reach(node, 3)?;
    node.set_shape(1, [batch, channels, reach])?;
    node.set_shape(2, [batch, captured(node), channels])?;
    node.require_shape(0, [tokens, channels])?;
    node.require_shape(4, [batch, channels, reach])
}

fn mamba(node: &Node) -> Outcome {
    set_shapes_like(node, &[(1, 1), (2, 2)])?;
    let ([tokens, _], [_, channels, _], [inner]) = (node.dims(0)?, node.dims(1)?, node.dims(8)?);
    [(0, inner), (3, channels), (4, inner)]
        .into_iter()
        .try_for_each(|(output, width)| node.set_shape(output, [tokens, width]))
}
