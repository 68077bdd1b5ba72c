//! Convolutions.

use super::{Image, Layout, Padding, Window, Windows, each_axis, per_axis, windows};
use crate::prelude::*;
use crate::quantization::require_per_tensor;
use crate::{Entry, ONNX};

pub(crate) const RULES: &[Entry] = &[
    (ONNX, &["Conv"], |node| Convolution::PLAIN.forward(node)),
    (ONNX, &["ConvInteger"], integer_conv),
    (ONNX, &["QLinearConv"], |node| Convolution::QUANTIZED.quantized(node)),
    (ONNX, &["ConvTranspose"], |node| Convolution::PLAIN.transposed(node, None)),
    (ONNX, &["DeformConv"], deform_conv),
    (ONNX, &["CausalConvWithState"], causal_conv),
    (ONNX, &["Col2Im"], col_to_im),
];

/// Where a convolution of input 0 has its other operands, and how they are laid out.
#[derive(Clone, Copy)]
pub(crate) struct Convolution {
    pub weights: usize,
    pub bias: Option<usize>,
    pub layout: Layout,
    pub weight_layout: Layout,
}

impl Convolution {
    pub const PLAIN: Self =
        Self { weights: 1, bias: Some(2), layout: Layout::ChannelsFirst, weight_layout: Layout::ChannelsFirst };
    pub const QUANTIZED: Self = Self { weights: 3, bias: Some(8), ..Self::PLAIN };

    /// The input, the weights and the windows. Either operand's rank, or `kernel_shape`, gives the other's.
    pub fn operands<'a>(self, node: &Node<'a>) -> Outcome<(Image<'a>, Image<'a>, Windows<'a>)> {
        let ranked = node.rank(self.weights).or(node.rank(0)).map(|rank| rank.saturating_sub(2));
        let axes = ranked.or_else(|| node.ints("kernel_shape").map(<[_]>::len));
        let mut weights = self.weight_layout.read(node, self.weights, axes)?;
        let axes = weights.spatial.rank();
        for (size, &stated) in weights.spatial.iter_mut().zip(per_axis(node, "kernel_shape", axes, 1)?.unwrap_or(&[])) {
            *size = node.require_equal(*size, stated, "kernel sizes in its weights and in kernel_shape")?;
        }
        weights.spatial.iter().try_for_each(|size| node.require(size.at_least(1), "a kernel that is not empty"))?;
        let windows = windows(node, &weights.spatial, i64::MIN)?;
        // The kernels crop by a negative pad.
        if let Err(negative) = per_axis(node, "pads", 2 * axes, 0) {
            node.refuse_if_seen(&[0, self.weights], "negative pads", || negative)?;
        }
        if windows[0].padding != Padding::Explicit && node.has_attribute("pads") {
            return Err(node.fail(Code::BadAttribute, "needs auto_pad or pads, but not both"));
        }
        Ok((self.layout.read(node, 0, Some(axes))?, weights, windows))
    }

    /// Weights of `[filters, channels/group, kernel...]` give one channel for each filter.
    pub fn forward(self, node: &Node) -> Outcome {
        let (input, weights, windows) = self.operands(node)?;
        let spatial = each_axis(&windows, &input.spatial, |window, size| window.places(node, size))?;
        self.filter(node, &input, &weights, spatial)
    }

    /// The weights have one scale and zero point, or one for each filter. The input and the result have one.
    pub fn quantized(self, node: &Node) -> Outcome {
        self.forward(node)?;
        require_per_tensor(node, &[1, 2, 6, 7])?;
        let filters = node.shape(self.weights)?[0];
        (4..6).try_for_each(|input| node.require_broadcasts_to(input, &[filters]))
    }

    fn filter<'a>(self, node: &Node<'a>, input: &Image<'a>, weights: &Image<'a>, spatial: Shape<'a>) -> Outcome {
        let (filters, group) = (weights.batch, node.positive("group")?);
        node.set_shape(0, self.layout.shape(Image { batch: input.batch, channels: filters, spatial }))?;
        node.require_equal(input.channels, weights.channels * group, "channels in its input and its weights")?;
        node.require(filters.divisible_by(group), format_args!("its {filters} filters to form {group} equal groups"))?;
        self.require_bias(node, filters)
    }

    /// Weights of `[channels, filters/group, kernel...]` spread each entry over a window. `pads` replaces the attribute.
    pub fn transposed<'a>(self, node: &Node<'a>, pads: Option<&[Dim<'a>]>) -> Outcome {
        let (input, weights, mut windows) = self.operands(node)?;
        let (axes, group) = (windows.len(), node.positive("group")?);
        if let Some((heads, tails)) = pads.and_then(|pads| pads.split_at_checked(axes)) {
            for ((window, &head), &tail) in windows.iter_mut().zip(heads).zip(tails) {
                (window.head, window.tail) = (head, tail);
            }
        }
        let extra = per_axis(node, "output_padding", axes, 0)?;
        // onnxruntime also takes a shape that starts with the batch and the channels, and ignores those.
        let stated = match node.ints("output_shape") {
            Some([_, _, spatial @ ..]) if spatial.len() == axes => {
                node.allow_unseen(&[0, self.weights], "an output_shape with the batch and the channels");
                Some(spatial)
            }
            _ => per_axis(node, "output_shape", axes, 0)?,
        };
        if (0..axes).any(|axis| {
            is_misinferred(
                windows[axis],
                input.spatial[axis],
                stated.map(|it| it[axis]),
                extra.map_or(0, |it| it[axis]),
            )
        }) {
            node.keep_misread(&[0, self.weights], "a result that onnx's inference sizes otherwise");
        }
        let size = |axis: usize| match stated {
            Some(stated) => stated_size(node, windows[axis], input.spatial[axis], stated[axis]),
            None => spread_size(node, windows[axis], input.spatial[axis], extra.map_or(0, |extra| extra[axis])),
        };
        let (spatial, channels) = ((0..axes).map(size).collect::<Outcome<Shape>>()?, weights.channels * group);
        node.set_shape(0, self.layout.shape(Image { batch: input.batch, channels, spatial }))?;
        let fed = node.require_equal(input.channels, weights.batch, "channels in its input and its weights")?;
        node.require(fed.divisible_by(group), format_args!("its {fed} channels to form {group} equal groups"))?;
        self.require_bias(node, channels)
    }

    fn require_bias<'a>(self, node: &Node<'a>, channels: Dim<'a>) -> Outcome {
        self.bias.map_or(Ok(()), |bias| node.require_shape(bias, [channels]))
    }
}

/// onnx's inference drops an axis that `output_shape` shrinks, and adds `output_padding` on top of SAME padding.
fn is_misinferred<'a>(window: Window<'a>, size: Dim<'a>, stated: Option<i64>, extra: i64) -> bool {
    size.constant().is_some_and(|size| match stated {
        Some(stated) => stated < size,
        None => window.padding == Padding::Same && extra > 0 && (window.span + extra).above(window.stride).holds(),
    })
}

fn stated_size<'a>(node: &Node<'a>, window: Window<'a>, size: Dim<'a>, stated: i64) -> Outcome<Dim<'a>> {
    node.require_entries(&[size], "an image that is not empty")?;
    let what = format_args!("an input large enough for the {stated} in output_shape");
    node.require_in_kernel(window.reach(size + 1).above(stated), what)?;
    Ok(stated.into())
}

fn spread_size<'a>(node: &Node<'a>, window: Window<'a>, size: Dim<'a>, extra: i64) -> Outcome<Dim<'a>> {
    if window.padding == Padding::Same {
        node.require_entries(&[size], "an image that is not empty")?;
        let shortfall = (window.span + extra - window.stride).min(0);
        if shortfall.below(0).holds() {
            node.warn_of_difference(
                "has SAME padding and a kernel below its stride: the standard gives a larger result",
            );
        }
        return Ok(size * window.stride + shortfall);
    }
    let spread = window.reach(size) + extra - window.head - window.tail;
    node.require_in_kernel(spread.at_least(1), "a result that its pads leave something of")?;
    Ok(spread)
}

fn integer_conv(node: &Node) -> Outcome {
    Convolution { bias: None, ..Convolution::PLAIN }.forward(node)?;
    require_per_tensor(node, &[2])?;
    node.require_broadcasts_to(3, &[node.shape(1)?[0]])
}

/// A convolution with an offset on each axis, and a weight, for each kernel entry at each place.
fn deform_conv(node: &Node) -> Outcome {
    let convolution = Convolution { bias: Some(3), ..Convolution::PLAIN };
    let (input, weights, windows) = convolution.operands(node)?;
    per_axis(node, "pads", 2 * windows.len(), 0)?;
    node.require_entries(&[input.channels, weights.batch], "a channel and a filter")?;
    let places = each_axis(&windows, &input.spatial, |window, size| window.places_toward_zero(node, size))?;
    convolution.filter(node, &input, &weights, places.clone())?;
    let groups = node.positive("offset_group")?;
    node.require(input.channels.divisible_by(groups), format_args!("channels that form {groups} equal offset groups"))?;
    let entries = weights.spatial.iter().copied().product::<Dim>() * groups;
    for (operand, channels) in [(2, entries * windows.len() as i64), (4, entries)] {
        let image = Image { batch: input.batch, channels, spatial: places.clone() };
        node.require_shape(operand, Layout::ChannelsFirst.shape(image))?;
    }
    Ok(())
}

/// A depthwise convolution along one axis, whose state is the samples that the next call still needs.
fn causal_conv(node: &Node) -> Outcome {
    let ([batch, channels, length], [filters, _, kernel]) = (node.dims(0)?, node.dims(1)?);
    node.set_shape(0, [batch, channels, length])?;
    node.choice("activation", &["none", "silu", "swish"])?;
    node.require(kernel.at_least(1), "a kernel that is not empty")?;
    let dilation = if node.has_attribute("dilation") { node.positive("dilation")? } else { 1 };
    let state = [batch, channels, (kernel - 1) * dilation];
    node.set_shape(1, state)?;
    // onnxruntime runs this as a Conv, which takes several filters for each channel too.
    if !node.assume(filters.equals(channels), "one filter for each channel") {
        node.leave_unchecked();
    }
    node.require_shape(1, shape![channels, 1, kernel])?;
    node.require_shape(2, [channels])?;
    node.require_shape(3, state)
}

/// Puts columns of `[batch, channels*block, places]` back into an image.
fn col_to_im(node: &Node) -> Outcome {
    let [batch, rows, columns] = node.dims(0)?;
    let axes = node.count(1).or(node.count(2)).ok_or_else(|| node.give_up(Cause::Data))?;
    let (image, block) = (node.sizes_of_length(1, axes)?, node.sizes_of_length(2, axes)?);
    let entries = block.iter().copied().product::<Dim>();
    block.iter().try_for_each(|size| node.require(size.at_least(1), "a block that is not empty"))?;
    node.require(rows.divisible_by(entries), format_args!("rows that form whole blocks of {entries}"))?;
    let places = each_axis(&windows(node, &block, 0)?, &image, |window, size| window.places(node, size));
    node.set_shape(0, Layout::ChannelsFirst.shape(Image { batch, channels: rows.floor_div(entries), spatial: image }))?;
    node.require_equal(columns, places?.iter().copied().product::<Dim>(), "numbers of columns and of blocks").map(drop)
}
