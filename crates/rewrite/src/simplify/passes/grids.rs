//! Removing a GatherND or a ScatterND whose indices only count through the tensor.
//!
//! PyTorch exports `mask[rows, columns]` and `mask[:, :n] = x` so: a Range for each axis, each expanded to the whole
//! grid, and a Concat of them. If the entry at `[i, j]` is `(i, j)`, nothing moves.

use shapecheck_dim::Dim;
use shapecheck_onnx::ElemType;

use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::simplify::reshaping::{ONE, RESHAPES, reshape};
use crate::view::{Node, Value};

/// The most nodes between a Range and the Concat.
const MAX_STEPS: usize = 8;

pub(super) fn remove(proposals: &mut Proposals) {
    proposals.at_each(&["GatherND"], gathered);
    proposals.at_each(&["ScatterND"], scattered);
}

/// What one index is throughout a grid.
#[derive(Clone, Copy)]
enum Counter<'v> {
    Zero,
    /// The position along an axis, from a Range to this limit.
    Along(usize, Value<'v>),
}

fn counter(value: Value<'_>, steps: usize) -> Option<Counter<'_>> {
    if value.is_stored() {
        return value.ints()?.iter().all(|&index| index == 0).then_some(Counter::Zero);
    }
    let node = value.producer().filter(|node| node.is_open() && steps > 0)?;
    let input = node.input(0)?;
    if node.name() == "Range" {
        let counts_up = input.ints()? == [0] && node.input(2)?.ints()? == [1] && value.elem()? == ElemType::Int64;
        return counts_up.then_some(Counter::Along(0, node.input(1)?));
    }
    (node.name() == "Expand" || node.is(RESHAPES)).then_some(())?;
    let Counter::Along(axis, limit) = counter(input, steps - 1)? else { return Some(Counter::Zero) };
    let (from, to) = (input.shape()?, value.shape()?);
    let new_axis = if node.name() == "Expand" {
        axis + to.len() - from.len()
    } else {
        // Only axes of size 1 may come and go.
        let (old, new) = (long_axes(from), long_axes(to));
        node.view.are_same(&sizes(from, &old), &sizes(to, &new)).then_some(())?;
        new[old.iter().position(|&own| own == axis)?]
    };
    node.view.are_equal(from[axis], to[new_axis]).then_some(Counter::Along(new_axis, limit))
}

fn long_axes(shape: &[Dim]) -> Vec<usize> {
    (0..shape.len()).filter(|&axis| shape[axis] != ONE).collect()
}

fn sizes(shape: &[Dim], axes: &[usize]) -> Vec<Dim> {
    axes.iter().map(|&axis| shape[axis]).collect()
}

/// For each indexed axis, how many of its first entries the indices count through, and the limit of its Range.
fn corner(indices: Value<'_>) -> Option<Vec<(Dim, Option<Value<'_>>)>> {
    let (_, grid) = indices.shape()?.split_last()?;
    let concat = indices.maker(&["Concat"]).filter(|concat| concat.axis(0) == Some(grid.len()));
    let (mut corner, mut counted) = (Vec::new(), Vec::new());
    for column in concat.map_or_else(|| vec![indices], |concat| concat.inputs().collect()) {
        (column.size(grid.len())? == 1).then_some(())?;
        corner.push(match counter(column, MAX_STEPS)? {
            Counter::Zero => (ONE, None),
            Counter::Along(axis, limit) => {
                counted.push(axis);
                (*grid.get(axis)?, Some(limit))
            }
        });
    }
    (counted == long_axes(grid)).then_some(corner)
}

fn gathered(node: Node) -> Option<Patch> {
    let (data, output, mut patch) = (node.input(0)?, node.output()?, Patch::at(node));
    let (corner, questions) = (corner(node.input(1)?)?, node.view.questions);
    (node.int("batch_dims").unwrap_or(0) == 0).then_some(())?;
    let (mut shape, mut part) = (data.shape()?.to_vec(), Operand::from(data));
    for (axis, (count, limit)) in corner.into_iter().enumerate() {
        let size = std::mem::replace(shape.get_mut(axis)?, count);
        if !node.view.are_equal(size, count) {
            questions.is_at_least(size, count).then_some(())?;
            // A Range to a negative limit is empty, where a Slice would count from the end.
            let is_count = |limit: &Value| {
                limit.rank() == Some(0) && limit.sizes().is_some_and(|it| node.view.are_same(&it, &[count]))
            };
            let end = match limit {
                Some(limit) => patch.add_with_list("Unsqueeze", Some(limit).filter(is_count)?.into(), &[0]),
                None => Operand::list(&[1]),
            };
            part = patch.add("Slice", [part, Operand::list(&[0]), end, Operand::list(&[axis as i64])]);
        }
    }
    let result = reshape(node.view, &mut patch, part, &shape, output.shape()?)?;
    patch.finish(output, result, [])
}

fn scattered(node: Node) -> Option<Patch> {
    let (updates, output, mut patch) = (node.input(2)?, node.output()?, Patch::at(node));
    let counts: Vec<Dim> = corner(node.input(1)?)?.into_iter().map(|(count, _)| count).collect();
    let covers_all = node.view.are_same(&counts, output.shape()?.get(..counts.len())?);
    (covers_all && matches!(node.text("reduction"), None | Some(b"none"))).then_some(())?;
    let result = reshape(node.view, &mut patch, updates.into(), updates.shape()?, output.shape()?)?;
    patch.finish(output, result, [])
}
