//! Attention over tokens without padding, the packing itself, and the indexers that choose what sparse attention reads.

use super::attention::projected;
use super::{MICROSOFT, sequence_count, set_shapes_like, shape_of_either_rank};
use crate::Entry;
use crate::prelude::*;

pub(crate) const RULES: &[Entry] = &[
    (MICROSOFT, &["RemovePadding"], remove_padding),
    (MICROSOFT, &["RestorePadding"], restore_padding),
    (MICROSOFT, &["PackedAttention"], attention),
    (MICROSOFT, &["PackedMultiHeadAttention"], multi_head),
    (MICROSOFT, &["SparseAttentionIndexer"], indexer),
    (MICROSOFT, &["PackedSparseAttentionIndexer"], packed_indexer),
    (MICROSOFT, &["PackedSparseAttentionIndexerMerge"], merge),
];

fn remove_padding(node: &Node) -> Outcome {
    let [batch, length, hidden] = node.dims(0)?;
    node.set_shape(0, [node.data_dependent(batch * length), hidden])?;
    node.set_shape(1, [batch, length])?;
    node.set_shape(2, [batch + 1])?;
    node.set_shape(3, shape![1])?;
    node.require_shape(1, [batch])
}

fn restore_padding(node: &Node) -> Outcome {
    let ([_, hidden], [batch, length]) = (node.dims(0)?, node.dims(1)?);
    node.set_shape(0, [batch, length, hidden])
}

fn attention(node: &Node) -> Outcome {
    let [tokens, width] = node.dims(0)?;
    let [_, value_hidden] = projected(node, width)?;
    node.set_shape(0, [tokens, value_hidden])?;
    node.require_shape(4, [node.dims::<2>(3)?[0] + 1])
}

fn multi_head(node: &Node) -> Outcome {
    node.set_rank(0, 2)?;
    let query = shape_of_either_rank(node, 0, [2, 4])?;
    let value_hidden = match *query {
        [_, heads, _, size] => heads * size,
        _ => node.dims::<2>(2)?[1],
    };
    node.set_shape(0, [query[0], value_hidden])?;
    node.require_shape(5, [node.dims::<2>(4)?[0] + 1])
}

/// Whether an indexer selects tokens and not compressed blocks, and how many it selects for each query.
fn policy<'a>(node: &Node<'a>) -> Outcome<(bool, Dim<'a>)> {
    match node.string("policy_mode").unwrap_or_default() {
        "qsa" => Ok((true, Dim::from(node.positive("token_budget")?) - 1 + node.positive("compress_ratio")?)),
        "csa" => Ok((false, node.positive("index_topk")?.into())),
        other => Err(node.bad_attribute("policy_mode", "qsa or csa", other)),
    }
}

/// Compression turns each full window into one key. Its buffer keeps the last full window and the tokens after it.
fn indexer(node: &Node) -> Outcome {
    let ([batch, length, _], (selects_tokens, capacity)) = (node.dims(0)?, policy(node)?);
    node.set_shape(0, [batch, length, capacity])?;
    let [_, cached, size] = node.dims(7)?;
    let mut added = length;
    if !selects_tokens {
        let (buffered, window) = (node.dims::<4>(13)?[2], node.positive("compress_ratio")?);
        let all = buffered + length;
        added = all.floor_div(window) - buffered.floor_div(window);
        node.set_shape(2, shape![2, batch, all.min(all.modulo(window) + window), 2 * size])?;
    }
    node.set_shape(1, [batch, if node.has_input(12) { cached } else { cached + added }, size])
}

/// Its state has a fixed capacity.
fn packed_indexer(node: &Node) -> Outcome {
    set_shapes_like(node, &[(2, 12), (3, 13), (4, 14), (5, 15)])?;
    let ([tokens, _], (_, capacity)) = (node.dims(0)?, policy(node)?);
    // The schema gives two widths for the selection that indexers share.
    let is_shared = node.has_input(18) || node.flag("max_output_entries");
    node.set_shape(0, [tokens, if is_shared { Dim::UNKNOWN } else { capacity }])?;
    [1, 7].into_iter().try_for_each(|output| node.set_shape(output, [tokens]))?;
    let (batch, [.., size]) = (sequence_count(node, 6)?, node.dims::<3>(12)?);
    node.set_shape(6, shape![batch, node.try_int("state_update_capacity").unwrap_or(0), size])?;
    node.set_shape(8, [batch])
}

fn merge(node: &Node) -> Outcome {
    let [queries] = node.dims(2)?;
    node.set_shape(0, shape![queries, node.positive("max_output_entries")?])?;
    (1..3).try_for_each(|output| node.set_shape(output, [queries]))
}
