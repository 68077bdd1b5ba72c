//! Removing nodes that give back their input, bit for bit.

use crate::simplify::patch::Patch;
use crate::simplify::proposals::Proposals;
use crate::view::{Node, Value};

/// The operators that have a neutral element.
pub(super) const ARITHMETIC: &[&str] = &["Add", "And", "Div", "Mul", "Or", "Pow", "Sub"];

pub(super) fn remove(proposals: &mut Proposals) {
    proposals.at_each(ARITHMETIC, |node| bypassed(node, beside_neutral_element(node)?));
    proposals.at_each(&["Dropout"], |node| {
        let is_training = node.input(2).is_some_and(|mode| mode.ints() != Some(vec![0]));
        bypassed(node, node.input(0).filter(|_| !is_training)?)
    });
    proposals.at_each(&["Neg", "Not"], |node| {
        let first = node.input(0)?.maker(&[node.name()])?;
        Patch::at(node).finish(node.output()?, first.input(0)?.into(), [])
    });
    proposals.at_each(&["Where"], |node| chosen_side(node).or_else(|| swapped_sides(node)));
}

/// Reads `input` in the place of a node's result, unless the node broadcasts it.
pub(super) fn bypassed(node: Node, input: Value) -> Option<Patch> {
    let output = node.output()?;
    let meets_scalars = || node.inputs().all(|other| other == input || other.rank() == Some(0));
    (meets_scalars() || output.has_shape_of(input)).then(|| Patch::at(node).finish(output, input.into(), []))?
}

/// The operand of a node whose other operand is its neutral element. For an Add of floats that is -0, since `-0 + 0` is 0.
pub(super) fn beside_neutral_element(node: Node) -> Option<Value> {
    let (input, constant) = node.with_constant()?;
    let (integer, float): (i128, f64) = match node.name() {
        "Add" => (0, -0.0),
        "Or" | "Sub" => (0, 0.0),
        // onnxruntime takes a power of integers through floats.
        "Pow" if !input.elem()?.is_float() => return None,
        _ => (1, 1.0),
    };
    let tensor = constant.tensor()?;
    let is_neutral = match tensor.floats() {
        Some(mut floats) => floats.all(|it| it.to_bits() == float.to_bits()),
        None => tensor.integers()?.all(|it| it == integer),
    };
    is_neutral.then_some(input)
}

/// A Where whose condition is the same constant everywhere.
fn chosen_side(node: Node) -> Option<Patch> {
    let truths = node.input(0)?.ints()?;
    let first = *truths.first().filter(|&first| truths.iter().all(|truth| truth == first))?;
    bypassed(node, node.input(if first == 0 { 2 } else { 1 })?)
}

/// `Where(Not(c), a, b)` is `Where(c, b, a)`.
fn swapped_sides(node: Node) -> Option<Patch> {
    let (condition, mut patch) = (node.input(0)?.maker(&["Not"])?.input(0)?, Patch::at(node));
    let result = patch.copy(node, [condition, node.input(2)?, node.input(1)?].map(Into::into).into_iter().enumerate());
    patch.finish(node.output()?, result, [])
}
