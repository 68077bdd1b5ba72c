//! Cropping, sampling and scaling images, and changing their layout.

use super::{BLOCKED, CHANNELS_LAST, MICROSOFT, rows_and_width, stated_layout};
use crate::elementwise::same_shape;
use crate::image::{depth_to_space, grid_sample, space_to_depth};
use crate::prelude::*;
use crate::window::Image;
use crate::window::Layout::{ChannelsFirst, ChannelsLast};
use crate::{Entry, ONNX, resize};

pub(crate) const RULES: &[Entry] = &[
    (ONNX, &["Crop"], crop),
    (ONNX, &["ImageScaler"], scale_channels),
    (ONNX, &["EfficientNMS_TRT"], detections),
    (ONNX, &["MultilevelCropAndResize_TRT", "PyramidROIAlign_TRT"], pyramid_patches),
    (MICROSOFT, &["CropAndResize"], crop_and_resize),
    (MICROSOFT, &["GridSample"], sample),
    (BLOCKED, &["ReorderInput"], into_blocks),
    (BLOCKED, &["ReorderOutput"], out_of_blocks),
    (BLOCKED, &["Upsample"], upsample),
    (CHANNELS_LAST, &["GridSample"], |node| grid_sample(node, ChannelsLast)),
    (CHANNELS_LAST, &["DepthToSpace"], |node| depth_to_space(node, ChannelsLast)),
    (CHANNELS_LAST, &["SpaceToDepth"], |node| space_to_depth(node, ChannelsLast)),
    (CHANNELS_LAST, &["Resize"], resize::resize),
    (CHANNELS_LAST, &["BatchNormalization", "InstanceNormalization", "LRN"], normalize_channels),
];

/// The `COUNT` integers of an attribute, none of them below `least`.
fn integers<'a, const COUNT: usize>(node: &Node<'a>, name: &str, least: i64) -> Outcome<[Dim<'a>; COUNT]> {
    let values = node.ints(name).unwrap_or_default();
    let valid = <[i64; COUNT]>::try_from(values).ok().filter(|values| values.iter().all(|&value| value >= least));
    let expected = format_args!("{COUNT} integers of {least} or more");
    Ok(valid.ok_or_else(|| node.bad_attribute(name, expected, format_args!("{values:?}")))?.map(Dim::from))
}

/// Takes off the borders, or with `scale` keeps that much from the top left border on.
fn crop(node: &Node) -> Outcome {
    let ([batch, channels, height, width], [left, top, right, bottom]) = (node.dims(0)?, integers(node, "border", 0)?);
    if node.ints("scale").is_none_or(<[_]>::is_empty) {
        return node.set_shape(0, [batch, channels, height - top - bottom, width - left - right]);
    }
    let [rows, columns] = integers(node, "scale", 0)?;
    node.set_shape(0, [batch, channels, rows, columns])?;
    node.require(height.at_least(top + rows) & width.at_least(left + columns), "an image that contains the crop")
}

/// The kernel drops any axes past the fourth.
fn scale_channels(node: &Node) -> Outcome {
    node.set_rank(0, 4)?;
    let shape = node.shape_of_min_rank(0, 4)?;
    node.set_shape(0, &shape[..4])?;
    match node.floats("bias") {
        Some(bias @ [_, ..]) => {
            node.require_equal(shape[1], bias.len() as i64, "numbers of channels and biases").map(drop)
        }
        _ => Ok(()),
    }
}

/// The number of detections in each image, and their boxes, scores and classes, padded to a fixed number.
fn detections(node: &Node) -> Outcome {
    let (batch, most) = (node.shape_of_min_rank(0, 1)?[0], node.positive("max_output_boxes")?);
    node.set_shape(0, shape![batch, 1])?;
    node.set_shape(1, shape![batch, most, 4])?;
    (2..4).try_for_each(|output| node.set_shape(output, shape![batch, most]))
}

fn pyramid_patches(node: &Node) -> Outcome {
    let ([batch, boxes, _], [_, channels, _, _], size) = (node.dims(0)?, node.dims(1)?, node.positive("pooled_size")?);
    node.set_shape(0, shape![batch, boxes, channels, size, size])
}

fn sample(node: &Node) -> Outcome {
    node.set_elem(0, node.elem(0));
    grid_sample(node, ChannelsFirst)
}

fn crop_and_resize(node: &Node) -> Outcome {
    let ([_, channels, _, _], [regions, _], size) = (node.dims(0)?, node.dims(1)?, node.sizes_of_length(3, 2)?);
    node.set_shape(0, [regions, channels, size[0], size[1]])?;
    node.require_shape(1, shape![regions, 4])?;
    node.require_shape(2, [regions])
}

/// The channels are padded to whole blocks, of 8 or of 16. Where that matters, the next weights tell which.
fn into_blocks(node: &Node) -> Outcome {
    let mut image = stated_layout(node).read(node, 0, None)?;
    let [narrow, wide] = [8, 16].map(|block| image.channels.ceil_div(block) * block);
    image.channels = if node.decide(narrow.equals(wide)) == Some(true) { wide } else { narrow + node.unknown() };
    node.set_shape(0, ChannelsFirst.shape(image))
}

/// Only the first `channels` are not padding.
fn out_of_blocks(node: &Node) -> Outcome {
    let (image, channels) = (ChannelsFirst.read(node, 0, None)?, node.positive("channels")?);
    let stored = image.channels;
    node.set_shape(0, stated_layout(node).shape(Image { channels: channels.into(), ..image }))?;
    node.require(stored.at_least(channels), format_args!("at least {channels} channels, and has {stored}"))
}

fn upsample(node: &Node) -> Outcome {
    let ([batch, channels, height, width], [_, _, down, across]) = (node.dims(0)?, integers(node, "scales", 1)?);
    node.set_shape(0, [batch, channels, height * down, width * across])
}

/// The parameters and the statistics have one entry for each channel.
fn normalize_channels(node: &Node) -> Outcome {
    same_shape(node)?;
    if node.try_int("spatial").is_some_and(|spatial| spatial != 1) {
        return Ok(());
    }
    let (_, channels) = rows_and_width(node, 0)?;
    (1..node.output_count()).try_for_each(|output| node.set_shape(output, [channels]))?;
    (1..node.input_count()).try_for_each(|input| node.require_shape(input, [channels]))
}
