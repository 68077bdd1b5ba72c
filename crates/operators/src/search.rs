//! Operators that choose elements by their values. Each size that depends on data is one bounded unknown.

use super::elements::saturated;
use super::reshape::count;
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["NonZero"], non_zero),
    (ONNX, &["Compress"], compress),
    (ONNX, &["Unique"], unique),
    (ONNX, &["TopK"], top_k),
];

/// How many of an input's first `limit` elements are not 0, if they are the same on every run.
fn count_true(node: &Node, input: usize, limit: usize) -> Option<i64> {
    let tensor = node.input(input).is_constant().then(|| node.certain_content(input))??;
    let truths: Vec<bool> = match tensor.elem() {
        // One may not fit an `i64`.
        ElemType::Uint64 => tensor.to_bytes()?.chunks(8).map(|word| word != [0; 8]).collect(),
        elem if elem.is_float() => tensor.to_floats()?.into_iter().map(|value| value != 0.0).collect(),
        _ => tensor.to_ints()?.into_iter().map(|value| value != 0).collect(),
    };
    Some(truths.into_iter().take(limit).filter(|&truth| truth).count() as i64)
}

/// The coordinates of each element that is not 0.
fn non_zero(node: &Node) -> Outcome {
    let Some(shape) = node.try_shape(0) else {
        return node.set_shape(0, [Dim::UNKNOWN, node.true_count(0)]);
    };
    if shape.is_empty() {
        node.warn_of_difference("of a scalar has one row, as in onnxruntime; the standard gives it none");
        node.keep_misread(&[0], "a scalar to search");
    }
    // Old exporters spell a range as the positions of all elements in a tensor of ones.
    let takes_all = node.has_extremes(0) && node.extremes(0).is_some_and(|extremes| extremes.least.at_least(1).holds());
    let found = match count_true(node, 0, usize::MAX) {
        Some(found) => found.into(),
        None if takes_all => count(&shape),
        None => node.true_count(0),
    };
    node.set_shape(0, shape![shape.rank().max(1) as i64, found])?;
    if takes_all && shape.rank() == 1 {
        node.set_ramp(0, Ramp { start: 0.into(), step: 1 });
    }
    Ok(())
}

/// The input, flattened unless there is an axis, and the axis along which entries are chosen.
fn along_axis<'a>(node: &Node<'a>) -> Outcome<(Shape<'a>, usize)> {
    match node.try_int("axis") {
        Some(axis) => node.shape(0).and_then(|shape| Ok((shape.clone(), node.axis(axis, shape.rank())?))),
        None => Ok((shape![node.try_shape(0).map_or(Dim::UNKNOWN, |shape| count(&shape))], 0)),
    }
}

fn compress(node: &Node) -> Outcome {
    let conditions = node.flat_length(1);
    if node.rank(0) == Some(0) {
        node.allow_unseen(&[0], "a scalar to choose from");
    }
    let (mut shape, axis) = along_axis(node)?;
    let most = [shape[axis], conditions].into_iter().filter(|size| size.is_known()).reduce(Dim::min);
    let most = most.unwrap_or(Dim::UNKNOWN);
    let chosen =
        most.constant().and_then(|most| count_true(node, 1, saturated(most))).filter(|_| shape[axis].is_known());
    // The kernel ignores the conditions that lie past the end of the axis.
    let reads_all = conditions.at_most(shape[axis]).holds();
    shape[axis] =
        chosen.map_or_else(|| if reads_all { node.true_count(1) } else { node.chosen_by(1..2, most) }, Dim::from);
    node.set_shape(0, shape)
}

fn unique(node: &Node) -> Outcome {
    let along = match along_axis(node) {
        Err(stop) if stop.is_error() => return Err(stop),
        along => along.ok(),
    };
    let entries = along.as_ref().map_or(Dim::UNKNOWN, |(shape, axis)| shape[*axis]);
    let distinct = node.data_dependent(entries);
    for (output, size) in [(1, distinct), (2, entries), (3, distinct)] {
        node.set_shape(output, [size])?;
    }
    let Some((mut shape, axis)) = along else { return Ok(()) };
    // The kernel crashes on empty slices, unless an axis up to the chosen one is empty too.
    node.refuse_empty(&shape[axis + 1..], || count(&shape[..=axis]).equals(0), "slices that are not empty")?;
    shape[axis] = distinct;
    node.set_shape(0, shape)
}

fn top_k(node: &Node) -> Outcome {
    let mut shape = node.shape(0)?;
    let axis = node.axis_attribute("axis", shape.rank())?;
    node.require_shape(1, shape![1])?;
    let k = if node.has_input(1) { node.scalar(1)? } else { node.int("k")?.into() };
    let (k, size) = (if k.is_known() { k } else { node.chosen_by(1..2, shape[axis]) }, shape[axis]);
    node.require_at_most(k, size, format_args!("at least {k} entries on axis {axis}, and has {size}"))?;
    if k.constant() == Some(0) && node.has_input(1) && !node.is_stored(1) {
        node.note_hazard(Hazard::RefusedIfSeen { input: 1, fault: "a K of 0" });
    }
    shape[axis] = k;
    (0..2).try_for_each(|output| node.set_shape(output, &shape))
}
