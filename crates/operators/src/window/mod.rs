//! Windows that slide over the spatial axes of an image: what convolutions and pools share.

pub(super) mod conv;
pub(super) mod pool;

use smallvec::SmallVec;

use crate::prelude::*;

/// Where a tensor keeps its channels. Its batch comes first, and its other axes are spatial.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    ChannelsFirst,
    ChannelsLast,
}

/// A shape, by the roles of its axes.
pub(super) struct Image<'a> {
    pub batch: Dim<'a>,
    pub channels: Dim<'a>,
    pub spatial: Shape<'a>,
}

impl Layout {
    /// An input with so many spatial axes or, for `None`, with at least one.
    pub fn read<'a>(self, node: &Node<'a>, input: usize, axes: Option<usize>) -> Outcome<Image<'a>> {
        let mut spatial = match axes {
            Some(axes @ 1..) => node.shape_of_rank(input, axes + 2)?,
            _ => node.shape_of_min_rank(input, 3)?,
        };
        let channels = spatial.remove(if self == Self::ChannelsFirst { 1 } else { spatial.rank() - 1 });
        Ok(Image { batch: spatial.remove(0), channels, spatial })
    }

    pub fn shape<'a>(self, Image { batch, channels, spatial: mut shape }: Image<'a>) -> Shape<'a> {
        shape.insert(if self == Self::ChannelsFirst { 0 } else { shape.rank() }, channels);
        shape.insert(0, batch);
        shape
    }
}

/// The attribute `auto_pad`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Padding {
    Explicit,
    Valid,
    Same,
}

/// A window on one spatial axis.
#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    pub kernel: Dim<'a>,
    /// The entries that the dilated kernel covers.
    pub span: Dim<'a>,
    pub stride: i64,
    pub padding: Padding,
    pub head: Dim<'a>,
    pub tail: Dim<'a>,
}

pub(super) type Windows<'a> = SmallVec<[Window<'a>; 3]>;

/// The window on each axis of a kernel, by the attributes `auto_pad`, `pads`, `strides` and `dilations`.
pub(super) fn windows<'a>(node: &Node<'a>, kernel: &[Dim<'a>], least_pad: i64) -> Outcome<Windows<'a>> {
    let padding = match node.choice("auto_pad", &["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])? {
        "NOTSET" => Padding::Explicit,
        "VALID" => Padding::Valid,
        _ => Padding::Same,
    };
    let axes = kernel.len();
    let (strides, dilations) = (per_axis(node, "strides", axes, 1)?, per_axis(node, "dilations", axes, 1)?);
    let pads = per_axis(node, "pads", 2 * axes, least_pad)?.filter(|_| padding == Padding::Explicit);
    let window = |(axis, &kernel): (usize, &Dim<'a>)| Window {
        kernel,
        span: (kernel - 1) * dilations.map_or(1, |dilations| dilations[axis]) + 1,
        stride: strides.map_or(1, |strides| strides[axis]),
        padding,
        head: pads.map_or(0, |pads| pads[axis]).into(),
        tail: pads.map_or(0, |pads| pads[axes + axis]).into(),
    };
    let windows: Windows = kernel.iter().enumerate().map(window).collect();
    if windows.iter().any(|window| window.span.has_overflowed()) {
        return Err(node.fail(Code::Overflow, "has a dilated kernel whose size overflows 64 bits"));
    }
    Ok(windows)
}

/// An attribute that has `count` entries of `least` or more, unless it is missing or empty.
pub(super) fn per_axis<'a>(node: &Node<'a>, name: &str, count: usize, least: i64) -> Outcome<Option<&'a [i64]>> {
    match node.ints(name) {
        None | Some([]) => Ok(None),
        Some(values) if values.len() != count => {
            Err(node.bad_attribute(name, format_args!("of length {count}"), format_args!("{values:?}")))
        }
        Some(values) if values.iter().any(|&value| value < least) => {
            Err(node.bad_attribute(name, format_args!("{least} or more throughout"), format_args!("{values:?}")))
        }
        values => Ok(values),
    }
}

/// Applies a function to each window and the size of its axis.
pub(super) fn each_axis<'a>(
    windows: &[Window<'a>],
    sizes: &[Dim<'a>],
    function: impl Fn(Window<'a>, Dim<'a>) -> Outcome<Dim<'a>>,
) -> Outcome<Shape<'a>> {
    windows.iter().zip(sizes).map(|(&window, &size)| function(window, size)).collect()
}

impl<'a> Window<'a> {
    /// How far the window can move along the padded axis. It is negative where the window does not fit.
    fn room(self, size: Dim<'a>) -> Dim<'a> {
        size + (self.head + self.tail - self.span)
    }

    /// The number of places for a window that has to fit, as a convolution's has.
    pub fn places(self, node: &Node<'a>, size: Dim<'a>) -> Outcome<Dim<'a>> {
        if self.padding == Padding::Same {
            node.require_entries(&[size], "an image that is not empty, to pad it by SAME")?;
            return Ok(size.ceil_div(self.stride));
        }
        let (room, span) = (self.room(size), self.span);
        node.require(room.at_least(0), format_args!("its window of {span} to fit the padded input"))
            .map_err(|stop| stop.about_sizes([size, span]))?;
        Ok(room.floor_div(self.stride) + 1)
    }

    /// A window that does not fit is no error. onnxruntime then rounds toward zero, which has no short formula.
    fn places_toward_zero(self, node: &Node<'a>, size: Dim<'a>) -> Outcome<Dim<'a>> {
        let (room, Window { span, stride, .. }) = (self.room(size), self);
        self.require_near_fit(node, size)?;
        let standard = room.floor_div(stride) + 1;
        if stride == 1 || node.assume(room.at_least(0), format_args!("that its window of {span} fits the padded input"))
        {
            return Ok(standard);
        }
        let places = room.trunc_div(stride) + 1;
        if places.above(standard).holds() {
            node.warn_of_difference("has a window larger than its padded input: the standard gives one entry less");
        }
        Ok(places)
    }

    /// Any further, and the number of places would be negative.
    fn require_near_fit(self, node: &Node<'a>, size: Dim<'a>) -> Outcome {
        let what = format_args!("a padded input that is not far smaller than its window of {}", self.span);
        node.require(self.room(size).above(Dim::from(self.stride) * -2), what)
    }

    /// The entries that so many places of the window cover, before padding is cut off.
    fn reach(self, places: Dim<'a>) -> Dim<'a> {
        (places - 1) * self.stride + self.span
    }
}
