//! Making a Gemm of a MatMul of two matrices, with the Add after it and the Transposes before it.

use shapecheck_onnx::ElemType;
use shapecheck_onnx::edit::AttributeValue;

use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::simplify::view::Node;

/// The first opset in which a Gemm need not have a bias.
const BIAS_IS_OPTIONAL: i64 = 11;

pub(super) fn make(proposals: &mut Proposals) {
    proposals.at_each(&["Gemm", "MatMul"], gemm);
}

fn gemm(node: Node) -> Option<Patch> {
    let (mut product, mut patch) = (node.output()?, Patch::at(node));
    let is_float = matches!(product.elem()?, ElemType::Float | ElemType::Float16 | ElemType::Double);
    (is_float && node.inputs().take(2).all(|input| input.rank() == Some(2))).then_some(())?;

    let (mut operands, mut flips) = (Vec::new(), Vec::new());
    for (input, flag) in node.inputs().zip(["transA", "transB"]) {
        let transpose = input.private_maker(&["Transpose"]).filter(|it| it.order() == Some(vec![1, 0]));
        operands.push(transpose.map_or(Some(input), |it| it.input(0))?.into());
        flips.push((flag, transpose.is_some() != (node.int(flag).unwrap_or(0) != 0)));
        transpose.into_iter().for_each(|it| patch.absorb(it));
    }
    let sum = product.only_reader(&["Add"]).filter(|_| node.input(2).is_none());
    let (mut bias, mut beta) = (node.input(2), node.float("beta"));
    if let Some((sum, total)) = sum.zip(sum.and_then(Node::output)).filter(|(_, total)| total.has_shape_of(product)) {
        (bias, beta, product) = (sum.other_input(product), None, total);
        patch.absorb(node);
    }
    (!patch.absorbed.is_empty() && (bias.is_some() || node.view.opset >= BIAS_IS_OPTIONAL)).then_some(())?;

    let result = patch.add("Gemm", operands.into_iter().chain(bias.map(Operand::from)));
    flips.into_iter().filter(|flip| flip.1).for_each(|(flag, _)| patch.set(flag, AttributeValue::Int(1)));
    for (name, factor) in [("alpha", node.float("alpha")), ("beta", beta)] {
        patch.set(name, factor.map(|factor| AttributeValue::Float(factor as f32)));
    }
    patch.finish(product, result, [])
}
