//! Attention, and the operators that stand around it in a transformer.

use std::fmt::Display;

use super::{Entry, ONNX, PREVIEW};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["Attention"], attention),
    (ONNX, &["LinearAttention"], linear_attention),
    (ONNX, &["RotaryEmbedding"], rotary_embedding),
    (ONNX, &["TensorScatter"], tensor_scatter),
    (ONNX, &["SwiGLU", "GeGLU"], gated_unit),
    (PREVIEW, &["FlexAttention"], flex_attention),
];

/// An input as `[batch, heads, length, head size]`. At rank 3 its heads lie side by side, and an attribute counts them.
fn heads<'a>(node: &Node<'a>, input: usize, rank: usize, attribute: &str) -> Outcome<[Dim<'a>; 4]> {
    if rank == 4 {
        return node.dims(input);
    }
    let ([batch, length, width], heads) = (node.dims(input)?, node.positive(attribute)?);
    let what = format_args!("the width of its input {} to form {heads} equal heads", node.input_name(input));
    node.require(width.divisible_by(heads), what)?;
    Ok([batch, heads.into(), length, width.floor_div(heads)])
}

/// From opset 25, onnxruntime runs attention as a function, which reshapes and broadcasts operands that do not fit. So
/// what the standard requires there is an assumption, until it is known to be false. If it cannot be assumed, as of a
/// size that depends on data, only the outputs' ranks are certain.
fn assume_where_unchecked<'a>(node: &Node<'a>, cond: Cond<'a>, what: impl Display) -> Outcome {
    if node.opset() < 25 || node.assume(cond, what) {
        return Ok(());
    }
    if node.decide(cond) == Some(false) {
        node.leave_unchecked();
        return Ok(());
    }
    node.blame_dim(cond.indicator());
    let rank = |output| node.output(output).rank().unwrap_or(4);
    (0..node.output_count()).try_for_each(|output| node.set_rank(output, rank(output))).and(Err(Stop::UNKNOWN))
}

/// Like [`Node::require_shape`], for a shape that onnxruntime may leave unchecked.
fn expect_shape<'a>(node: &Node<'a>, input: usize, expected: &[Dim<'a>]) -> Outcome {
    if node.has_input(input) {
        for (size, &wanted) in node.shape_of_rank(input, expected.len())?.iter().zip(expected) {
            let what =
                format_args!("that its input {} has the shape {}", node.input_name(input), Shape::from(expected));
            assume_where_unchecked(node, size.equals(wanted), what)?;
        }
    }
    node.require_shape(input, expected)
}

/// The sizes on which queries, keys and values agree.
struct Sizes<'a> {
    batch: Dim<'a>,
    query_heads: Dim<'a>,
    key_heads: Dim<'a>,
    queries: Dim<'a>,
    keys: Dim<'a>,
    key_size: Dim<'a>,
    value_size: Dim<'a>,
}

/// Reads the first three inputs, and gives the result one value for each query and head.
fn attend<'a>(node: &Node<'a>, rank: usize) -> Outcome<Sizes<'a>> {
    let [batch, query_heads, queries, query_size] = heads(node, 0, rank, "q_num_heads")?;
    let [key_batch, key_heads, keys, key_size] = heads(node, 1, rank, "kv_num_heads")?;
    let [value_batch, value_heads, values, value_size] = heads(node, 2, rank, "kv_num_heads")?;
    match rank {
        3 => node.set_shape(0, [batch, queries, query_heads * value_size])?,
        _ => node.set_shape(0, [batch, query_heads, queries, value_size])?,
    }
    for (a, b, what) in [
        (batch, key_batch, "batch sizes in its queries and keys"),
        (batch, value_batch, "batch sizes in its queries and values"),
        (query_size, key_size, "head sizes in its queries and keys"),
        (keys, values, "numbers of keys and values"),
        (key_heads, value_heads, "numbers of key heads and value heads"),
    ] {
        assume_where_unchecked(node, a.equals(b), format_args!("equal {what}"))?;
        node.require_equal(a, b, what)?;
    }
    node.require(query_heads.divisible_by(key_heads), "query heads that form one equal group for each key head")?;
    Ok(Sizes { batch, query_heads, key_heads, queries, keys, key_size, value_size })
}

const MASK: usize = 3;
const PAST_KEY: usize = 4;
const PAST_VALUE: usize = 5;
const LENGTHS: usize = 6;

/// The new keys and values are appended to the past ones, and each query meets all of them.
fn attention(node: &Node) -> Outcome {
    check_cache_and_windows(node)?;
    let Some(input) = (0..3).find(|&input| node.rank(input).is_some()) else {
        return (1..4).try_for_each(|output| node.set_rank(output, 4));
    };
    let rank = rank_3_or_4(node, input)?;
    let Sizes { batch, query_heads, key_heads, queries, keys, key_size, value_size } = attend(node, rank)?;
    let past = if node.has_input(PAST_KEY) { node.dims::<4>(PAST_KEY)?[2] } else { 0.into() };
    let total = past + keys;
    node.set_shape(1, [batch, key_heads, total, key_size])?;
    node.set_shape(2, [batch, key_heads, total, value_size])?;
    node.set_shape(3, [batch, query_heads, queries, total])?;
    // onnx's inference computes these sizes from numbers, and takes a name for 0.
    let is_named = |size: Dim| size.constant().is_none();
    if rank == 3 && is_named(value_size) || node.has_output(3) && node.has_input(PAST_KEY) && is_named(total) {
        node.keep_misread(&[0, 1, 2, PAST_KEY], "sizes that are no numbers");
    }
    node.require_shape(PAST_KEY, [batch, key_heads, past, key_size])?;
    if node.has_input(PAST_VALUE) {
        let is_as_long = node.dims::<4>(PAST_VALUE)?[2].equals(past);
        assume_where_unchecked(node, is_as_long, "equal numbers of past keys and past values")?;
    }
    node.require_shape(PAST_VALUE, [batch, key_heads, past, value_size])?;
    expect_shape(node, LENGTHS, &[batch])?;
    node.refuse_empty(&[total, key_size], || false.into(), "keys that are not empty")?;
    // Later opsets, and other element types, run as a function, which asks for no more.
    if node.opset() < 25 && matches!(node.elem(0), Some(ElemType::Float | ElemType::Float16)) {
        let sizes = [batch, queries, keys, value_size];
        node.refuse_empty(&sizes, || false.into(), "queries and values that are not empty")?;
    }
    for (attribute, heads) in [("q_num_heads", query_heads), ("kv_num_heads", key_heads)] {
        if let Some(stated @ 1..) = node.try_int(attribute).filter(|_| rank == 4) {
            if node.opset() >= 25 {
                return Err(node.bad_attribute(attribute, "absent for inputs of rank 4", stated));
            }
            node.require_equal(heads, stated, format_args!("numbers of heads in its input and in {attribute}"))?;
        }
    }
    require_mask(node, [batch, query_heads, queries, total])
}

/// The mask broadcasts to the scores. From opset 24, one that is too short is padded.
fn require_mask<'a>(node: &Node<'a>, mut scores: [Dim<'a>; 4]) -> Outcome {
    // A mask of unknown rank may have any size.
    let mask =
        node.try_shape(MASK).unwrap_or_else(|| node.has_input(MASK).then_some(Dim::UNKNOWN).into_iter().collect());
    // onnxruntime's kernel needs the exact numbers of queries and keys, and the standard's own tests give fewer.
    let is_stretched = |(size, wanted): (&Dim, &Dim)| node.decide(size.equals(*wanted)) == Some(false);
    if node.opset() < 25 && mask.iter().rev().zip(scores.iter().rev()).take(2).any(is_stretched) {
        node.leave_unchecked();
    }
    if let Some(&masked) = mask.last().filter(|_| node.opset() >= 24) {
        let keys = std::mem::replace(&mut scores[3], masked);
        let (fits, what) = (masked.at_most(keys.max(1)), format_args!("a mask for no more than its {keys} keys"));
        assume_where_unchecked(node, fits, what)?;
        node.require(fits, what)?;
    }
    for (size, &wanted) in mask.iter().rev().zip(scores.iter().rev()) {
        assume_where_unchecked(node, size.equals(1) | size.equals(wanted), "a mask that broadcasts to its scores")?;
    }
    node.require_broadcasts_to(MASK, &scores)
}

/// The cache is kept either by the operator, in pairs of keys and values, or outside it, with its lengths given.
fn check_cache_and_windows(node: &Node) -> Outcome {
    // Earlier versions run with any of the outputs.
    let [gives_keys, gives_values] = [1, 2].map(|output| node.opset() >= 25 && node.has_output(output));
    if node.has_input(PAST_KEY) != node.has_input(PAST_VALUE) || gives_keys != gives_values {
        return Err(node.fail(Code::BadArity, "needs its cached keys and values together, or neither"));
    }
    if node.has_input(LENGTHS) && (node.has_input(PAST_KEY) || gives_keys) {
        return Err(node.fail(Code::BadArity, "needs nonpad_kv_seqlen or a cache of its own, but not both"));
    }
    ["left_window_size", "right_window_size"].into_iter().try_for_each(|name| match node.try_int(name) {
        Some(size @ ..-1) => Err(node.bad_attribute(name, "-1 or more", size)),
        _ => Ok(()),
    })
}

fn rank_3_or_4(node: &Node, input: usize) -> Outcome<usize> {
    match node.rank(input).ok_or(Stop::UNKNOWN)? {
        rank @ (3 | 4) => Ok(rank),
        rank => Err(node.wrong_rank(input, "3 or 4", rank)),
    }
}

/// Attention whose scores and probabilities may each pass through a graph that keeps their type.
fn flex_attention(node: &Node) -> Outcome {
    let Sizes { batch, query_heads, queries, keys, .. } = attend(node, 4)?;
    let usual = node.elem(0).map(|elem| if elem == ElemType::Double { elem } else { ElemType::Float });
    let (elem, shape) =
        (node.elem_attribute("softmax_precision")?.or(usual), shape![batch, query_heads, queries, keys]);
    for name in ["score_mod", "prob_mod"].into_iter().filter(|name| node.has_attribute(name)) {
        let body = node.subgraph(name, 1, 1)?;
        node.feed_type(&body, 0, &Type::tensor(elem, shape.clone()));
        node.run(&body);
        let result = body.result(0);
        if let Some((given, found)) = elem.zip(result.elem()).filter(|(given, found)| given != found) {
            return Err(
                node.fail(Code::TypeMismatch, format_args!("needs its {name} to give {given}, but it gives {found}"))
            );
        }
        let found = result.shape().unwrap_or_else(|| shape.clone());
        if found.rank() != 4 {
            return Err(
                node.fail(Code::RankMismatch, format_args!("needs its {name} to give rank 4, not {}", found.rank()))
            );
        }
        for (&before, &after) in shape.iter().zip(&found) {
            node.require_equal(before, after, format_args!("shapes before and after its {name}"))?;
        }
    }
    Ok(())
}

/// Each value head keeps a state of `[key size, value size]`, which each step updates.
fn linear_attention(node: &Node) -> Outcome {
    const STATE: usize = 3;
    (1..3).for_each(|output| node.set_elem(output, node.elem(if node.has_input(STATE) { STATE } else { 0 })));
    let has_value_heads = node.flag("v_num_heads");
    let [batch, query_heads, steps, key_size] = heads(node, 0, 3, "q_num_heads")?;
    let [_, value_heads, _, value_size] =
        heads(node, 2, 3, if has_value_heads { "v_num_heads" } else { "kv_num_heads" })?;
    let key_heads = node.positive("kv_num_heads")?;
    let result_heads = if has_value_heads { value_heads } else { query_heads };
    let state = [batch, value_heads, key_size, value_size];
    node.set_shape(0, [batch, steps, result_heads * value_size])?;
    node.set_shape(1, state)?;
    node.set_shape(2, [batch, steps, value_heads, key_size, value_size])?;
    if has_value_heads {
        node.require_equal(query_heads, key_heads, "numbers of query heads and key heads, given v_num_heads")?;
    }
    node.require(result_heads.divisible_by(key_heads), "heads that form one equal group for each key head")?;
    expect_shape(node, 1, &[batch, steps, key_size * key_heads])?;
    expect_shape(node, 2, &[batch, steps, value_size * value_heads])?;
    expect_shape(node, STATE, &state)?;
    let rule = node.choice("update_rule", &["gated_delta", "linear", "gated", "delta"])?;
    for (input, is_used, other_width) in
        [(4, rule.starts_with("gated"), value_heads * key_size), (5, rule.ends_with("delta"), 1.into())]
    {
        let name = node.input_name(input);
        if node.has_input(input) != is_used {
            let verb = if is_used { "needs its" } else { "takes no" };
            return Err(node.fail(Code::BadArity, format_args!("{verb} input {name} with the update_rule {rule}")));
        }
        if is_used {
            let [_, _, width] = node.dims(input)?;
            expect_shape(node, input, &[batch, steps, width])?;
            let what = format_args!("its input {name} to have the width {value_heads} or {other_width}");
            node.require(width.equals(value_heads) | width.equals(other_width), what)?;
        }
    }
    Ok(())
}

/// The caches hold an angle for each pair that is rotated: at each position, or for each token.
fn rotary_embedding(node: &Node) -> Outcome {
    const POSITIONS: usize = 3;
    node.set_shape_like(0, 0);
    let [batch, _, length, head_size] = heads(node, 0, rank_3_or_4(node, 0)?, "num_heads")?;
    let rotated =
        if node.flag("rotary_embedding_dim") { node.positive("rotary_embedding_dim")?.into() } else { head_size };
    node.require(rotated.at_most(head_size), format_args!("heads of at least the {rotated} entries that it rotates"))?;
    let mut cache = shape![batch, length];
    if node.has_input(POSITIONS) {
        node.require_shape(POSITIONS, cache)?;
        let [rows, _] = node.dims(1)?;
        node.extremes(POSITIONS).map_or(Ok(()), |positions| node.require_indices(POSITIONS, positions, rows, 0))?;
        node.require_in_kernel(
            length.at_most(rows),
            format_args!("no more tokens than the {rows} positions of its caches"),
        )?;
        cache = shape![rows];
    }
    cache.push(rotated.floor_div(2));
    (1..3).try_for_each(|input| node.require_shape(input, &cache))
}

/// Writes an update into a cache, which it matches on every axis but `axis`.
fn tensor_scatter(node: &Node) -> Outcome {
    let rank = node.rank(0).or(node.rank(1)).ok_or(Stop::UNKNOWN)?;
    let mut shape: Shape = node.shape_of_rank(0, rank)?;
    node.set_shape(0, &shape)?;
    node.choice("mode", &["linear", "circular"])?;
    let axis = node.axis_attribute("axis", rank)?;
    if axis == 0 {
        return Err(node.fail(Code::BadAxis, "needs an axis other than the batch's"));
    }
    let (written, capacity) = (node.shape_of_rank(1, rank)?[axis], shape[axis]);
    node.require(written.at_most(capacity), format_args!("an update that fits the {capacity} entries of its cache"))?;
    shape[axis] = written;
    node.require_shape(1, &shape)?;
    node.require_shape(2, [shape[0]])
}

/// A gate and the values that it scales have one shape, with no broadcasting.
fn gated_unit(node: &Node) -> Outcome {
    let known = usize::from(node.rank(0).is_none());
    node.set_shape_like(0, known);
    node.require_shape(1 - known, node.shape(known)?)
}
