//! Nodes that leave the elements in their order and only change the shape: knowing one, and making one.

use shapecheck_dim::Dim;

use super::patch::{Operand, Patch};
use crate::passes::targets::of_reshape;
use crate::view::{Node, View};
pub(super) use crate::view::{ONE, RESHAPES};

/// Whether a node does no more than that, as a Gather of all rows in their order does.
pub(super) fn only_reshapes(node: Node) -> bool {
    let takes_all_rows = || {
        let (size, indices) = (node.input(0)?.size(node.axis(0)?)?, node.input(1)?);
        (node.view.scene.facts.element_count(indices.id)? as i64 == size).then_some(())?;
        Some(indices.ints()?.into_iter().zip(0..).all(|(index, row)| index == row || index == row - size))
    };
    let repeats_nothing = || {
        let (before, after) = (node.input(0)?.shape()?, node.output()?.shape()?);
        let (added, kept) = after.split_at(after.len().checked_sub(before.len())?);
        Some(added.iter().all(|&size| size == ONE) && node.view.are_same(before, kept))
    };
    match node.name() {
        "Gather" => takes_all_rows() == Some(true),
        "Expand" => repeats_nothing() == Some(true),
        _ => node.is(RESHAPES),
    }
}

/// Adds the one node, if any, that takes `input` from one shape to another without a computed operand.
pub(super) fn reshape(view: &View, patch: &mut Patch, input: Operand, from: &[Dim], to: &[Dim]) -> Option<Operand> {
    if view.are_same(from, to) {
        Some(input)
    } else if let Some(axes) = added_ones(view, from, to) {
        Some(patch.add_with_list("Unsqueeze", input, &axes))
    } else if let Some(axes) = added_ones(view, to, from) {
        Some(patch.add_with_list("Squeeze", input, &axes))
    } else {
        let target =
            of_reshape(view.questions, |axis, size| from.get(axis).is_some_and(|&old| view.are_equal(old, size)), to)?;
        Some(patch.add("Reshape", [input, Operand::list(&target)]))
    }
}

/// The axes of `long` that `short` lacks, if those all have a size of 1 and the rest agree.
pub(super) fn added_ones(view: &View, short: &[Dim], long: &[Dim]) -> Option<Vec<i64>> {
    let (mut rest, mut added) = (short.iter().peekable(), Vec::new());
    for (axis, &size) in (0..).zip(long) {
        if rest.next_if(|&&next| view.are_equal(next, size)).is_none() {
            added.push((size == ONE).then_some(axis)?);
        }
    }
    rest.next().is_none().then_some(added)
}
