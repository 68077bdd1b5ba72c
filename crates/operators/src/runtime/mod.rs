//! The operators that onnxruntime defines. Their requirements are those of its CPU kernels, or else of their schemas.
//!
//! They are described at `https://github.com/microsoft/onnxruntime/blob/main/docs/ContribOperators.md`.

pub(super) mod attention;
pub(super) mod convolution;
pub(super) mod elementwise;
pub(super) mod embedding;
pub(super) mod experts;
pub(super) mod generation;
pub(super) mod grouped_attention;
pub(super) mod image;
pub(super) mod matrix;
pub(super) mod normalization;
pub(super) mod packed_attention;
pub(super) mod pool;
pub(super) mod rotary;
pub(super) mod stateful;
pub(super) mod tensors;
pub(super) mod text;

use super::window::Layout;
use crate::prelude::*;

pub(super) const MICROSOFT: &str = "com.microsoft";
/// Images whose channels are stored in blocks, as wide as the processor's vectors.
const BLOCKED: &str = "com.microsoft.nchwc";
/// Standard operators on images whose channels come last. Their weights keep the standard layout.
pub(super) const CHANNELS_LAST: &str = "com.ms.internal.nhwc";

/// The leading axes of an input, and its last one.
fn rows_and_width<'a>(node: &Node<'a>, input: usize) -> Outcome<(Shape<'a>, Dim<'a>)> {
    let mut rows = node.shape_of_min_rank(input, 1)?;
    let width = rows.remove(rows.rank() - 1);
    Ok((rows, width))
}

/// A shape with one more axis at its end.
fn with_width<'a>(rows: &[Dim<'a>], width: impl Into<Dim<'a>>) -> Shape<'a> {
    rows.iter().copied().chain([width.into()]).collect()
}

/// The size of each of so many equal parts, which `what` names in the plural.
fn share<'a>(node: &Node<'a>, whole: Dim<'a>, parts: impl Into<Dim<'a>>, what: &str) -> Outcome<Dim<'a>> {
    let parts = parts.into();
    node.require(whole.divisible_by(parts), format_args!("the size {whole} to divide into {parts} {what}"))?;
    Ok(whole.floor_div(parts))
}

/// Requires an input, if the node has it and its rank is known, to have so many elements in any shape.
fn require_count<'a>(node: &Node<'a>, input: usize, expected: Dim<'a>) -> Outcome {
    let Some(count) = node.try_shape(input).map(|shape| super::reshape::count(&shape)) else { return Ok(()) };
    if count.is(expected) {
        return Ok(());
    }
    let what = format_args!("its input {} to have {expected} elements, and it has {count}", node.input_name(input));
    node.require(count.equals(expected), what).map_err(|stop| stop.about_sizes([count, expected]))
}

/// The shape of an input that must have one of two ranks. If its rank is unknown, the rule ends.
fn shape_of_either_rank<'a>(node: &Node<'a>, input: usize, ranks: [usize; 2]) -> Outcome<Shape<'a>> {
    let shape = node.shape(input)?;
    if !ranks.contains(&shape.rank()) {
        return Err(node.wrong_rank(input, format_args!("{} or {}", ranks[0], ranks[1]), shape.rank()));
    }
    Ok(shape)
}

/// Gives each output the shape of the input that it is paired with.
fn set_shapes_like(node: &Node, pairs: &[(usize, usize)]) -> Outcome {
    pairs.iter().for_each(|&(output, input)| node.set_shape_like(output, input));
    Ok(())
}

/// The number of sequences that an input of cumulative lengths delimits.
fn sequence_count<'a>(node: &Node<'a>, input: usize) -> Outcome<Dim<'a>> {
    let [boundaries] = node.dims(input)?;
    Ok(boundaries - 1)
}

/// The layout that the attribute `channels_last` chooses.
fn stated_layout(node: &Node) -> Layout {
    if node.flag("channels_last") { Layout::ChannelsLast } else { Layout::ChannelsFirst }
}
