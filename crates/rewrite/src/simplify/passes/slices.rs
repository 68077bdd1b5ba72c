//! Merging Slices of Slices.

use shapecheck_onnx::ElemType;
use shapecheck_onnx::edit::AttributeValue;

use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::{Node, from_front};

/// The first opset in which a Slice takes its bounds as inputs.
const BOUNDS_ARE_INPUTS: i64 = 10;

/// What a Slice takes of one axis.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub axis: usize,
    pub start: i64,
    pub end: i64,
    pub step: i64,
}

impl Cut {
    /// Its bounds within an axis of this size, if it takes each element between them.
    pub fn within(self, size: i64) -> Option<(i64, i64)> {
        let clamped = |bound: i64| if bound < 0 { bound.saturating_add(size) } else { bound }.clamp(0, size);
        (self.step == 1).then(|| (clamped(self.start), clamped(self.end).max(clamped(self.start))))
    }
}

pub(super) fn merge(proposals: &mut Proposals) {
    proposals.at_each(&["Slice"], |outer| {
        let inner = outer.input(0)?.private_maker(&["Slice"])?;
        let mut patch = Patch::at(outer);
        let result = of_constants(inner, outer, &mut patch).or_else(|| of_other_axes(inner, outer, &mut patch))?;
        patch.finish(outer.output()?, result, [inner])
    });
}

/// The axes of a Slice, each with its step.
pub(super) fn axes_and_steps(slice: Node) -> Option<Vec<(usize, i64)>> {
    let count = slice.ints("starts").map(|it| it.len() as i64).or_else(|| slice.input(1)?.size(0))?;
    let (rank, axes) = (slice.input(0)?.rank()?, slice.list("axes", 3, 0..count)?);
    let steps = slice.list("steps", 4, axes.iter().map(|_| 1))?;
    axes.into_iter().zip(steps).map(|(axis, step)| Some((from_front(axis, rank)?, step))).collect()
}

/// The cuts of a Slice whose bounds are constants.
pub(super) fn cuts(slice: Node) -> Option<Vec<Cut>> {
    let bounds = slice.list("starts", 1, [])?.into_iter().zip(slice.list("ends", 2, [])?);
    let cut = |((axis, step), (start, end))| Cut { axis, start, end, step };
    Some(axes_and_steps(slice)?.into_iter().zip(bounds).map(cut).collect())
}

fn of_constants(inner: Node, outer: Node, patch: &mut Patch) -> Option<Operand> {
    let (input, mut all) = (inner.input(0)?, cuts(inner)?);
    for second in cuts(outer)? {
        match all.iter_mut().find(|first| first.axis == second.axis) {
            Some(first) => *first = composed(*first, second, input.size(second.axis))?,
            None => all.push(second),
        }
    }
    let column = |entry: fn(&Cut) -> i64| all.iter().map(entry).collect::<Vec<_>>();
    let [starts, ends, axes] = [column(|it| it.start), column(|it| it.end), column(|it| it.axis as i64)];
    if inner.view.opset >= BOUNDS_ARE_INPUTS {
        let lists = [starts, ends, axes, column(|it| it.step)].map(|list| Operand::list(&list));
        return Some(patch.add("Slice", [input.into()].into_iter().chain(lists)));
    }
    let result = patch.add("Slice", [input.into()]);
    for (name, list) in [("starts", starts), ("ends", ends), ("axes", axes)] {
        patch.set(name, AttributeValue::Ints(list));
    }
    Some(result)
}

/// Two cuts of one axis. Where its size is no number, both must count from the front: `[2:9][1:4]` is `[3:6]`.
fn composed(first: Cut, second: Cut, size: Option<i64>) -> Option<Cut> {
    let from_front = |cut: Cut| cut.within(i64::MAX).filter(|_| cut.start >= 0 && cut.end >= 0);
    let (start, end) = size.map_or_else(|| from_front(first), |size| first.within(size))?;
    let (offset, limit) = size.map_or_else(|| from_front(second), |_| second.within(end - start))?;
    Some(Cut { start: start.saturating_add(offset).min(end), end: start.saturating_add(limit).min(end), ..first })
}

/// Two Slices of different axes, whose starts or whose ends are computed. One Concat of sizes takes a Slice's place.
fn of_other_axes(inner: Node, outer: Node, patch: &mut Patch) -> Option<Operand> {
    let (first, second) = (axes_and_steps(inner)?, axes_and_steps(outer)?);
    first.iter().all(|(axis, _)| second.iter().all(|(other, _)| axis != other)).then_some(())?;
    let mut lists = vec![inner.input(0)?.into()];
    for position in [1, 2] {
        let (a, b) = (inner.input(position)?, outer.input(position)?);
        let are_wide = [a, b].iter().all(|it| it.elem() == Some(ElemType::Int64));
        lists.push(match a.ints().zip(b.ints()) {
            Some((a, b)) => Operand::list(&[a, b].concat()),
            None if are_wide && patch.nodes.is_empty() => patch.concat(vec![a.into(), b.into()], 0),
            None => return None,
        });
    }
    let (axes, steps): (Vec<_>, Vec<_>) =
        first.into_iter().chain(second).map(|(axis, step)| (axis as i64, step)).unzip();
    lists.extend([Operand::list(&axes), Operand::list(&steps)]);
    Some(patch.add("Slice", lists))
}
