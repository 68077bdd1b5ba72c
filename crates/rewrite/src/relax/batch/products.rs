//! Lifting the products of matrices.

use shapecheck_onnx::Tensor;
use shapecheck_onnx::edit::{AttributeValue, DraftValue};
use shapecheck_onnx::tensor::Overflow;

use super::lifts::Lift;
use super::stacks::Layout;
use super::{Batcher, shape_of};
use crate::relax::writer::Made;
use crate::tracks::einsum_labels;
use crate::view::{Node, ONE, Value};

impl<'v> Batcher<'v> {
    /// A vector with a batch would be taken for a matrix, so it becomes a row or a column.
    pub(super) fn lift_product(&mut self, node: Node<'v>) -> Made<Lift> {
        let (mut lift, mut shape) = (Lift::default(), self.result_shape(node)?.to_vec());
        let ranks = node.inputs().map(|input| Ok(shape_of(input)?.len())).collect::<Made<Vec<_>>>()?;
        let rank = ranks.iter().copied().fold(2, usize::max);
        for (position, input) in self.batched_inputs(node) {
            let mut own = shape_of(input)?.to_vec();
            if ranks[position] == 1 {
                own.insert(position, ONE);
                shape.insert(if position == 0 { rank - 2 } else { shape.len() }, ONE);
            }
            let layout = Layout::lifted(&[vec![ONE; rank - own.len()], own].concat());
            lift.inputs.push((position, self.laid_out(input, &layout)?));
        }
        Ok(Lift { layout: Some(Layout::lifted(&shape)), ..lift })
    }

    /// A Gemm takes matrices only, so a MatMul does its work.
    pub(super) fn lift_gemm(&mut self, node: Node<'v>) -> Made<Lift> {
        let mut factors = Vec::new();
        for (input, flag) in node.inputs().zip(["transA", "transB"]) {
            let tensor = if factors.is_empty() { self.lifted(input, 2)? } else { self.lifted_if_batched(input, 2)? };
            let order: &[usize] =
                if tensor == input.id.into() && !self.survey.is_batched(input) { &[1, 0] } else { &[0, 2, 1] };
            let is_turned = node.int(flag).unwrap_or(0) != 0;
            factors.push(if is_turned { self.writer.transpose(tensor, order.iter().copied())? } else { tensor });
        }
        let product = self.writer.add("MatMul", &factors)?;
        let mut result = self.scaled(node, product, "alpha")?;
        if let Some(bias) = node.input(2).filter(|_| node.float("beta") != Some(0.0)) {
            let bias = self.lifted_if_batched(bias, 2)?;
            let bias = self.scaled(node, bias, "beta")?;
            result = self.writer.add("Add", &[result, bias])?;
        }
        Ok(Lift { heir: Some(result), ..Lift::default() })
    }

    fn scaled(&mut self, node: Node<'v>, tensor: DraftValue, attribute: &str) -> Made {
        let Some(factor) = node.float(attribute).filter(|&factor| factor != 1.0) else { return Ok(tensor) };
        let elem = node.output_at(0).and_then(Value::elem).filter(|elem| !elem.is_integer());
        let factor = elem.and_then(|elem| Tensor::from_rounded(elem, &[], [factor].into_iter(), Overflow::NonFinite));
        let factor = self.writer.constant(factor)?;
        self.writer.add("Mul", &[tensor, factor])
    }

    pub(super) fn lift_einsum(&mut self, node: Node<'v>) -> Made<Lift> {
        let terms = einsum_labels(node).ok_or("has an equation that does not fit its operands")?;
        let mut labels = terms.concat();
        labels.sort_unstable();
        labels.dedup();
        // The equation is spelled anew, without an ellipsis. The batch is `a`.
        let letter = |label: &i32| (b'b'..=b'z').nth(labels.binary_search(label).ok()?);
        let (batched, mut equation) = (self.batched_inputs(node), Vec::new());
        for (position, term) in terms.iter().enumerate() {
            let is_result = position + 1 == terms.len();
            equation.extend(
                if is_result {
                    "->"
                } else if position > 0 {
                    ","
                } else {
                    ""
                }
                .bytes(),
            );
            equation.extend((is_result || batched.iter().any(|it| it.0 == position)).then_some(b'a'));
            equation
                .extend(term.iter().map(letter).collect::<Option<Vec<_>>>().ok_or("has too many axes for one more")?);
        }
        let positions: Vec<_> = batched.iter().map(|it| it.0).collect();
        Ok(self.lift_inputs(node, &positions)?.with("equation", AttributeValue::String(equation)))
    }
}
