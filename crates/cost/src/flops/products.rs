//! Matrix products, convolutions and recurrent cells, which are counted exactly.

use std::collections::BTreeMap;

use super::Kind::{Convolution, Matrix};
use super::{Counter, Counts, each, multiply_adds, output};
use shapecheck_engine::facts::NodeRun;
use shapecheck_engine::rule::{Dim, Shape};
use shapecheck_operators::einsum;

pub(crate) fn counter(operator: &str) -> Option<Counter> {
    Some(match operator {
        "MatMul"
        | "MatMulInteger"
        | "MatMulInteger16"
        | "QLinearMatMul"
        | "MatMulBnb4"
        | "MatMulFpQ4"
        | "MatMulPacked"
        | "FusedMatMul"
        | "FusedMatMulActivation"
        | "TransposeMatMul"
        | "CDist" => |node| matrix(node, None),
        "Gemm" | "FusedGemm" | "GemmFloat8" | "GemmFastGelu" => |node| matrix(node, Some(2)),
        "GroupedMatMul" => |node| matrix(node, Some(3)),
        "DynamicQuantizeMatMul" | "MatMulBlockQuantizedFp8Weight" => |node| matrix(node, Some(4)),
        "MatMulNBits" | "QOrderedMatMul" | "MatMulBlockQuantizedFp4Weight" => |node| matrix(node, Some(5)),
        "QGemm" | "MatMulIntegerToFloat" => |node| matrix(node, Some(6)),
        "MatMulNBitsQkv" => |node| projections(node, &[0, 1, 2]),
        "MatMulNBitsMlp" => |node| projections(node, &[0, 0]),
        "RouterGateUpProj" => |node| projections(node, &[0, 1, 1]),
        "MoE" => |node| experts(node, [2, 4, 6]),
        "QMoE" => |node| experts(node, [2, 5, 8]),
        "LinearClassifier" | "LinearRegressor" => linear_model,
        "Einsum" => contraction,
        "RNN" | "GRU" | "LSTM" | "DynamicQuantizeLSTM" => recurrent,
        "Conv" | "FusedConv" | "NhwcConv" | "NhwcFusedConv" => |node| convolution(node, output(node, 0), 1, Some(2)),
        "ConvInteger" => |node| convolution(node, output(node, 0), 1, None),
        "CausalConvWithState" => |node| convolution(node, output(node, 0), 1, Some(2)),
        "DeformConv" => |node| convolution(node, output(node, 0), 1, Some(3)),
        "QLinearConv" => |node| convolution(node, output(node, 0), 3, Some(8)),
        "ConvTranspose" => |node| convolution(node, node.try_shape(0), 1, Some(2)),
        "ConvTransposeWithDynamicPads" => |node| convolution(node, node.try_shape(0), 1, Some(3)),
        "QLinearConvTranspose" => |node| convolution(node, node.try_shape(0), 3, Some(8)),
        _ => return None,
    })
}

/// An addition for each element of the result, if the node has a bias.
fn with_bias<'a>(node: &NodeRun<'a>, product: super::Count<'a>, bias: Option<usize>) -> Counts<'a> {
    let result = output(node, 0)?;
    Some([product].into_iter().chain(bias.filter(|&bias| node.has_input(bias)).map(|_| each(1, &result))).collect())
}

/// Each element of the result is a sum along the first input's inner axis.
fn matrix<'a>(node: &NodeRun<'a>, bias: Option<usize>) -> Counts<'a> {
    let left = node.try_shape(0)?;
    let inner = match *left {
        [first, _, _, ..] if node.flag("transA") && node.flag("transBatchA") => first,
        [.., rows, _] if node.flag("transA") => rows,
        _ => *left.last()?,
    };
    with_bias(node, multiply_adds(Matrix, &[&output(node, 0)?, &[inner]]), bias)
}

/// Several products of the first input, each of the shape of an output.
fn projections<'a>(node: &NodeRun<'a>, outputs: &[usize]) -> Counts<'a> {
    let inner = *node.try_shape(0)?.last()?;
    outputs.iter().map(|&result| Some(multiply_adds(Matrix, &[&output(node, result)?, &[inner]]))).collect()
}

/// Each token meets the matrices of `k` experts. Quantised ones have several weights in a byte.
fn experts<'a>(node: &NodeRun<'a>, matrices: [usize; 3]) -> Counts<'a> {
    let input = node.try_shape(0)?;
    let (tokens, chosen) = (input.split_last()?.1, Dim::from(node.try_int("k")?));
    let layers = matrices.into_iter().zip(1..).filter(|&(matrix, _)| node.has_input(matrix));
    let product = |(matrix, layer): (usize, i32)| {
        let own_bits = node.try_int(&format!("fc{layer}_expert_weight_bits")).filter(|&bits| bits > 0);
        let packing = 8i64.checked_div(own_bits.or(node.try_int("expert_weight_bits")).unwrap_or(8))?;
        Some(multiply_adds(Matrix, &[tokens, &[chosen, packing.into()], node.try_shape(matrix)?.get(1..)?]))
    };
    layers.map(product).collect()
}

fn linear_model<'a>(node: &NodeRun<'a>) -> Counts<'a> {
    let coefficients = Dim::from(node.floats("coefficients")?.len() as i64);
    Some(vec![multiply_adds(Matrix, &[node.try_shape(0)?.split_last()?.1, &[coefficients]])])
}

/// Operands are contracted from left to right. A step that sums over no label is elementwise.
fn contraction<'a>(node: &NodeRun<'a>) -> Counts<'a> {
    let (terms, result) = einsum::parse(node.string("equation")?)?;
    let labelled = |(input, term): (usize, &einsum::Term)| {
        let shape = node.try_shape(input)?;
        Some(term.axis_labels(shape.rank())?.into_iter().zip(shape.iter().copied()).collect())
    };
    let operands: Vec<BTreeMap<usize, Dim>> = terms.iter().enumerate().map(labelled).collect::<Option<_>>()?;
    let kept = result.axis_labels(output(node, 0)?.rank())?;
    let (mut so_far, mut counts) = (operands.first()?.clone(), Vec::new());
    for (position, operand) in operands.iter().enumerate().skip(usize::from(operands.len() > 1)) {
        for (&label, &size) in operand {
            so_far.entry(label).and_modify(|earlier| *earlier = earlier.broadcast(size)).or_insert(size);
        }
        let sizes: Shape = so_far.values().copied().collect();
        so_far.retain(|label, _| {
            kept.contains(label) || operands[position + 1..].iter().any(|later| later.contains_key(label))
        });
        counts.push(match (position > 0, so_far.len() < sizes.rank()) {
            (true, true) => multiply_adds(Matrix, &[&sizes]),
            (false, false) => continue,
            _ => each(1, &sizes),
        });
    }
    Some(counts)
}

/// Each step of each sequence meets all of the weights `W` and `R`, and then a few operations for each gate.
fn recurrent<'a>(node: &NodeRun<'a>) -> Counts<'a> {
    const PER_GATE: i64 = 4;
    let (input, recurrence) = (node.try_shape(0)?, node.try_shape(2)?);
    let steps = input.get(..2)?;
    let rows = recurrence.get(if node.operator() == "DynamicQuantizeLSTM" { 2 } else { 1 })?;
    Some(vec![
        multiply_adds(Matrix, &[steps, &node.try_shape(1)?]),
        multiply_adds(Matrix, &[steps, &recurrence]),
        each(PER_GATE, &[steps, &[recurrence[0], *rows]].concat()),
    ])
}

/// Each element of `places` meets the weights of one filter, those over the padding too.
fn convolution<'a>(node: &NodeRun<'a>, places: Option<Shape<'a>>, weights: usize, bias: Option<usize>) -> Counts<'a> {
    with_bias(node, multiply_adds(Convolution, &[&places?, node.try_shape(weights)?.get(1..)?]), bias)
}
