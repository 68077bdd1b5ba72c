//! Sampling, cropping, rearranging and decoding images, and choosing among boxes.

use super::resize::listed_axes;
use super::window::{Image, Layout};
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["GridSample"], |node| grid_sample(node, Layout::ChannelsFirst)),
    (ONNX, &["AffineGrid"], affine_grid),
    (ONNX, &["CenterCropPad"], center_crop_pad),
    (ONNX, &["DepthToSpace"], |node| depth_to_space(node, Layout::ChannelsFirst)),
    (ONNX, &["SpaceToDepth"], |node| space_to_depth(node, Layout::ChannelsFirst)),
    (ONNX, &["ImageDecoder"], image_decoder),
    (ONNX, &["NonMaxSuppression"], non_max_suppression),
];

/// A grid of `[batch, places..., coordinates]` reads each channel at each place.
pub(super) fn grid_sample(node: &Node, layout: Layout) -> Outcome {
    let axes = node.rank(0).or(node.rank(1)).map(|rank| rank.saturating_sub(2)).or((node.opset() < 20).then_some(2));
    let input = layout.read(node, 0, axes)?;
    let grid = Layout::ChannelsLast.read(node, 1, Some(input.spatial.rank()))?;
    let batch = node.require_equal(input.batch, grid.batch, "batch sizes")?;
    node.require_entries(&input.spatial, "an image that is not empty")?;
    node.set_shape(0, layout.shape(Image { batch, channels: input.channels, spatial: grid.spatial }))?;
    node.require_equal(grid.channels, input.spatial.rank() as i64, "numbers of coordinates and of spatial axes")
        .map(drop)
}

/// The grid that samples an image of the given size, by one matrix for each item of the batch.
fn affine_grid(node: &Node) -> Outcome {
    let [batch, rows, _] = node.dims(0)?;
    let axes = match node.count(1) {
        Some(count) => count as i64 - 2,
        None => node.constant(rows).ok_or_else(|| node.give_up(Cause::Data))?,
    };
    if !matches!(axes, 2 | 3) {
        return Err(node.fail(Code::ShapeMismatch, format_args!("needs 2 or 3 spatial axes, but is given {axes}")));
    }
    let mut shape = node.sizes_of_length(1, axes as usize + 2)?;
    shape[0] = node.require_equal(batch, shape[0], "batch sizes")?;
    shape.remove(1);
    shape.push(axes);
    node.set_shape(0, shape)?;
    node.require_shape(0, shape![batch, axes, axes + 1])
}

/// The listed axes, or all, get the given sizes. onnxruntime takes a negative size for 0.
fn center_crop_pad(node: &Node) -> Outcome {
    let (mut shape, axes) = listed_axes(node, node.count(1).filter(|&count| count != 1 || node.is_stored(1)))?;
    let length = node.flat_length(1);
    let sizes = match node.rank(1) {
        Some(0 | 1) if axes.len() > 1 && !node.is_stored(1) && node.decide(length.equals(1)) != Some(false) => {
            one_size_for_all(node, length, axes.len())?
        }
        // onnxruntime takes a scalar for one size, but no matrix.
        None | Some(0) => node.flat_sizes_of_length(1, axes.len())?,
        Some(_) => node.sizes_of_length(1, axes.len())?,
    };
    for (&axis, &size) in axes.iter().zip(&sizes) {
        if size.constant().is_some_and(|size| size < 0) {
            node.warn_of_difference("has a negative size, for which onnxruntime gives 0");
            node.keep_unseen(&[1], "a negative size");
        }
        shape[axis] = size.max(0);
    }
    node.set_shape(0, shape)
}

/// onnxruntime runs CenterCropPad as a function, which broadcasts the sizes.
fn one_size_for_all<'a>(node: &Node<'a>, length: Dim<'a>, axes: usize) -> Outcome<Shape<'a>> {
    node.require(length.equals(1) | length.equals(axes as i64), format_args!("one size for each of {axes} axes"))?;
    if !length.is(1) {
        return Ok((0..axes).map(|_| node.unknown()).collect());
    }
    node.allow_unseen(&[0, 1], "one size for several axes");
    let size = node.elements(1).and_then(|mut sizes| sizes.pop()).unwrap_or_else(|| node.unknown());
    Ok((0..axes).map(|_| size).collect())
}

pub(super) fn depth_to_space(node: &Node, layout: Layout) -> Outcome {
    let (mut image, block) = (layout.read(node, 0, Some(2))?, node.positive("blocksize")?);
    let area = Dim::from(block) * block;
    node.require(image.channels.divisible_by(area), format_args!("channels that fill blocks of {block} by {block}"))?;
    image.spatial.iter_mut().for_each(|size| *size = *size * block);
    node.set_shape(0, layout.shape(Image { channels: image.channels.floor_div(area), ..image }))
}

pub(super) fn space_to_depth(node: &Node, layout: Layout) -> Outcome {
    let (mut image, block) = (layout.read(node, 0, Some(2))?, node.positive("blocksize")?);
    for size in image.spatial.iter_mut() {
        node.require(size.divisible_by(block), format_args!("a height and a width that blocks of {block} divide"))?;
        *size = size.floor_div(block);
    }
    node.set_shape(0, layout.shape(Image { channels: image.channels * block * block, ..image }))
}

fn image_decoder(node: &Node) -> Outcome {
    node.shape_of_rank(0, 1)?;
    let channels = if node.choice("pixel_format", &["RGB", "BGR", "Grayscale"])? == "Grayscale" { 1 } else { 3 };
    node.set_shape(0, shape![node.data_dependent(Dim::UNKNOWN), node.data_dependent(Dim::UNKNOWN), channels])
}

/// A batch, a class and a box for each box that is kept. With no limit for each class, none is.
fn non_max_suppression(node: &Node) -> Outcome {
    let ([batch, boxes, _], [_, classes, _]) = (node.dims(0)?, node.dims(1)?);
    let limit = match node.elements(2) {
        _ if !node.has_input(2) => 0.into(),
        Some(limits) if !limits.is_empty() => limits[0].max(0).min(boxes),
        _ => boxes,
    };
    node.set_shape(0, shape![node.data_dependent(batch * classes * limit), 3])?;
    node.require_shape(0, shape![batch, boxes, 4])?;
    node.require_shape(1, [batch, classes, boxes])
}
