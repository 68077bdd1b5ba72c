//! Matrix products.

use super::quantization::{require_per_column, require_per_tensor};
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["MatMul"], |node| matmul(node, 1)),
    (ONNX, &["MatMulInteger"], |node| quantized(node, 1, &[2], &[3])),
    (ONNX, &["QLinearMatMul"], |node| quantized(node, 3, &[1, 2, 6, 7], &[4, 5])),
    (ONNX, &["Gemm"], gemm),
    (ONNX, &["GroupedMatMul"], grouped_matmul),
    (ONNX, &["Det"], determinant),
];

/// numpy's `matmul` on shapes of rank 1 or more: leading axes broadcast, and a vector operand loses its axis.
pub(super) fn product<'a>(node: &Node<'a>, a: &[Dim<'a>], b: &[Dim<'a>]) -> Outcome<Shape<'a>> {
    let ((a_batch, a), (b_batch, b)) = (a.split_at(a.len().saturating_sub(2)), b.split_at(b.len().saturating_sub(2)));
    let (rows, columns) = (&a[..a.len() - 1], &b[1..]);
    node.require_equal(a[a.len() - 1], b[0], "inner sizes")?;
    let mut shape = node.broadcast(a_batch, b_batch)?;
    shape.extend(rows.iter().chain(columns).copied());
    Ok(shape)
}

/// The product of the first input and another.
pub(super) fn matmul(node: &Node, other: usize) -> Outcome {
    node.set_shape(0, product(node, &node.shape_of_min_rank(0, 1)?, &node.shape_of_min_rank(other, 1)?)?)
}

/// A product whose scales and zero points are for a whole tensor, but for those of the second factor.
fn quantized(node: &Node, other: usize, per_tensor: &[usize], per_column: &[usize]) -> Outcome {
    matmul(node, other)?;
    require_per_tensor(node, per_tensor)?;
    require_per_column(node, other, per_column)
}

/// `A B + C`, where either factor may be transposed and `C` broadcasts to the product.
pub(super) fn gemm(node: &Node) -> Outcome {
    let shape = gemm_product(node, 0, 1)?;
    node.set_shape(0, &shape)?;
    node.require_broadcasts_to(2, &shape)
}

/// The product of the matrices in two inputs, under `transA` and `transB`.
pub(super) fn gemm_product<'a>(node: &Node<'a>, a: usize, b: usize) -> Outcome<Shape<'a>> {
    let mut left = match node.rank(a) {
        _ if node.opset() >= 29 => node.shape_of_min_rank(a, 1)?,
        // onnxruntime takes a vector for one row, transposed or not.
        Some(1) => {
            node.allow_unseen(&[a], "a vector in place of a matrix");
            shape![1, node.shape(a)?[0]]
        }
        None if node.may_have_rank(a, 1) => shape![Dim::UNKNOWN, Dim::UNKNOWN],
        _ => node.shape_of_rank(a, 2)?,
    };
    let mut right = node.shape_of_rank(b, 2)?;
    if node.on_unless_zero("transA") && node.rank(a) != Some(1) {
        let last = left.rank() - 1;
        left.swap(last - 1, last);
    }
    if node.on_unless_zero("transB") {
        right.reverse();
    }
    product(node, &left, &right)
}

/// Multiplies each row by each of the matrices that its indices select.
fn grouped_matmul(node: &Node) -> Outcome {
    let ([rows, inner], [groups, first, second], [_, selections]) = (node.dims(0)?, node.dims(1)?, node.dims(2)?);
    let (weight_inner, columns) = if node.flag("transB") { (second, first) } else { (first, second) };
    node.set_shape(0, [rows, selections, columns])?;
    node.require_equal(inner, weight_inner, "inner sizes")?;
    node.require_shape(2, [rows, selections])?;
    node.require_shape(3, [groups, columns])
}

/// The last two axes hold square matrices.
fn determinant(node: &Node) -> Outcome {
    let shape = node.shape_of_min_rank(0, 2)?;
    let (batch, matrix) = shape.split_at(shape.rank() - 2);
    node.set_shape(0, batch)?;
    node.require_equal(matrix[0], matrix[1], "numbers of rows and columns").map(drop)
}
