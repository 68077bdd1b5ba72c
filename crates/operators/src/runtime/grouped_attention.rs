//! Attention in which groups of query heads share their keys and values.

use super::attention::require_bias;
use super::{MICROSOFT, require_count, set_shapes_like, share};
use crate::Entry;
use crate::prelude::*;

pub(crate) const RULES: &[Entry] = &[
    (MICROSOFT, &["GroupQueryAttention"], group_query),
    (MICROSOFT, &["SparseAttention"], sparse),
    (MICROSOFT, &["DynamicSparseAttention"], dynamic_sparse),
    (MICROSOFT, &["PagedAttention", "SparsePagedAttention"], paged),
];

struct Heads<'a> {
    count: Dim<'a>,
    shared: Dim<'a>,
    size: Dim<'a>,
}

/// The heads in a query of this width, which also holds the keys and values if the node has none.
fn heads<'a>(node: &Node<'a>, width: Dim<'a>) -> Outcome<Heads<'a>> {
    let (count, shared) = (node.positive("num_heads")?, node.positive("kv_num_heads")?);
    if count % shared != 0 {
        return Err(node.bad_attribute("num_heads", format_args!("a multiple of kv_num_heads, {shared}"), count));
    }
    let (count, shared) = (Dim::from(count), Dim::from(shared));
    let size = share(node, width, if node.has_input(1) { count } else { count + 2 * shared }, "heads")?;
    Ok(Heads { count, shared, size })
}

/// Sets the result's shape, and returns the batch size, the numbers of queries and of new keys, and the heads.
fn attend<'a>(node: &Node<'a>) -> Outcome<([Dim<'a>; 3], Heads<'a>)> {
    let [batch, queries, width] = node.dims(0)?;
    let heads = heads(node, width)?;
    node.set_shape(0, [batch, queries, heads.count * heads.size])?;
    let keys = if node.has_input(1) { node.dims::<3>(1)?[1] } else { queries };
    (1..3).try_for_each(|input| node.require_shape(input, [batch, keys, heads.shared * heads.size]))?;
    Ok(([batch, queries, keys], heads))
}

/// The cache either grows by the new keys, or is a buffer that has room for them.
fn group_query(node: &Node) -> Outcome {
    let has_past = node.has_input(3);
    if !has_past {
        (1..3).for_each(|output| node.set_elem(output, node.elem(0)));
    }
    let ([batch, queries, keys], Heads { count, shared, size }) = attend(node)?;
    let stored = if node.try_int("kv_cache_bit_width") == Some(4) { size.ceil_div(2) } else { size };
    let cached = if has_past { node.dims::<4>(3)?[2] } else { 0.into() };
    let (is_window, is_padded) = (node.on_if_one("sliding_window_cache"), node.has_input(16));
    let mut total = node.scalar(6)?;
    if !has_past {
        total = node.require_equal(keys, total, "numbers of new keys and of all keys, since it has no cache")?;
    }
    let present = if is_window { cached } else { cached.max(total) };
    (1..3).try_for_each(|output| node.set_shape(output, [batch, shared, present, stored]))?;
    node.set_shape(3, [batch, count, queries, total])?;

    (3..5).try_for_each(|input| node.require_shape(input, [batch, shared, cached, stored]))?;
    node.require_in_kernel(size.divisible_by(8), format_args!("its head size {size} to be a multiple of 8"))?;
    node.require_in_kernel(keys.equals(queries) | keys.equals(0), "a new key for each query, or none")?;
    require_count(node, 5, batch)?;
    if !is_window {
        node.require(total.at_least(queries), "a total length that includes the new tokens")?;
    }
    if has_past && !is_window && !is_padded {
        let fits = total.equals(cached + keys) | total.at_most(cached);
        node.require(fits, "a total length that is the cache's plus the new tokens, or that the cache has room for")?;
    }
    if !is_padded {
        let is_supported = batch.equals(1) | queries.at_most(1) | queries.equals(total);
        node.require_in_kernel(is_supported, "a batch of 1 where several new tokens follow cached ones")?;
    }
    if node.has_input(7) {
        let table @ [rows, _] = node.dims(7)?;
        node.require_shape(8, table)?;
        super::rotary::require_rows(node, total, rows)?;
    }
    require_bias(node, 10, [batch, count, queries, total])?;
    node.require_shape(11, [count])
}

/// The caches are buffers, which are updated in place.
fn sparse(node: &Node) -> Outcome {
    set_shapes_like(node, &[(1, 3), (2, 4)])?;
    let ([batch, ..], heads) = attend(node)?;
    let cache = [batch, heads.shared, node.dims::<4>(3)?[2], heads.size];
    (3..5).try_for_each(|input| node.require_shape(input, cache))?;
    (1..3).try_for_each(|output| node.set_shape(output, cache))
}

/// The caches are buffers, which are made if there are none.
fn dynamic_sparse(node: &Node) -> Outcome {
    node.set_elem(0, if node.on_if_one("output_bf16") { Some(ElemType::Bfloat16) } else { node.elem(0) });
    node.set_shape(3, shape![1])?;
    let ([batch, ..], heads) = attend(node)?;
    if node.has_input(3) {
        return set_shapes_like(node, &[(1, 3), (2, 4)]);
    }
    (1..3).for_each(|output| node.set_elem(output, node.elem(0)));
    let cache = [batch, heads.shared, node.scalar(10)?, heads.size];
    (1..3).try_for_each(|output| node.set_shape(output, cache))
}

/// The tokens of all sequences lie on one axis, and the paged caches are updated in place.
fn paged(node: &Node) -> Outcome {
    set_shapes_like(node, &[(1, 3), (2, 4)])?;
    let [tokens, width] = node.dims(0)?;
    let Heads { count, size, .. } = heads(node, width)?;
    let value_size = node.try_int("v_head_size").filter(|&size| size > 0).map_or(size, Dim::from);
    node.set_shape(0, shape![tokens, count * value_size])
}
