//! Pools, over windows, over whole images and over regions.

use super::{Image, Layout, Padding, Window, Windows, each_axis, per_axis, windows};
use crate::prelude::*;
use crate::reshape::count;
use crate::{Entry, ONNX};

pub(crate) const RULES: &[Entry] = &[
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
    Ok((input, windows(node, &kernel.iter().map(|&size| size.into()).collect::<Shape>(), 0)?))
}

/// Keeps a pool out of onnxruntime's sight if the inference at load counts other places than `spatial`.
fn watch_places<'a>(node: &Node<'a>, input: &Image<'a>, windows: &[Window<'a>], spatial: &[Dim<'a>]) {
    // onnxruntime's own pools borrow that inference, each from the version of its day.
    let is_standard = node.domain().is_empty();
    let versions = [false, true].into_iter().filter(|&is_recent| !is_standard || is_recent == (node.opset() >= 22));
    let differs = |(axis, places): (usize, &Dim)| {
        let mut inferred =
            versions.clone().filter_map(|it| places_at_load(node, windows, axis, input.spatial[axis], it));
        places.constant().is_some_and(|places| inferred.any(|inferred| inferred != places))
    };
    if spatial.iter().enumerate().any(differs) {
        node.keep_misread(&[0], "windows that onnx's inference counts otherwise");
    }
}

/// The places that onnx's inference counts. It needs a constant size, and prefers `pads` to `auto_pad`. From opset 22 it
/// `is_recent`, and drops a last window that starts in the padding.
fn places_at_load<'a>(
    node: &Node<'a>,
    windows: &[Window<'a>],
    axis: usize,
    size: Dim<'a>,
    is_recent: bool,
) -> Option<i64> {
    let mut window = windows[axis];
    match node.ints("pads") {
        Some(pads) => {
            (window.head, window.tail) = ((*pads.get(axis)?).into(), (*pads.get(windows.len() + axis)?).into())
        }
        None if window.padding == Padding::Same => {
            let overhang = size.constant()? % window.stride;
            let padding = (window.span - if overhang == 0 { window.stride } else { overhang }).max(0);
            (window.head, window.tail) = (padding.floor_div(2), padding - padding.floor_div(2));
        }
        None => {}
    }
    let (room, stride, ceil_mode) = (window.room(size), window.stride, node.try_int("ceil_mode").unwrap_or(0));
    let moves = match ceil_mode {
        _ if is_recent && ceil_mode != 0 => room.ceil_div(stride).min((size + window.head).ceil_div(stride) - 1),
        1 => room.ceil_div(stride),
        _ => room.trunc_div(stride),
    };
    (moves + 1).constant()
}

/// One entry for each place of the window. MaxPool's indices have the same shape.
pub(crate) fn pool(node: &Node, layout: Layout) -> Outcome {
    let ((input, windows), rounds_up) = (operands(node, layout)?, node.on_if_one("ceil_mode"));
    require_full_or_no_batch(node, &input)?;
    let spatial = each_axis(&windows, &input.spatial, |window, size| match window.padding {
        Padding::Same => places_with_same_padding(node, window, size, rounds_up),
        _ if rounds_up => places_rounded_up(node, window, size),
        _ => window.places_toward_zero(node, size),
    })?;
    if node.flag("ceil_mode") || node.has_attribute("auto_pad") {
        watch_places(node, &input, &windows, &spatial);
    }
    // For channels that fill blocks of 8, onnxruntime's optimiser picks a kernel that crashes on an empty result.
    let fills_blocks = input.channels.constant().is_some_and(|channels| channels % 8 == 0);
    if fills_blocks && spatial.len() == 2 && spatial.iter().any(|places| places.is(0)) {
        node.keep_unseen(&[0], "no place for its window");
    }
    let shape = layout.shape(Image { spatial, ..input });
    node.set_shape(0, &shape)?;
    node.set_shape(1, &shape)
}

pub(crate) fn require_full_or_no_batch<'a>(node: &Node<'a>, input: &Image<'a>) -> Outcome {
    let refuse =
        |sizes| node.refuse_empty(sizes, || input.batch.equals(0), "an input with no empty axis but the batch");
    if input.channels.is(0) {
        node.keep_unseen(&[0], "no channels");
    }
    refuse(std::slice::from_ref(&input.channels)).and_then(|()| refuse(&input.spatial))
}

fn places_with_same_padding<'a>(
    node: &Node<'a>,
    window: Window<'a>,
    size: Dim<'a>,
    rounds_up: bool,
) -> Outcome<Dim<'a>> {
    let (Window { span, kernel, stride, .. }, places) = (window, size.ceil_div(window.stride));
    if (span - kernel).at_least(if rounds_up { stride } else { 1 }).holds() {
        node.warn_of_difference(
            "has SAME padding and a dilation: onnxruntime pads too little, and gives a smaller result",
        );
        // The nodes after it are checked with the standard's size.
        node.leave_unchecked();
        node.note_hazard(Hazard::Disputed { consequence: "has a smaller result in onnxruntime than in the standard" });
        // Any smaller, and its number of places would be negative.
        let what = format_args!("an input that is not far smaller than its window of {span}");
        node.require_in_kernel(((places + 1) * stride + kernel).above(span), what)?;
    }
    // The padding would be negative, which the fast kernels for float refuse.
    if ((places - 1) * stride + kernel).constant().zip(size.constant()).is_some_and(|(reach, size)| reach < size) {
        node.leave_unchecked();
    }
    Ok(places)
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

pub(crate) fn global_pool(node: &Node, layout: Layout) -> Outcome {
    let mut image = layout.read(node, 0, None)?;
    require_full_or_no_batch(node, &image)?;
    image.spatial.fill(1.into());
    node.set_shape(0, layout.shape(image))
}

/// Undoes a pool's shape, unless `output_shape` gives the result.
pub(crate) fn max_unpool(node: &Node, layout: Layout) -> Outcome {
    let (input, windows) = operands(node, layout)?;
    let spatial =
        each_axis(&windows, &input.spatial, |window, size| Ok(window.reach(size) - window.head - window.tail))?;
    node.require_entries(&spatial, "a result that its pads leave something of")?;
    let mut shape = layout.shape(Image { spatial, ..input });
    if node.has_input(2) {
        let stated = node.sizes_of_length(2, shape.rank())?;
        let needed = count(&shape);
        let channel_axis = if layout == Layout::ChannelsFirst { 1 } else { shape.rank() - 1 };
        for (axis, (size, &stated)) in shape.iter_mut().zip(&stated).enumerate() {
            let is_kept = axis == 0 || axis == channel_axis;
            *size = if is_kept {
                node.require_equal(*size, stated, "batches and channels in output_shape")?
            } else {
                stated
            };
        }
        node.require_in_kernel(
            count(&shape).at_least(needed),
            "an output_shape that holds all that its windows cover",
        )?;
    }
    node.set_shape(0, shape)?;
    node.require_shape(1, node.shape(0)?)
}

/// The channels, and the number of regions. Each region names an image of the batch.
fn channels_and_regions<'a>(node: &Node<'a>) -> Outcome<(Dim<'a>, Dim<'a>)> {
    let ([batch, channels, _, _], [regions, _]) = (node.dims(0)?, node.dims(1)?);
    node.refuse_empty(&[batch], || regions.equals(0), "an image to take its regions from")?;
    Ok((channels, regions))
}

fn roi_align(node: &Node) -> Outcome {
    let (channels, regions) = channels_and_regions(node)?;
    node.set_shape(0, shape![regions, channels, node.positive("output_height")?, node.positive("output_width")?])?;
    node.require_shape(1, shape![regions, 4])?;
    node.require_shape(2, [regions])
}

fn max_roi_pool(node: &Node) -> Outcome {
    let (channels, regions) = channels_and_regions(node)?;
    let Some(&[height, width]) = per_axis(node, "pooled_shape", 2, 1)? else {
        return Err(node.bad_attribute("pooled_shape", "of length 2", "empty"));
    };
    node.set_shape(0, shape![regions, channels, height, width])?;
    node.require_shape(1, shape![regions, 5])
}
