//! General operators on tensors, many of them forerunners of standard ones.

use super::{MICROSOFT, rows_and_width, shape_of_either_rank, with_width};
use crate::elementwise::same_shape;
use crate::prelude::*;
use crate::{Entry, ONNX, concat, generate, layout, reduce, slice};

pub(crate) const RULES: &[Entry] = &[
    (ONNX, &["DynamicSlice"], slice::slice),
    (MICROSOFT, &["Pad"], layout::pad),
    (MICROSOFT, &["Range"], generate::range),
    (MICROSOFT, &["ExpandDims"], expand_dims),
    (MICROSOFT, &["UnfoldTensor"], unfold),
    (MICROSOFT, &["QLinearConcat"], quantized_concat),
    (MICROSOFT, &["QLinearReduceMean"], reduce_stated),
    (MICROSOFT, &["ReduceSumInteger"], sum_integers),
    (MICROSOFT, &["IsAllFinite"], |node| node.set_shape(0, [])),
    (MICROSOFT, &["Unique"], unique),
    (MICROSOFT, &["Inverse"], inverse),
    (MICROSOFT, &["DynamicTimeWarping"], time_warping),
    (MICROSOFT, &["Rfft"], real_fourier),
    (MICROSOFT, &["Irfft"], inverse_real_fourier),
];

fn expand_dims(node: &Node) -> Outcome {
    let mut shape = node.shape(0)?;
    let Some(axis) = node.constant(node.scalar(1)?) else { return node.set_rank(0, shape.rank() + 1) };
    shape.insert(node.axis(axis, shape.rank() + 1)?, 1);
    node.set_shape(0, shape)
}

/// An axis becomes the positions of a window, whose contents are a new last axis.
fn unfold(node: &Node) -> Outcome {
    let (mut shape, size, step) = (node.shape(0)?, node.positive("size")?, node.positive("step")?);
    let axis = node.axis_attribute("dim", shape.rank())?;
    node.require(shape[axis].at_least(size), format_args!("its window of {size} to fit axis {axis}"))?;
    shape[axis] = (shape[axis] - size).floor_div(step) + 1;
    node.set_shape(0, with_width(&shape, size))
}

/// After the result's scale and zero point, each operand is followed by its own.
fn quantized_concat(node: &Node) -> Outcome {
    let operands = (2..node.input_count()).step_by(3);
    let rank = operands.clone().find_map(|input| node.rank(input)).ok_or(Stop::UNKNOWN)?;
    let (mut shape, axis) = (node.shape_of_rank(2, rank)?, node.axis_attribute("axis", rank)?);
    for input in operands.skip(1) {
        concat::append(node, &mut shape, &node.shape_of_rank(input, rank)?, axis)?;
    }
    node.set_shape(0, shape)
}

fn reduce_stated(node: &Node) -> Outcome {
    let shape = node.shape(0)?;
    let axes = match node.ints("axes").unwrap_or_default() {
        [] => (0..shape.rank()).collect(),
        axes => node.distinct_axes(axes, shape.rank())?,
    };
    node.set_shape(0, reduce::reduced(node, &shape, &axes))
}

fn sum_integers(node: &Node) -> Outcome {
    node.set_elem(0, node.elem(0).map(|elem| if elem == ElemType::Uint8 { ElemType::Uint32 } else { ElemType::Int32 }));
    reduce_stated(node)
}

fn unique(node: &Node) -> Outcome {
    let [length] = node.dims(0)?;
    let distinct = node.data_dependent(length);
    [distinct, length, distinct].into_iter().enumerate().try_for_each(|(output, size)| node.set_shape(output, [size]))
}

/// The two coordinates of each step on the cheapest path through a matrix.
fn time_warping(node: &Node) -> Outcome {
    let longest = match node.rank(0) {
        Some(rank) => shape_of_either_rank(node, 0, [2, 3])?[rank - 2..].iter().copied().sum(),
        None => Dim::UNKNOWN,
    };
    node.set_shape(0, shape![2, node.data_dependent(longest)])
}

/// The spectrum, or by default half of it, as pairs of a real and an imaginary part.
fn real_fourier(node: &Node) -> Outcome {
    let (rows, length) = rows_and_width(node, 0)?;
    let frequencies = if node.on_unless_zero("onesided") { length.floor_div(2) + 1 } else { length };
    node.set_shape(0, with_width(&with_width(&rows, frequencies), 2))
}

/// The kernel does not check that the matrices are square, and the inference does.
fn inverse(node: &Node) -> Outcome {
    same_shape(node)?;
    let shape = node.shape_of_min_rank(0, 2)?;
    if node.decide(shape[shape.rank() - 2].equals(shape[shape.rank() - 1])) == Some(false) {
        node.keep_unseen(&[0], "matrices that are not square");
    }
    Ok(())
}

/// From `m` frequencies of one side, the schema gives `2*m - 2` samples and some CUDA kernels `2*m - 1`.
fn inverse_real_fourier(node: &Node) -> Outcome {
    let shape = node.shape_of_min_rank(0, 2)?;
    let (rows, spectrum) = shape.split_at(shape.rank() - 2);
    node.set_shape(0, with_width(rows, if node.on_unless_zero("onesided") { Dim::UNKNOWN } else { spectrum[0] }))?;
    node.require(spectrum[1].equals(2), "a real and an imaginary part on its last axis")
}
