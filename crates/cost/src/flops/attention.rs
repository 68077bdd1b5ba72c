//! Fused attention. Every query meets every key: a mask or a window saves nothing, as in the unfused form.

use super::Kind::Matrix;
use super::elementwise::SOFTMAX;
use super::{Count, Counter, Counts, each, multiply_adds, output};
use shapecheck_engine::facts::NodeRun;
use shapecheck_engine::rule::Dim;

pub(crate) fn counter(operator: &str) -> Option<Counter> {
    Some(match operator {
        "Attention" => |node| if node.has_attribute("num_heads") { projecting(node, 4) } else { standard(node) },
        "DecoderMaskedSelfAttention" => |node| projecting(node, 4),
        "QAttention" => |node| projecting(node, 8),
        "MultiHeadAttention" => |node| multi_head(node, 6),
        "DecoderMaskedMultiHeadAttention" => |node| multi_head(node, 5),
        "GroupQueryAttention" => |node| over_keys(node, scalar(node, 6)?, None),
        _ => return None,
    })
}

fn scalar<'a>(node: &NodeRun<'a>, input: usize) -> Option<Dim<'a>> {
    node.input(input).elements()?.first().copied()
}

/// The length along an axis of a cache, or 0 if the node has none.
fn cached<'a>(node: &NodeRun<'a>, input: usize, axis: usize) -> Option<Dim<'a>> {
    if node.has_input(input) { node.try_shape(input)?.get(axis).copied() } else { Some(0.into()) }
}

/// The scores, their softmax, and the weighted values. `rows` are the batch, the heads and the queries.
fn attend<'a>(queries: &[Dim<'a>], result: &[Dim<'a>], rows: &[Dim<'a>], keys: Dim<'a>) -> Vec<Count<'a>> {
    let product = |operand| multiply_adds(Matrix, &[operand, &[keys]]);
    vec![product(queries), each(SOFTMAX, &[rows, &[keys]].concat()), product(result)]
}

/// For a result of `[batch, queries, width]`. The queries are as wide, unless their width is given.
fn over_keys<'a>(node: &NodeRun<'a>, keys: Dim<'a>, query_width: Option<Dim<'a>>) -> Counts<'a> {
    let result = output(node, 0)?;
    let &[batch, queries, width] = &*result else { return None };
    let heads = node.try_int("num_heads").or(node.try_int("q_num_heads"))?.into();
    Some(attend(&[batch, queries, query_width.unwrap_or(width)], &result, &[batch, heads, queries], keys))
}

fn standard<'a>(node: &NodeRun<'a>) -> Counts<'a> {
    let (queries, keys) = (node.try_shape(0)?, node.try_shape(1)?);
    let total = cached(node, 4, 2)? + *keys.iter().rev().nth(1)?;
    match *queries {
        [_, _, width] => over_keys(node, total, Some(width)),
        _ => Some(attend(&queries, &output(node, 0)?, queries.split_last()?.1, total)),
    }
}

/// Attention that makes its own queries, keys and values.
fn projecting<'a>(node: &NodeRun<'a>, past: usize) -> Counts<'a> {
    let input = node.try_shape(0)?;
    let is_buffer = node.flag("past_present_share_buffer") && node.has_input(past);
    let total = *input.get(1)? + if is_buffer { scalar(node, 6).filter(|_| past < 6)? } else { cached(node, past, 3)? };
    let query_width = node.ints("qkv_hidden_sizes").and_then(<[i64]>::first).map(|&width| width.into());
    let mut counts = over_keys(node, total, query_width)?;
    counts.push(multiply_adds(Matrix, &[&input[..2], &node.try_shape(1)?]));
    Some(counts)
}

/// From `past` on, the inputs are the two caches and the length of their used part.
fn multi_head<'a>(node: &NodeRun<'a>, past: usize) -> Counts<'a> {
    let queries = node.try_shape(0)?;
    let keys = if node.has_input(1) { node.try_shape(1)? } else { queries.clone() };
    let is_buffer = node.has_input(past) && node.has_input(past + 2);
    let earlier = if is_buffer { scalar(node, past + 2)? } else { cached(node, past, 2)? };
    let query_width = queries.get(2).copied().filter(|_| node.has_input(1));
    over_keys(node, earlier + *keys.get(if keys.rank() == 4 { 2 } else { 1 })?, query_width)
}
