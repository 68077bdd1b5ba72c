//! Fused, quantised and channels-last convolutions.

use super::{BLOCKED, CHANNELS_LAST, MICROSOFT, stated_layout};
use crate::Entry;
use crate::prelude::*;
use crate::window::Layout::ChannelsLast;
use crate::window::Padding;
use crate::window::conv::Convolution;

pub(crate) const RULES: &[Entry] = &[
    (MICROSOFT, &["FusedConv"], |node| with_sum(node, Convolution::PLAIN)),
    (MICROSOFT, &["NhwcFusedConv"], |node| with_sum(node, PLAIN_LAST)),
    // Its schema describes standard weights, but the optimiser that writes it moves their channels last too.
    (MICROSOFT, &["NhwcConv"], |node| Convolution { weight_layout: ChannelsLast, ..PLAIN_LAST }.forward(node)),
    (MICROSOFT, &["QLinearConv"], |node| Convolution { layout: stated_layout(node), ..QUANTIZED_LAST }.quantized(node)),
    (MICROSOFT, &["ConvTransposeWithDynamicPads"], with_fed_pads),
    (BLOCKED, &["Conv"], |node| with_sum(node, Convolution::PLAIN)),
    (CHANNELS_LAST, &["Conv"], |node| PLAIN_LAST.forward(node)),
    (CHANNELS_LAST, &["ConvTranspose"], |node| PLAIN_LAST.transposed(node, None)),
    (CHANNELS_LAST, &["QLinearConv"], |node| QUANTIZED_LAST.forward(node)),
    (CHANNELS_LAST, &["QLinearConvTranspose"], |node| QUANTIZED_LAST.transposed(node, None)),
];

const PLAIN_LAST: Convolution = Convolution { layout: ChannelsLast, ..Convolution::PLAIN };
const QUANTIZED_LAST: Convolution = Convolution { layout: ChannelsLast, ..Convolution::QUANTIZED };

/// The fourth input is added to the result, and does not broadcast.
fn with_sum(node: &Node, convolution: Convolution) -> Outcome {
    convolution.forward(node)?;
    node.output(0).shape().map_or(Ok(()), |result| node.require_shape(3, result))
}

fn with_fed_pads(node: &Node) -> Outcome {
    let convolution = Convolution { bias: Some(3), ..Convolution::PLAIN };
    if !node.has_input(2) {
        return convolution.transposed(node, None);
    }
    let (_, _, windows) = convolution.operands(node)?;
    if windows[0].padding == Padding::Same {
        node.keep_misread(&[0, 1, 2], "both pads and SAME padding");
    }
    convolution.transposed(node, Some(&node.sizes_of_length(2, 2 * windows.len())?))
}
