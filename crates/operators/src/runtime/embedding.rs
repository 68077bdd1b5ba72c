//! Look-ups in tables.

use super::rotary::{require_listed_rows, require_rows};
use super::{MICROSOFT, with_width};
use crate::prelude::*;
use crate::{Entry, gather};

pub(crate) const RULES: &[Entry] = &[
    (MICROSOFT, &["EmbedLayerNormalization"], |node| embed(node, node.has_input(8))),
    (MICROSOFT, &["QEmbedLayerNormalization"], |node| embed(node, false)),
    (MICROSOFT, &["GatherBlockQuantized"], gather_quantized),
    (MICROSOFT, &["GatherPacked"], gather_packed),
    (MICROSOFT, &["GatherND"], gather_nd),
    (MICROSOFT, &["TorchEmbedding"], torch_embedding),
    (MICROSOFT, &["WordConvEmbedding"], word_convolution),
];

/// BERT's first layer: the sum of a word's, a position's and a segment's rows, normalised.
fn embed(node: &Node, has_positions: bool) -> Outcome {
    let (ids @ [batch, length], [_, hidden]) = (node.dims(0)?, node.dims(2)?);
    [0, 2].into_iter().try_for_each(|output| node.set_shape(output, [batch, length, hidden]))?;
    node.set_shape(1, [batch])?;
    [1, 7].into_iter().try_for_each(|input| node.require_shape(input, ids))?;
    (3..5).try_for_each(|table| node.require_shape(table, [node.dims::<2>(table)?[0], hidden]))?;
    (5..7).try_for_each(|input| node.require_shape(input, [hidden]))?;
    let [rows, _] = node.dims(3)?;
    if !has_positions {
        return require_rows(node, length, rows);
    }
    if let [_, listed] = *node.shape(8)? {
        node.require_equal(length, listed, "numbers of tokens and of positions")?;
        node.require_broadcasts_to(8, &ids)?;
    }
    require_listed_rows(node, 8, rows)
}

/// A Gather in which an index out of range gives zeros. Bytes may each hold several elements of the last axis.
fn gather_quantized(node: &Node) -> Outcome {
    let (mut data, indices) = (node.shape(0)?, node.shape(1)?);
    let (axis, last) = (node.axis_attribute("gather_axis", data.rank())?, data.rank() - 1);
    if node.elem(0).ok_or(Stop::UNKNOWN)? == ElemType::Uint8 {
        data[last] = match node.try_int("bits").unwrap_or(4) {
            bits @ (2 | 4 | 8) => data[last] * (8 / bits),
            bits => return Err(node.bad_attribute("bits", "2, 4 or 8", bits)),
        };
    }
    node.set_shape(0, [&data[..axis], &indices, &data[axis + 1..]].into_iter().flatten().copied().collect::<Shape>())
}

fn gather_packed(node: &Node) -> Outcome {
    node.set_elem(0, node.elem_attribute("output_dtype")?);
    node.dims::<2>(0)?;
    node.set_shape(0, with_width(&node.shape(1)?, node.positive("K")?))
}

fn torch_embedding(node: &Node) -> Outcome {
    let [_, width] = node.dims(0)?;
    node.set_shape(0, with_width(&node.shape(1)?, width))
}

/// Each word, a row of characters, gives one value for each filter.
fn word_convolution(node: &Node) -> Outcome {
    node.set_rank(0, 2)?;
    node.set_shape(0, [node.shape_of_min_rank(0, 2)?[0], node.shape_of_min_rank(1, 4)?[0]])
}

/// Its inference takes a number of coordinates that it does not know to be 0.
fn gather_nd(node: &Node) -> Outcome {
    if node.try_shape(1).is_some_and(|indices| indices.last().is_some_and(|count| count.constant().is_none())) {
        node.keep_misread(&[0, 1], "indices whose last size is no number");
    }
    gather::gather_nd(node)
}
