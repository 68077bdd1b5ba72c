//! Operators whose result has the shape of their input, or of their inputs broadcast together.

use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["Identity"], identity),
    (
        ONNX,
        &["Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cos", "Cosh", "Sin", "Sinh", "Tan", "Tanh"],
        same_shape,
    ),
    (ONNX, &["Erf", "Exp", "Expm1", "Log", "Log1p", "Reciprocal", "Round", "IsInf", "IsNaN", "BitwiseNot"], same_shape),
    (ONNX, &["Celu", "Elu", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Mish", "Selu", "Shrink"], same_shape),
    (ONNX, &["Sigmoid", "Softplus", "Softsign", "Swish", "ThresholdedRelu"], same_shape),
    (ONNX, &["BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Mean"], broadcasting),
    (ONNX, &["Softmax", "LogSoftmax", "Hardmax"], softmax),
    (ONNX, &["CumSum", "CumProd", "LogCumSumExp"], cumulative),
    (ONNX, &["Dropout"], dropout),
    (ONNX, &["PRelu"], prelu),
    (ONNX, &["Trilu"], triangle),
];

pub(super) fn identity(node: &Node) -> Outcome {
    node.pass_through(0, 0);
    Ok(())
}

pub(super) fn same_shape(node: &Node) -> Outcome {
    node.set_shape_like(0, 0);
    Ok(())
}

/// All inputs broadcast together.
pub(super) fn broadcasting(node: &Node) -> Outcome {
    if node.opset() < 8 && matches!(node.operator(), "Sum" | "Mean" | "Min" | "Max") {
        return all_alike(node);
    }
    let is_covered = |input| node.input(input).has_shape_of(node.input(0)) || node.rank(input) == Some(0);
    // Before opset 7, the second operand was fitted to the first.
    if (1..node.input_count()).all(is_covered) || node.opset() < 7 && node.flag("broadcast") {
        return same_shape(node);
    }
    let mut shape = Shape::new();
    for operand in (0..node.input_count()).filter_map(|input| node.try_shape(input)) {
        shape = node.broadcast(&shape, &operand)?;
    }
    if (0..node.input_count()).all(|input| node.rank(input).is_some()) { node.set_shape(0, shape) } else { Ok(()) }
}

/// The operators with any number of inputs did not broadcast before opset 8.
fn all_alike(node: &Node) -> Outcome {
    let Some(shape) = (0..node.input_count()).find_map(|input| node.try_shape(input)) else { return Ok(()) };
    node.set_shape(0, &shape)?;
    (0..node.input_count()).try_for_each(|input| node.require_shape(input, &shape))
}

pub(super) fn softmax(node: &Node) -> Outcome {
    same_shape(node)?;
    node.rank(0).map_or(Ok(()), |rank| node.axis_attribute("axis", rank).map(drop))
}

fn cumulative(node: &Node) -> Outcome {
    same_shape(node)?;
    node.strict_flag("exclusive")?;
    node.strict_flag("reverse")?;
    let axis = if node.has_input(1) { node.scalar(1)?.constant() } else { node.try_int("axis") };
    axis.zip(node.rank(0)).map_or(Ok(()), |(axis, rank)| node.axis(axis, rank).map(drop))
}

fn dropout(node: &Node) -> Outcome {
    node.set_shape_like(0, 0);
    node.set_shape_like(1, 0);
    for input in (1..3).filter(|&input| matches!(node.rank(input), Some(1..))) {
        node.allow_unseen(&[input], "a tensor with an axis in place of a scalar");
    }
    (1..3).try_for_each(|input| node.require_one_element(input))
}

/// The standard broadcasts only the slope, and onnxruntime both.
fn prelu(node: &Node) -> Outcome {
    if node.opset() < 7 {
        return same_shape(node);
    }
    broadcasting(node)?;
    let (Some(input), Some(slope)) = (node.try_shape(0), node.try_shape(1)) else { return Ok(()) };
    let stretching = || input.iter().rev().zip(slope.iter().rev()).filter(|(size, slope)| size.is(1) && !slope.is(1));
    if slope.rank() > input.rank() || stretching().any(|(_, slope)| slope.constant().is_some()) {
        node.warn_of_difference(format_args!(
            "broadcasts its input {input} to the slope {slope}, as onnxruntime does; the standard keeps its shape"
        ));
    }
    if slope.rank() > input.rank() || stretching().next().is_some() {
        node.keep_misread(&[0, 1], "a slope that may be larger than its input");
    }
    Ok(())
}

pub(super) fn triangle(node: &Node) -> Outcome {
    same_shape(node)?;
    node.require_one_element(1)?;
    match node.rank(0) {
        Some(rank @ ..2) => {
            Err(node.fail(Code::RankMismatch, format_args!("needs a matrix, but its input has rank {rank}")))
        }
        _ => Ok(()),
    }
}
