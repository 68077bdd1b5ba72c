//! Quantised, blocked and channels-last pools.

use super::{BLOCKED, CHANNELS_LAST, MICROSOFT, stated_layout};
use crate::Entry;
use crate::prelude::*;
use crate::quantization::require_per_tensor;
use crate::window::Layout::{self, ChannelsFirst, ChannelsLast};
use crate::window::pool::{global_pool, max_unpool, pool, require_full_or_no_batch};

pub(crate) const RULES: &[Entry] = &[
    (MICROSOFT, &["QLinearAveragePool"], quantized_pool),
    (MICROSOFT, &["QLinearGlobalAveragePool"], quantized_global_pool),
    (MICROSOFT, &["MaxpoolWithMask"], masked_pool),
    (MICROSOFT, &["NhwcMaxPool"], |node| dilated_pool(node, ChannelsLast)),
    (BLOCKED, &["MaxPool", "AveragePool"], |node| dilated_pool(node, ChannelsFirst)),
    (BLOCKED, &["GlobalMaxPool", "GlobalAveragePool"], |node| global_pool(node, ChannelsFirst)),
    (CHANNELS_LAST, &["MaxPool", "AveragePool", "LpPool"], |node| dilated_pool(node, ChannelsLast)),
    (CHANNELS_LAST, &["QLinearAveragePool"], |node| pool(node, ChannelsLast)),
    (CHANNELS_LAST, &["GlobalMaxPool", "GlobalAveragePool", "GlobalLpPool"], |node| global_pool(node, ChannelsLast)),
    (CHANNELS_LAST, &["MaxUnpool"], unpool),
];

/// The mask has the image's sizes. It repeats over the batch and the channels, so any number of those will do.
fn masked_pool(node: &Node) -> Outcome {
    pool(node, ChannelsFirst)?;
    let image = node.shape(0)?;
    let mask = node.shape_of_rank(1, image.len())?;
    let mut spatial = image.iter().zip(&mask).skip(2);
    spatial.try_for_each(|(&own, &masks)| node.require_equal(own, masks, "sizes of the image and the mask").map(drop))
}

fn quantized_pool(node: &Node) -> Outcome {
    pool(node, stated_layout(node))?;
    require_per_tensor(node, &[1, 2, 3, 4])
}

/// Unlike the other pools, this one takes an input without channels, and no empty batch of empty images.
fn quantized_global_pool(node: &Node) -> Outcome {
    let layout = stated_layout(node);
    let mut image = layout.read(node, 0, None)?;
    node.require_entries(&image.spatial, "an image that is not empty")?;
    image.spatial.fill(1.into());
    node.set_shape(0, layout.shape(image))?;
    require_per_tensor(node, &[1, 2, 3, 4])
}

/// With SAME padding and a dilation, onnxruntime's kernels and its schemas give different sizes.
fn dilated_pool(node: &Node, layout: Layout) -> Outcome {
    let is_dilated = node.ints("dilations").is_some_and(|dilations| dilations.iter().any(|&dilation| dilation > 1));
    if !is_dilated || !node.string("auto_pad").is_some_and(|padding| padding.starts_with("SAME")) {
        return pool(node, layout);
    }
    let mut image = layout.read(node, 0, None)?;
    require_full_or_no_batch(node, &image)?;
    node.keep_misread(&[0], "SAME padding and a dilation");
    image.spatial.iter_mut().for_each(|size| *size = node.unknown());
    let shape = layout.shape(image);
    (0..2).try_for_each(|output| node.set_shape(output, &shape))
}

/// The schema does not say in which layout `output_shape` is.
fn unpool(node: &Node) -> Outcome {
    if !node.has_input(2) {
        return max_unpool(node, ChannelsLast);
    }
    let mut image = ChannelsLast.read(node, 0, None)?;
    image.spatial.fill(Dim::UNKNOWN);
    node.set_shape(0, ChannelsLast.shape(image))
}
