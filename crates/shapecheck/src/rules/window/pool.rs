//! Pools, over windows, over whole images and over regions.

use super::{Image, Layout, Padding, Window, Windows, each_axis, per_axis, windows};
use crate::rule::{Dim, Node, Outcome, Shape};
use crate::rules::{Entry, ONNX};
use crate::shape;

pub(in crate::rules) const RULES: &[Entry] = &[
    (ONNX, &["MaxPool", "AveragePool", "LpPool"], |node| pool(node, Layout::ChannelsFirst)),
    (ONNX, &["GlobalMaxPool", "GlobalAveragePool", "GlobalLpPool"], |node| global_pool(node, Layout::ChannelsFirst)),
    (ONNX, &["MaxUnpool"], |node| max_unpool(node, Layout::ChannelsFirst)),
    (ONNX, &["RoiAlign"], roi_align),
    (ONNX, &["MaxRoiPool"], max_roi_pool),
];

/// The input, and the windows that `kernel_shape` gives.
fn operands<'a>(node: &Node<'a>, layout: Layout) -> Outcome<(Image<'a>, Windows<'a>)> {
    let input = layout.read(node, 0, node.ints("kernel_shape").map(<[_]>::len))?;
    let axes = input.spatial.rank();
    let kernel = per_axis(node, "kernel_shape", axes, 1)?;
    let kernel = kernel.ok_or_else(|| node.bad_attribute("kernel_shape", format_args!("of length {axes}"), "empty"))?;
    Ok((input, windows(node, &kernel.iter().map(|&size| size.into()).collect::<Shape>())?))
}

/// One entry for each place of the window. MaxPool's indices have the same shape.
pub(in crate::rules) fn pool(node: &Node, layout: Layout) -> Outcome {
    let ((input, windows), rounds_up) = (operands(node, layout)?, node.on_if_one("ceil_mode"));
    let spatial = each_axis(&windows, &input.spatial, |window, size| match window.padding {
        Padding::Same => Ok(places_with_same_padding(node, window, size, rounds_up)),
        _ if rounds_up => places_rounded_up(node, window, size),
        _ => window.places_toward_zero(node, size),
    })?;
    let shape = layout.shape(Image { spatial, ..input });
    node.set_shape(0, &shape)?;
    node.set_shape(1, &shape)
}

fn places_with_same_padding<'a>(node: &Node<'a>, window: Window<'a>, size: Dim<'a>, rounds_up: bool) -> Dim<'a> {
    if (window.span - window.kernel).at_least(if rounds_up { window.stride } else { 1 }).holds() {
        node.warn_of_difference(
            "has SAME padding and a dilation: onnxruntime pads too little, and gives a smaller result",
        );
    }
    size.ceil_div(window.stride)
}

/// A last window that would start in the padding at the end is dropped.
fn places_rounded_up<'a>(node: &Node<'a>, window: Window<'a>, size: Dim<'a>) -> Outcome<Dim<'a>> {
    window.require_near_fit(node, size)?;
    let (overhang, stride) = (window.tail - window.span, window.stride);
    let places = (size + window.head + (overhang + stride).min(0).max(overhang)).ceil_div(stride);
    let standard = match window.padding {
        Padding::Valid => window.room(size).floor_div(stride) + 1,
        _ if node.opset() < 22 => window.room(size).ceil_div(stride) + 1,
        _ => places,
    };
    if places.is_known() && !places.equals(standard).holds() {
        node.warn_of_difference("has ceil_mode, with which the standard may count the last window otherwise");
    }
    Ok(places)
}

pub(in crate::rules) fn global_pool(node: &Node, layout: Layout) -> Outcome {
    let mut image = layout.read(node, 0, None)?;
    image.spatial.fill(1.into());
    node.set_shape(0, layout.shape(image))
}

/// Undoes a pool's shape, unless `output_shape` gives the result.
pub(in crate::rules) fn max_unpool(node: &Node, layout: Layout) -> Outcome {
    let (input, windows) = operands(node, layout)?;
    let spatial =
        each_axis(&windows, &input.spatial, |window, size| Ok(window.reach(size) - window.head - window.tail))?;
    let mut shape = layout.shape(Image { spatial, ..input });
    if node.has_input(2) {
        let stated = node.sizes_of_length(2, shape.rank())?;
        let channel_axis = if layout == Layout::ChannelsFirst { 1 } else { shape.rank() - 1 };
        for (axis, (size, &stated)) in shape.iter_mut().zip(&stated).enumerate() {
            let is_kept = axis == 0 || axis == channel_axis;
            *size = if is_kept {
                node.require_equal(*size, stated, "batches and channels in output_shape")?
            } else {
                stated
            };
        }
    }
    node.set_shape(0, shape)?;
    node.require_shape(1, node.shape(0)?)
}

fn roi_align(node: &Node) -> Outcome {
    let ([_, channels, _, _], [regions, _]) = (node.dims(0)?, node.dims(1)?);
    node.set_shape(0, shape![regions, channels, node.positive("output_height")?, node.positive("output_width")?])?;
    node.require_shape(1, shape![regions, 4])?;
    node.require_shape(2, [regions])
}

fn max_roi_pool(node: &Node) -> Outcome {
    let ([_, channels, _, _], [regions, _]) = (node.dims(0)?, node.dims(1)?);
    let Some(&[height, width]) = per_axis(node, "pooled_shape", 2, 1)? else {
        return Err(node.bad_attribute("pooled_shape", "of length 2", "empty"));
    };
    node.set_shape(0, shape![regions, channels, height, width])?;
    node.require_shape(1, shape![regions, 5])
}
