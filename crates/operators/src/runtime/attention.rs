//! Multi-head attention over a padded batch.

use super::{MICROSOFT, share};
use crate::Entry;
use crate::prelude::*;

pub(crate) const RULES: &[Entry] = &[
    (MICROSOFT, &["Attention"], |node| attention(node, 3, 4, Some(5))),
    (MICROSOFT, &["DecoderMaskedSelfAttention"], decoder_self_attention),
    (MICROSOFT, &["QAttention"], |node| attention(node, 5, 8, None)),
    (MICROSOFT, &["MultiHeadAttention"], multi_head),
    (MICROSOFT, &["DecoderMaskedMultiHeadAttention"], decoder_multi_head),
    (MICROSOFT, &["DecoderAttention"], decoder),
    (MICROSOFT, &["LongformerAttention"], |node| longformer(node, 3)),
    (MICROSOFT, &["QOrderedLongformerAttention"], |node| longformer(node, 7)),
    (MICROSOFT, &["QOrderedAttention"], ordered),
    (MICROSOFT, &["RelativePositionBias"], position_bias),
    (MICROSOFT, &["GatedRelativePositionBias"], gated_position_bias),
];

/// The sizes of the scores: batch, heads, queries and keys.
pub(super) type Scores<'a> = [Dim<'a>; 4];

/// Requires a bias, if there is one, to cover the scores. It may be shared by the batch or by the heads.
pub(super) fn require_bias<'a>(node: &Node<'a>, input: usize, scores: Scores<'a>) -> Outcome {
    if !node.has_input(input) {
        return Ok(());
    }
    let [batch, heads, ..] = node.dims::<4>(input)?;
    node.require_shape(input, [batch, heads, scores[2], scores[3]])?;
    node.require_broadcasts_to(input, &scores)
}

/// The hidden sizes of the keys and of the values that the merged weights and bias in inputs 1 and 2 project to.
pub(super) fn projected<'a>(node: &Node<'a>, width: Dim<'a>) -> Outcome<[Dim<'a>; 2]> {
    let [rows, columns] = node.dims(1)?;
    node.require_equal(width, rows, "hidden sizes in its input and its weights")?;
    node.require_shape(2, [columns])?;
    match node.ints("qkv_hidden_sizes") {
        None | Some([]) => Ok([share(node, columns, 3, "projections")?; 2]),
        Some(&[query, key, value]) if query == key => {
            node.require_shape(1, [rows, Dim::from(query) + key + value])?;
            Ok([key.into(), value.into()])
        }
        Some(sizes) => {
            Err(node.bad_attribute("qkv_hidden_sizes", "three sizes, the first two equal", format_args!("{sizes:?}")))
        }
    }
}

/// Self-attention with its own projections, and one cache for both keys and values.
fn attention(node: &Node, mask: usize, past: usize, bias: Option<usize>) -> Outcome {
    let ([batch, length, width], heads) = (node.dims(0)?, Dim::from(node.positive("num_heads")?));
    let [hidden, value_hidden] = projected(node, width)?;
    node.set_shape(0, [batch, length, value_hidden])?;
    let (head, value_head) = (share(node, hidden, heads, "heads")?, share(node, value_hidden, heads, "heads")?);
    let cached = if node.has_input(past) { node.dims::<5>(past)?[3] } else { 0.into() };
    node.require_shape(past, shape![2, batch, heads, cached, head])?;
    if node.flag("past_present_share_buffer") && node.has_input(past) {
        return node.set_shape(1, node.shape(past)?);
    }
    let total = cached + length;
    node.set_shape(1, shape![2, batch, heads, total, value_head])?;
    bias.map_or(Ok(()), |bias| require_bias(node, bias, [batch, heads, length, total]))?;
    match *node.try_shape(mask).unwrap_or_default() {
        [count] => {
            let fits = count.equals(batch) | count.equals(2 * batch) | count.equals(3 * batch + 2);
            node.require(fits, "a mask index with an end, or an end and a start, for each sequence")
        }
        [rows, columns] => {
            node.require(columns.equals(total) | columns.equals(1), format_args!("a mask over all {total} keys"))?;
            node.require(rows.equals(batch) | rows.equals(1) & columns.equals(1), "a mask for each sequence")
        }
        [_, _, _] => node.require_shape(mask, [batch, length, total]),
        _ => Ok(()),
    }
}

/// One step of decoding.
fn decoder_self_attention(node: &Node) -> Outcome {
    attention(node, 3, 4, Some(5))?;
    node.require(node.dims::<3>(0)?[1].equals(1), "one token at a time")
}

/// The sizes of attention whose queries, keys and values are the first three inputs.
struct Heads<'a> {
    batch: Dim<'a>,
    count: Dim<'a>,
    queries: Dim<'a>,
    keys: Dim<'a>,
    size: Dim<'a>,
    value_size: Dim<'a>,
}

impl<'a> Heads<'a> {
    /// Reads them in any of their layouts, and sets the result's shape.
    fn attend(node: &Node<'a>) -> Outcome<Self> {
        let heads = if node.has_input(1) { Self::separate(node)? } else { Self::packed(node)? };
        node.set_shape(0, [heads.batch, heads.queries, heads.count * heads.value_size])?;
        Ok(heads)
    }

    fn packed(node: &Node<'a>) -> Outcome<Self> {
        let count = Dim::from(node.positive("num_heads")?);
        node.set_rank(0, 3)?;
        let query = super::shape_of_either_rank(node, 0, [3, 5])?;
        let (batch, queries) = (query[0], query[1]);
        let size = match *query {
            [.., _, _, _, _, size] => node.require_shape(0, shape![batch, queries, count, 3, size]).and(Ok(size))?,
            _ => share(node, query[2], 3 * count, "heads of queries, keys and values")?,
        };
        Ok(Self { batch, count, queries, keys: queries, size, value_size: size })
    }

    fn separate(node: &Node<'a>) -> Outcome<Self> {
        let ([batch, queries, hidden], count) = (node.dims(0)?, Dim::from(node.positive("num_heads")?));
        let size = share(node, hidden, count, "heads")?;
        let (keys, value_size) = match node.rank(1).or(node.rank(2)) {
            _ if !node.has_input(2) => {
                let keys = node.dims::<5>(1)?[1];
                node.require_shape(1, shape![batch, keys, count, 2, size])?;
                (keys, size)
            }
            Some(4) => {
                let keys = node.dims::<4>(1)?[2];
                (1..3).try_for_each(|input| node.require_shape(input, [batch, count, keys, size]))?;
                (keys, size)
            }
            Some(_) => {
                let (keys, value_hidden) = (node.dims::<3>(1)?[1], node.dims::<3>(2)?[2]);
                node.require_shape(1, [batch, keys, hidden])?;
                node.require_shape(2, [batch, keys, value_hidden])?;
                (keys, share(node, value_hidden, count, "heads")?)
            }
            None => (node.unknown(), node.unknown()),
        };
        Ok(Self { batch, count, queries, keys, size, value_size })
    }

    /// Sets the caches and the scores. From `past` on, the inputs are the two caches and the length of their used part.
    fn append_to_cache(&self, node: &Node<'a>, past: usize) -> Outcome<Scores<'a>> {
        let &Self { batch, count, queries, keys, size, value_size } = self;
        let cached = if node.has_input(past) { node.dims::<4>(past)?[2] } else { 0.into() };
        (past..past + 2).try_for_each(|input| node.require_shape(input, [batch, count, cached, size]))?;
        let is_buffer = node.has_input(past) && node.has_input(past + 2);
        let total = keys + if is_buffer { node.scalar(past + 2)? } else { cached };
        let present = if is_buffer { cached } else { total };
        node.set_shape(1, [batch, count, present, size])?;
        node.set_shape(2, [batch, count, present, value_size])?;
        let scores = [batch, count, queries, total];
        node.set_shape(3, scores)?;
        Ok(scores)
    }

    fn require_projection_bias(&self, node: &Node<'a>, input: usize) -> Outcome {
        node.require_shape(input, [self.count * (2 * self.size + self.value_size)])
    }
}

fn multi_head(node: &Node) -> Outcome {
    let heads = Heads::attend(node)?;
    let scores @ [batch, _, queries, total] = heads.append_to_cache(node, 6)?;
    // Once both lengths are numbers, onnxruntime's inference of a function gives the present no element type.
    if node.has_input(6) && total.constant().is_some() && node.is_in_function() {
        node.keep_unseen(&[6], "a past, inside a function");
    }
    heads.require_projection_bias(node, 3)?;
    require_bias(node, 5, scores)?;
    node.refuse_empty(&[heads.size], || batch.equals(0), "heads that are not empty")?;
    match *node.try_shape(4).unwrap_or_default() {
        [count] => node.require(count.equals(batch) | count.equals(3 * batch + 2), "a key length for each sequence"),
        [_, _] => node.require_shape(4, [batch, total]),
        [_, _, _] => node.require_shape(4, [batch, queries, total]),
        _ => Ok(()),
    }
}

/// One step of decoding. Cross-attention has no cache to append to.
fn decoder_multi_head(node: &Node) -> Outcome {
    let heads = Heads::attend(node)?;
    node.require(heads.queries.equals(1), "one token at a time")?;
    heads.require_projection_bias(node, 10)?;
    if node.has_input(5) {
        return heads.append_to_cache(node, 5).map(drop);
    }
    node.set_shape(3, [heads.batch, heads.count, heads.queries, heads.keys])
}

/// The sequence comes first, and flags that are fed decide what the new caches hold.
fn decoder(node: &Node) -> Outcome {
    let (query @ [_, batch, hidden], heads) = (node.dims(0)?, node.positive("num_heads")?);
    node.set_shape(0, query)?;
    let cache = shape![batch, heads, node.unknown(), share(node, hidden, heads, "heads")?];
    (1..3).try_for_each(|output| node.set_shape(output, &cache))
}

fn longformer(node: &Node, mask: usize) -> Outcome {
    let (input @ [batch, length, hidden], window) = (node.dims(0)?, Dim::from(node.positive("window")?));
    node.set_shape(0, input)?;
    share(node, hidden, node.positive("num_heads")?, "heads")?;
    node.require_in_kernel(length.divisible_by(2 * window), format_args!("whole windows of {} tokens", 2 * window))?;
    node.require_shape(mask, [batch, length])
}

fn ordered(node: &Node) -> Outcome {
    let ([batch, length, width], [rows, value_hidden]) = (node.dims(0)?, node.dims(7)?);
    node.set_shape(0, [batch, length, value_hidden])?;
    node.require_equal(width, rows, "hidden sizes in its input and its weights").map(drop)
}

fn position_bias(node: &Node) -> Outcome {
    let [_, heads] = node.dims(0)?;
    let (queries, keys) = (node.scalar(1)?, node.scalar(2)?);
    node.set_shape(0, shape![1, heads, queries, keys])?;
    node.require_in_kernel(queries.equals(keys), "as many queries as keys")
}

/// The tokens are a padded batch, or are packed and come with their offsets.
fn gated_position_bias(node: &Node) -> Outcome {
    let tokens: Shape = if node.has_input(6) { node.shape_of_rank(6, 2)? } else { node.shape_of_rank(0, 3)? };
    node.set_shape(0, shape![tokens[0], node.positive("num_heads")?, tokens[1], tokens[1]])
}
