//! Reductions over axes.

use smallvec::SmallVec;

use super::elements::{Index, each_index, offset, static_shape};
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMean", "ReduceSumSquare"], |node| {
        reduce(node).map(drop)
    }),
    (ONNX, &["ReduceSum"], |node| followed(node, Some(0), |a, b| a + b)),
    (ONNX, &["ReduceProd"], |node| followed(node, Some(1), |a, b| a * b)),
    (ONNX, &["ReduceMin"], |node| followed(node, None, |a, b| a.min(b))),
    (ONNX, &["ReduceMax"], |node| followed(node, None, |a, b| a.max(b))),
    (ONNX, &["ArgMax", "ArgMin"], arg_extreme),
];

type Axes = SmallVec<[usize; 6]>;

/// A shape without the axes, or with `keepdims` with a size of 1 on them.
pub(super) fn reduced<'a>(node: &Node<'a>, shape: &[Dim<'a>], axes: &[usize]) -> Shape<'a> {
    let keeps = node.on_if_one("keepdims");
    (0..shape.len())
        .filter_map(|axis| if axes.contains(&axis) { keeps.then_some(1.into()) } else { Some(shape[axis]) })
        .collect()
}

/// Sets the result's shape, and returns the reduced axes.
pub(super) fn reduce(node: &Node) -> Outcome<Axes> {
    let axes = match node.listed("axes", 1) {
        Listed::Known(axes) => axes,
        Listed::Absent => SmallVec::new(),
        Listed::Fed(count) => return reduce_fed(node, count).and(Err(Stop::UNKNOWN)),
    };
    let takes_all = axes.is_empty() && !node.on_if_one("noop_with_empty_axes");
    if takes_all && node.flag("noop_with_empty_axes") {
        node.keep_misread(&[0, 1], "no axes and a noop_with_empty_axes other than 0 and 1");
    }
    if takes_all && !node.on_if_one("keepdims") {
        node.set_shape(0, [])?;
    }
    let shape = node.shape(0)?;
    let axes: Axes = match takes_all {
        true => (0..shape.rank()).collect(),
        false => axes.iter().map(|&axis| node.axis(axis, shape.rank())).collect::<Outcome<_>>()?,
    };
    node.set_shape(0, reduced(node, &shape, &axes))?;
    Ok(axes)
}

/// An axis that is named twice is reduced once, so two fed axes may remove one axis or two.
fn reduce_fed(node: &Node, count: Option<usize>) -> Outcome {
    let shape = node.shape(0)?;
    if node.on_if_one("keepdims") {
        return node
            .set_shape(0, shape.iter().map(|&size| if size.is(1) { size } else { Dim::UNKNOWN }).collect::<Shape>());
    }
    let count = count.ok_or(Stop::UNKNOWN)?;
    let too_many = || node.fail(Code::BadAxis, format_args!("cannot reduce {count} axes of {shape}"));
    match shape.rank().checked_sub(1).ok_or_else(too_many)? {
        rank if rank == 0 || count == 1 => node.set_rank(0, rank),
        _ => Err(node.give_up(Cause::Data)),
    }
}

/// A reduction whose result on a small integer tensor is followed.
fn followed<'a>(node: &Node<'a>, neutral: Option<i64>, combine: impl Fn(Dim<'a>, Dim<'a>) -> Dim<'a>) -> Outcome {
    let axes = reduce(node)?;
    if node.has_reals(0) && node.count(0) == node.output(0).count() {
        return node.keep_elements(0, 0);
    }
    let Some(elements) = (node.tracks(0) && node.input(0).is_small()).then(|| node.elements(0)).flatten() else {
        return Ok(());
    };
    let source = static_shape(&node.shape(0)?);
    let kept: Index =
        source.iter().enumerate().map(|(axis, &size)| if axes.contains(&axis) { 1 } else { size }).collect();
    let groups = each_index(&source, |index| offset(&kept, index.iter().zip(&kept).map(|(index, size)| index % size)));
    let mut results = vec![neutral.map(Dim::from); node.output(0).count().unwrap_or(0)];
    for (&group, &element) in groups.iter().zip(&elements) {
        results[group] = Some(results[group].map_or(element, |so_far| combine(so_far, element)));
    }
    results.into_iter().collect::<Option<Shape>>().map_or(Ok(()), |results| node.set_elements(0, results))
}

fn arg_extreme(node: &Node) -> Outcome {
    let shape = node.shape(0)?;
    if shape.is_empty() {
        node.refuse_if_seen(&[0], "a scalar, with no axis to choose from", || node.wrong_rank(0, "1 or more", 0))?;
        return node.set_shape(0, shape);
    }
    let axis = node.axis_attribute("axis", shape.rank())?;
    node.require(shape[axis].at_least(1), format_args!("an entry to choose on axis {axis}"))?;
    node.set_shape(0, reduced(node, &shape, &[axis]))
}
