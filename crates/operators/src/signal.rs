//! Fourier transforms, and the windows and filters that go with them.

use super::reshape::count;
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["DFT"], dft),
    (ONNX, &["STFT"], stft),
    (ONNX, &["HannWindow", "HammingWindow", "BlackmanWindow"], taper),
    (ONNX, &["MelWeightMatrix"], mel_weight_matrix),
];

/// The frequencies of a real signal that are not mirror images.
fn one_side(length: Dim) -> Dim {
    length.floor_div(2) + 1
}

fn require_real_or_complex<'a>(node: &Node<'a>, parts: Dim<'a>) -> Outcome {
    node.require(parts.at_least(1) & parts.at_most(2), "a last axis of 1 for real values or 2 for complex ones")
}

/// The result is complex, except that the inverse of one side is real.
fn dft(node: &Node) -> Outcome {
    let (mut shape, is_one_sided) = (node.shape_of_min_rank(0, 2)?, node.on_unless_zero("onesided"));
    let (last, gives_reals) = (shape.rank() - 1, is_one_sided && node.on_unless_zero("inverse"));
    require_real_or_complex(node, shape[last])?;
    if gives_reals {
        node.require(shape[last].equals(2), "complex values for the inverse of one side")?;
    }
    if is_one_sided && !gives_reals && shape[last].is(2) {
        node.allow_unseen(&[0], "complex values for a transform of one side");
    }
    (1..3).for_each(|input| node.allow_constant_for_scalar(input, &[input], &[0]));
    let input = shape.clone();
    if node.has_input(1) {
        node.keep_name_unseen(&input);
    }
    shape[last] = if gives_reals { 1 } else { 2 }.into();
    let stated = node.has_input(1).then(|| node.scalar(1)).transpose()?;
    stated.map_or(Ok(()), |length| node.require(length.at_least(1), "a positive dft_length"))?;
    let axis = if node.has_input(2) { node.constant(node.scalar(2)?) } else { node.try_int("axis").or(Some(-2)) };
    match axis.or((last == 1).then_some(0)).map(|axis| node.axis(axis, shape.rank())).transpose()? {
        Some(axis) if axis == last => return Err(node.fail(Code::BadAxis, "needs an axis other than the last")),
        Some(axis) if gives_reals => shape[axis] = stated.unwrap_or((shape[axis] - 1) * 2),
        Some(axis) if is_one_sided => shape[axis] = one_side(stated.unwrap_or(shape[axis])),
        Some(axis) => shape[axis] = stated.unwrap_or(shape[axis]),
        None if is_one_sided || stated.is_some() => shape[..last].fill(Dim::UNKNOWN),
        None => {}
    }
    node.refuse_empty(&input, || count(&shape).equals(0), "a signal that is not empty")?;
    node.set_shape(0, shape)
}

/// One transform for each whole frame. onnxruntime also takes a real signal with no last axis.
fn stft(node: &Node) -> Outcome {
    let signal = match node.rank(0) {
        None => shape![Dim::UNKNOWN, Dim::UNKNOWN],
        Some(2) => node.shape(0)?,
        Some(_) => node.shape_of_rank(0, 3)?,
    };
    signal.get(2).map_or(Ok(()), |&parts| require_real_or_complex(node, parts))?;
    let (batch, length, step) = (signal[0], signal[1], node.scalar(1)?);
    node.allow_constant_for_scalar(3, &[1, 3], &[0]);
    let frame = match (node.has_input(2), node.has_input(3)) {
        (false, false) => length,
        (false, true) => node.scalar(3)?,
        (true, _) => {
            node.require_equal(node.dims::<1>(2)?[0], node.scalar(3)?, "lengths of its window and its frames")?
        }
    };
    node.require(step.at_least(1), "a positive frame_step")?;
    node.require(frame.at_least(1), "frames that are not empty")?;
    node.require(frame.at_most(length), format_args!("a signal of at least one frame of {frame}"))?;
    let frequencies = if node.on_unless_zero("onesided") { one_side(frame) } else { frame };
    node.set_shape(0, shape![batch, (length - frame).floor_div(step) + 1, frequencies, 2])
}

fn taper(node: &Node) -> Outcome {
    node.set_elem_by_attribute(0, "output_datatype")?;
    let size = node.scalar(0)?;
    node.allow_constant_for_scalar(0, &[0], &[]);
    if size.is(0) {
        node.allow_unseen(&[0], "a size of 0");
    }
    node.set_shape(0, [size])
}

fn mel_weight_matrix(node: &Node) -> Outcome {
    node.set_elem_by_attribute(0, "output_datatype")?;
    let length = node.scalar(1)?;
    (0..2).for_each(|input| node.allow_constant_for_scalar(input, &[0, 1], &[]));
    // onnxruntime halves a negative length toward zero.
    let is_usual = node.assume(length.at_least(0), "that its dft_length is not negative");
    node.set_shape(0, [if is_usual { one_side(length) } else { length.trunc_div(2) + 1 }, node.scalar(0)?])
}
