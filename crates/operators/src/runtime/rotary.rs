//! Rotary position embeddings, whose tables bound the positions.

use super::{MICROSOFT, shape_of_either_rank, with_width};
use crate::Entry;
use crate::prelude::*;

pub(crate) const RULES: &[Entry] = &[
    (MICROSOFT, &["RotaryEmbedding"], rotary),
    (MICROSOFT, &["MRotaryEmbedding"], multimodal),
    (MICROSOFT, &["GemmaRotaryEmbedding"], gemma),
    (MICROSOFT, &["RMSNormRotary"], normalized),
];

/// Requires a table to have a row for each of the first so many positions.
pub(super) fn require_rows<'a>(node: &Node<'a>, positions: Dim<'a>, rows: Dim<'a>) -> Outcome {
    let what = format_args!("a row for each position, and its table has {rows}");
    node.require(positions.at_most(rows), what).map_err(|stop| stop.about_sizes([rows, positions]))
}

/// Requires a table to have a row for each position that an input lists.
pub(super) fn require_listed_rows<'a>(node: &Node<'a>, input: usize, rows: Dim<'a>) -> Outcome {
    node.extremes(input).map_or(Ok(()), |positions| require_rows(node, positions.greatest + 1, rows))
}

/// Keeps the input's shape, and returns the batch size, the sequence length and the number of rows in the tables.
fn rotate<'a>(node: &Node<'a>) -> Outcome<[Dim<'a>; 3]> {
    node.set_shape_like(0, 0);
    let input = shape_of_either_rank(node, 0, [3, 4])?;
    let (table @ [rows, _], length) = (node.dims(2)?, input[input.rank() - 2]);
    node.require_shape(3, table)?;
    if !node.on_if_one("is_packed_batching") {
        let what = format_args!("no more tokens than the {rows} rows of its tables");
        node.require_in_kernel(length.at_most(rows), what).map_err(|stop| stop.about_sizes([rows, length]))?;
    }
    Ok([input[0], length, rows])
}

/// The positions are given for each token, or count up from a single one.
fn rotary(node: &Node) -> Outcome {
    let [batch, length, rows] = rotate(node)?;
    require_heads(node)?;
    if node.shape(1)?.rank() < 2 {
        return require_rows(node, node.scalar(1)? + length, rows);
    }
    node.require_shape(1, [batch, length])?;
    require_listed_rows(node, 1, rows)
}

/// The tables have a column for each pair in a head, or in the part of it that is rotated.
fn require_heads(node: &Node) -> Outcome {
    let (input, [_, pairs]) = (node.shape(0)?, node.dims(2)?);
    let [heads, rotated] = ["num_heads", "rotary_embedding_dim"].map(|name| node.try_int(name).unwrap_or(0));
    let mut head = input[input.rank() - 1];
    if input.rank() == 3 && heads <= 0 {
        let whole = pairs.equals(0) | head.divisible_by(pairs * 2);
        return node.require(whole, format_args!("its width {head} to be whole heads of {}", pairs * 2));
    } else if input.rank() == 3 {
        node.require(head.divisible_by(heads), format_args!("its width {head} to divide among {heads} heads"))?;
        head = head.floor_div(heads);
    }
    node.require(head.at_least(rotated), format_args!("its heads of {head} to hold the {rotated} that it rotates"))?;
    let fits = head.floor_div(2).equals(pairs) | (pairs.equals(rotated / 2) & (rotated > 0).into());
    node.require(
        fits,
        format_args!("the {pairs} columns of its tables to be half of what it rotates in a head of {head}"),
    )
}

/// Each token has a position in time, in height and in width.
fn multimodal(node: &Node) -> Outcome {
    let [batch, length, _] = rotate(node)?;
    node.require_shape(1, shape![3, batch, length])
}

/// The kernel gives the rotated keys the shape of the queries, too.
fn gemma(node: &Node) -> Outcome {
    let queries @ [batch, _, length, width] = node.dims(1)?;
    (0..2).try_for_each(|output| node.set_shape(output, queries))?;
    node.require_shape(0, [batch, length, width])
}

/// Normalises and rotates a slice of each head, and joins the heads.
fn normalized(node: &Node) -> Outcome {
    node.set_elem(0, if node.on_if_one("output_fp16") { ElemType::Float16 } else { ElemType::Bfloat16 });
    let ([batch, length, heads, _], [width]) = (node.dims(0)?, node.dims(1)?);
    node.set_shape(1, [batch, length, heads, width])?;
    let tokens = if node.strict_flag("flatten_batch")? { [1.into(), batch * length] } else { [batch, length] };
    node.set_shape(0, with_width(&tokens, heads * width))
}
