//! Fused and quantised matrix products.

use super::{MICROSOFT, require_count, rows_and_width, shape_of_either_rank, share, with_width};
use crate::Entry;
use crate::matrix::{gemm, gemm_product, product};
use crate::prelude::*;
use crate::quantization::{require_per_column, require_per_tensor};

pub(crate) const RULES: &[Entry] = &[
    (MICROSOFT, &["FusedMatMul", "FusedMatMulActivation", "TransposeMatMul"], fused),
    (MICROSOFT, &["FusedGemm"], gemm),
    (MICROSOFT, &["GemmFloat8"], gemm_float8),
    (MICROSOFT, &["QGemm"], quantized_gemm),
    (MICROSOFT, &["GemmFastGelu"], |node| with_bias(node, 1, 2)),
    (MICROSOFT, &["DynamicQuantizeMatMul"], |node| {
        with_bias(node, 1, 4).and_then(|()| require_per_column(node, 1, &[3]))
    }),
    (MICROSOFT, &["MatMulIntegerToFloat"], integer_to_float),
    (MICROSOFT, &["QOrderedMatMul"], ordered),
    (MICROSOFT, &["MatMulInteger16"], integer16),
    (MICROSOFT, &["MatMulNBits"], n_bits),
    (MICROSOFT, &["MatMulNBitsQLoRA", "MatMulPacked"], |node| stated(node, 0, "K", "N")),
    (MICROSOFT, &["MatMulNBitsMlp"], n_bits_mlp),
    (MICROSOFT, &["MatMulNBitsQkv"], n_bits_qkv),
    (MICROSOFT, &["MatMulBnb4"], bits_and_bytes),
    (MICROSOFT, &["MatMulFpQ4"], blob),
    (MICROSOFT, &["MatMulBlockQuantizedFp4Weight"], |node| block_scaled(node, 2, 5)),
    (MICROSOFT, &["MatMulBlockQuantizedFp8Weight"], |node| block_scaled(node, 1, 4)),
    (MICROSOFT, &["SparseToDenseMatMul"], sparse),
    (MICROSOFT, &["RouterGateUpProj"], router_and_gate),
    (MICROSOFT, &["CDist"], distances),
];

/// A factor whose first axis may move behind its batch axes, and whose last two may then swap.
fn transposed<'a>(node: &Node<'a>, mut shape: Shape<'a>, batch: &str, matrix: &str) -> Shape<'a> {
    let rank = shape.rank();
    if rank > 2 && node.flag(batch) {
        shape[..rank - 1].rotate_left(1);
    }
    if rank > 1 && node.flag(matrix) {
        shape.swap(rank - 2, rank - 1);
    }
    shape
}

fn fused(node: &Node) -> Outcome {
    let (a, b) = if node.flag("transBatchA") || node.flag("transBatchB") {
        let a = node.shape_of_min_rank(0, 3)?;
        let b = node.shape_of_rank(1, a.rank())?;
        (a, b)
    } else {
        (node.shape_of_min_rank(0, 1)?, node.shape_of_min_rank(1, 1)?)
    };
    let (a, b) = (transposed(node, a, "transBatchA", "transA"), transposed(node, b, "transBatchB", "transB"));
    node.set_shape(0, product(node, &a, &b)?)
}

fn gemm_float8(node: &Node) -> Outcome {
    node.set_elem(0, node.elem_attribute("dtype")?);
    node.set_shape(0, gemm_product(node, 0, 1)?)
}

/// The result is quantised if it has a zero point.
fn quantized_gemm(node: &Node) -> Outcome {
    node.set_elem(0, if node.has_input(8) { node.elem(8) } else { Some(ElemType::Float) });
    let shape = gemm_product(node, 0, 3)?;
    node.set_shape(0, &shape)?;
    node.require_broadcasts_to(6, &shape)?;
    require_per_tensor(node, &[1, 2, 7, 8])?;
    node.require_broadcasts_to(4, &shape[1..])?;
    node.require_shape(5, node.shape(4)?)
}

/// Scales of any other shape are multiplied into the result afterwards, so only the zero points are limited.
fn integer_to_float(node: &Node) -> Outcome {
    with_bias(node, 1, 6)?;
    require_per_tensor(node, &[4])?;
    require_per_column(node, 1, &[5])
}

/// A MatMul of the first input and another, with an optional bias for each column.
fn with_bias(node: &Node, right: usize, bias: usize) -> Outcome {
    let (a, b) = (node.shape_of_min_rank(0, 1)?, node.shape_of_min_rank(right, 1)?);
    node.set_shape(0, product(node, &a, &b)?)?;
    if let [.., _, columns] = *b { require_count(node, bias, columns) } else { Ok(()) }
}

/// Unlike in a MatMul, a batch of weights adds no axis to the result.
fn ordered(node: &Node) -> Outcome {
    let weights = shape_of_either_rank(node, 2, [2, 3])?;
    let [rows, columns] = [2, 1].map(|from_end| weights[weights.rank() - from_end]);
    project(node, 0, [rows, columns])?;
    node.require_shape(5, [columns])
}

fn integer16(node: &Node) -> Outcome {
    node.set_elem(0, ElemType::Int32);
    fused(node)
}

/// The product of the first input and a matrix of this shape.
fn project<'a>(node: &Node<'a>, output: usize, matrix: [Dim<'a>; 2]) -> Outcome {
    let (rows, width) = rows_and_width(node, 0)?;
    node.set_shape(output, with_width(&rows, matrix[1]))?;
    node.require_equal(width, matrix[0], "inner sizes").map(drop)
}

/// A product with packed weights, whose sizes two attributes state.
fn stated(node: &Node, output: usize, rows: &str, columns: &str) -> Outcome {
    project(node, output, [node.int(rows)?.into(), node.int(columns)?.into()])
}

/// Each column is stored in blocks, with a scale for each. Empty weights stand for zeros.
fn n_bits(node: &Node) -> Outcome {
    stated(node, 0, "K", "N")?;
    let (columns, block) = (Dim::from(node.int("N")?), Dim::from(node.positive("block_size")?));
    node.require_shape(5, [columns])?;
    if node.flag("weight_prepacked") || !node.shape(1)?.iter().all(|size| size.at_least(1).holds()) {
        return Ok(());
    }
    let blocks = Dim::from(node.int("K")?).ceil_div(block);
    node.require_shape(1, [columns, blocks, (block * node.positive("bits")?).ceil_div(8)])?;
    require_count(node, 2, columns * blocks)
}

fn n_bits_mlp(node: &Node) -> Outcome {
    node.set_shape_like(1, 0);
    stated(node, 0, "K", "N")
}

fn n_bits_qkv(node: &Node) -> Outcome {
    node.set_shape_like(3, 0);
    ["Nq", "Nkv", "Nkv"].into_iter().enumerate().try_for_each(|(output, columns)| stated(node, output, "K", columns))
}

fn bits_and_bytes(node: &Node) -> Outcome {
    if node.try_int("transB") == Some(0) { stated(node, 0, "N", "K") } else { stated(node, 0, "K", "N") }
}

/// The third input holds the shape of the packed matrix.
fn blob(node: &Node) -> Outcome {
    require_count(node, 2, 2.into())?;
    match *node.elements(2).unwrap_or_default() {
        [rows, columns] => project(node, 0, [rows, columns]),
        _ => project(node, 0, [Dim::UNKNOWN; 2]),
    }
}

/// The weights have a row for each column of the result, with so many values in each element.
fn block_scaled(node: &Node, packing: i64, bias: usize) -> Outcome {
    let [columns, stored] = node.dims(1)?;
    project(node, 0, [stored * packing, columns])?;
    node.require_shape(bias, [columns])
}

fn sparse(node: &Node) -> Outcome {
    node.set_rank(0, 2)?;
    let a = node.input_type(0).shape().ok_or(Stop::UNKNOWN)?.clone();
    if a.rank() != 2 {
        return Err(
            node.fail(Code::RankMismatch, format_args!("needs a matrix, but its input A has rank {}", a.rank()))
        );
    }
    let b = transposed(node, node.shape_of_rank(1, 2)?, "transBatchB", "transB");
    node.set_shape(0, product(node, &transposed(node, a, "transBatchA", "transA"), &b)?)
}

/// The first columns of the product are the router's logits, and the rest the two halves of a gated unit.
fn router_and_gate(node: &Node) -> Outcome {
    let ([rows, columns], logits) = (node.dims(1)?, node.positive("router_size")?);
    project(node, 0, [rows, logits.into()])?;
    project(node, 1, [rows, share(node, columns - logits, 2, "halves")?])
}

/// The distance of each row of one matrix to each row of another.
fn distances(node: &Node) -> Outcome {
    let ([rows, width], [columns, other]) = (node.dims(0)?, node.dims(1)?);
    node.set_shape(0, [rows, columns])?;
    node.require_entries(&[node.require_equal(width, other, "numbers of coordinates")?], "a coordinate")
}
