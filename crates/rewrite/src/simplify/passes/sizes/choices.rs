//! The lists of sizes that would do for an operand. Several operators give some numbers a meaning of their own.

use shapecheck_dim::Dim;
use shapecheck_engine::facts::Operation;

use crate::simplify::passes::slices::axes_and_steps;
use crate::simplify::reshaping::ONE;
use crate::view::{Node, Value};

const ZERO: Dim = Dim::Const(0);
const REST: Dim = Dim::Const(-1);

#[derive(Clone)]
pub(super) struct Choice {
    pub sizes: Vec<Dim>,
    /// Whether it is a Reshape's target in which 0 copies a size.
    pub drops_allowzero: bool,
}

/// The last choice is what the operand is now. Of two that cost the same, the earlier one is taken.
pub(super) fn choices(node: Node, position: usize, old: Value) -> Option<Vec<Choice>> {
    let sizes = old.sizes()?;
    let others = match (node.name(), position) {
        _ if old.rank() != Some(1) => None,
        ("Reshape", 1) => of_reshape(node),
        ("Expand", 1) => of_expand(node),
        ("Slice", 1) => of_slice(node, &sizes).map(|starts| vec![starts]),
        ("Slice", 2) => Some(of_slice(node, &sizes).into_iter().chain(ends_from_result(node)).collect()),
        _ => None,
    };
    let others = others.into_iter().flatten().map(|sizes| Choice { sizes, drops_allowzero: node.name() == "Reshape" });
    Some(others.chain([Choice { sizes, drops_allowzero: false }]).collect())
}

/// The shape of the result, with 0 for each size that the input has there, and with -1 for any one other.
fn of_reshape(node: Node) -> Option<Vec<Vec<Dim>>> {
    let (questions, from, to) =
        (node.view.questions, node.input(0)?.shape().unwrap_or_default(), node.output()?.shape()?);
    let is_copied = |axis: usize| from.get(axis).is_some_and(|&old| node.view.are_equal(old, to[axis]));
    let is_positive: Vec<bool> = to.iter().map(|&size| questions.is_positive(size)).collect();
    // A computed entry that comes to 0 would copy.
    let are_safe = (0..to.len()).all(|axis| is_positive[axis] || is_copied(axis));
    let is_number = |axis: usize| to[axis].constant().is_some_and(|size| size > 0);
    let copying: Vec<Dim> =
        (0..to.len()).map(|axis| if !is_number(axis) && is_copied(axis) { ZERO } else { to[axis] }).collect();
    // Beside a size of 0, nothing says what is left.
    let may_be_rest = |&axis: &usize| {
        copying[axis].constant().is_none()
            && node.view.scene.may_be_rest(to[axis])
            && (0..to.len()).all(|other| other == axis || is_positive[other])
    };
    let with_rest =
        (0..to.len()).filter(may_be_rest).map(|axis| [&copying[..axis], &[REST], &copying[axis + 1..]].concat());
    let plain = [to.to_vec(), copying.clone()].into_iter().filter(|_| are_safe);
    Some(plain.chain(with_rest).collect())
}

/// The shape of the result, with 1 for each size that the input has already, and without such entries at its front.
fn of_expand(node: Node) -> Option<Vec<Vec<Dim>>> {
    let (from, to) = (node.input(0)?.shape()?, node.output()?.shape()?);
    let added = to.len().checked_sub(from.len())?;
    let is_kept = |axis: usize| axis >= added && node.view.are_equal(from[axis - added], to[axis]);
    let sparse: Vec<Dim> = (0..to.len()).map(|axis| if is_kept(axis) { ONE } else { to[axis] }).collect();
    let start = sparse.iter().position(|&size| added > 0 || size != ONE)?;
    Some(vec![to.to_vec(), sparse[start..].to_vec(), sparse])
}

/// The bounds of a forward Slice, with a number for each that is at the end of its axis or a fixed way before it.
fn of_slice(node: Node, bounds: &[Dim]) -> Option<Vec<Dim>> {
    let (questions, shape) = (node.view.questions, node.input(0)?.shape()?);
    let bound =
        |(&bound, (axis, step)): (&Dim, (usize, i64))| match questions.compute(Operation::Sub, bound, shape[axis]) {
            _ if step < 0 || bound.constant().is_some() => bound,
            _ if questions.is_at_least(bound, shape[axis]) => Dim::Const(i64::MAX),
            offset @ Dim::Const(..0) if questions.is_at_least(bound, ZERO) => offset,
            _ => bound,
        };
    Some(bounds.iter().zip(axes_and_steps(node)?).map(bound).collect())
}

/// A Slice that takes each element from the first one on ends at the sizes of its result.
fn ends_from_result(node: Node) -> Option<Vec<Dim>> {
    let (starts, to) = (node.input(1)?.ints()?, node.output()?.shape()?);
    let end = |(start, (axis, step)): (i64, (usize, i64))| ((start, step) == (0, 1)).then_some(to[axis]);
    starts.into_iter().zip(axes_and_steps(node)?).map(end).collect()
}
