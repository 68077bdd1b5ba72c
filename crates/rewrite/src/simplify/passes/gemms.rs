//! Making a Gemm of a MatMul of two matrices, with the Add after it and the Transposes before it. A Gemm between two
//! Reshapes goes the other way, since a MatMul needs none.

use shapecheck_onnx::ElemType;
use shapecheck_onnx::edit::AttributeValue;

use crate::simplify::idioms::wrapped_gemm;
use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::Node;

/// The first opset in which a Gemm need not have a bias.
const BIAS_IS_OPTIONAL: i64 = 11;

pub(super) fn make(proposals: &mut Proposals) {
    proposals.at_each(&["Gemm"], unwrapped);
    proposals.at_each(&["Gemm", "MatMul"], gemm);
}

fn unwrapped(gemm: Node) -> Option<Patch> {
    let (view, [_, after], mut patch) = (gemm.view, wrapped_gemm(gemm)?, Patch::at(gemm));
    let before = gemm.input(0)?.private_maker(&["Reshape"])?;
    let (input, weights, output) = (before.input(0)?, gemm.input(1)?, after.output()?);
    let ((&depth, batch), (&width, result_batch)) = (input.shape()?.split_last()?, output.shape()?.split_last()?);
    let is_layer =
        view.are_same(weights.shape()?, &[depth, width]) && view.are_same(batch, result_batch) && batch.len() > 1;
    let is_unscaled = ["alpha", "beta"].iter().all(|factor| gemm.float(factor).unwrap_or(1.0) == 1.0);
    let is_open = view.idioms().is_only_a_wrapper(after.id) && !view.scene.is_hidden(after.id);
    (is_layer && is_unscaled && is_open && gemm.input(2).is_none_or(|bias| bias.rank() == Some(1))).then_some(())?;
    let product = patch.add("MatMul", [input.into(), weights.into()]);
    let result = gemm.input(2).into_iter().fold(product, |product, bias| patch.add("Add", [product, bias.into()]));
    patch.finish(output, result, [before, gemm])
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
