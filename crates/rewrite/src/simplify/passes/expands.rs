//! Removing an Expand whose reader broadcasts its operands to that shape anyway.

use shapecheck_dim::Dim;

use super::neutral::{ARITHMETIC, beside_neutral_element};
use crate::simplify::patch::Patch;
use crate::simplify::proposals::Proposals;
use crate::simplify::reshaping::ONE;
use crate::view::{Node, Value};

/// Pow, Max and Min are not here, since onnxruntime has other kernels for them where an operand is a scalar.
#[rustfmt::skip]
const BROADCASTING: &[&str] = &[
    "Add", "And", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Div", "Equal", "Greater", "GreaterOrEqual", "Less",
    "LessOrEqual", "MatMul", "Mul", "Or", "Sub", "Where", "Xor",
];

pub(super) fn remove(proposals: &mut Proposals) {
    proposals.at_each(BROADCASTING, |node| node.inputs().zip(0..).find_map(|(_, position)| narrowed(node, position)));
    proposals.at_each(&["Expand"], |node| {
        let (small, mut patch) = (unexpanded(node.input(0)?)?, Patch::at(node));
        let target = node.input(1)?.sizes()?;
        is_reached(node, node.output()?.shape()?, &[small.shape()?, &target]).then_some(())?;
        let result = patch.copy(node, [(0, small.into())]);
        patch.finish(node.output()?, result, [])
    });
}

/// The value that this one only repeats.
fn unexpanded(value: Value) -> Option<Value> {
    match value.maker(&["Expand"]) {
        Some(expand) => expand.input(0),
        None => beside_neutral_element(value.maker(ARITHMETIC)?),
    }
}

fn narrowed(node: Node, position: usize) -> Option<Patch> {
    let (large, output, mut patch) = (node.input(position)?, node.output()?, Patch::at(node));
    let small = unexpanded(large)?;
    // A MatMul broadcasts all axes but those of its matrices.
    let matrix = if node.name() == "MatMul" { 2 } else { 0 };
    let [small_matrix, large_matrix] = [small, large].map(|it| it.shape()?.get(it.rank()?.checked_sub(matrix)?..));
    node.view.are_same(small_matrix?, large_matrix?).then_some(())?;
    let operands = node.inputs().zip(0..).map(|(input, at)| if at == position { small } else { input });
    let shapes = operands.map(|it| batch(it, matrix)).collect::<Option<Vec<_>>>()?;
    is_reached(node, batch(output, matrix)?, &shapes).then_some(())?;
    let result = patch.copy(node, [(position, small.into())]);
    patch.finish(output, result, [])
}

/// A value's sizes, without those of its last few axes.
fn batch(value: Value<'_>, last: usize) -> Option<&[Dim]> {
    value.shape()?.get(..value.rank()?.checked_sub(last)?)
}

/// Whether some of the shapes has the rank of the result, and each of its sizes other than 1.
fn is_reached(node: Node, result: &[Dim], shapes: &[&[Dim]]) -> bool {
    let is_given = |(from_end, &size): (usize, &Dim)| {
        let mut sizes = shapes.iter().filter_map(|shape| shape.iter().nth_back(from_end));
        sizes.any(|&own| size == ONE || node.view.are_equal(own, size))
    };
    result.iter().rev().enumerate().all(is_given)
}
