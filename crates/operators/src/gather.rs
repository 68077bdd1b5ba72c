//! Reading and writing a tensor by indices.

use super::elements::{Picks, each_index, offset, saturated, static_shape};
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["Gather"], gather),
    (ONNX, &["GatherElements"], gather_elements),
    (ONNX, &["GatherND"], gather_nd),
    (ONNX, &["Scatter", "ScatterElements"], scatter_elements),
    (ONNX, &["ScatterND"], scatter_nd),
];

/// Requires the indices in an input to lie within an axis.
pub(super) fn require_within<'a>(node: &Node<'a>, indices: usize, size: Dim<'a>, axis: usize) -> Outcome {
    node.extremes(indices).map_or(Ok(()), |extremes| node.require_indices(indices, extremes, size, axis))
}

/// The constant indices of the second input, counted from the front of a static axis.
fn positions(node: &Node, size: Dim) -> Option<Picks> {
    let size = size.constant()?;
    let position = |index: &Dim| {
        index.constant().filter(|index| (-size..size).contains(index)).map(|index| index.rem_euclid(size) as usize)
    };
    node.elements(1)?.iter().map(position).collect()
}

/// The axis of the data is replaced by all the axes of the indices.
fn gather(node: &Node) -> Outcome {
    let data = node.shape(0)?;
    let axis = node.axis_attribute("axis", data.rank())?;
    let indices = node.shape(1)?;
    let shape: Shape = [&data[..axis], &indices, &data[axis + 1..]].into_iter().flatten().copied().collect();
    node.set_shape(0, &shape)?;
    if let Some(chosen) = node.follows(0, 0..2).then(|| positions(node, data[axis])).flatten() {
        let source = static_shape(&data);
        let inner: usize = source[axis + 1..].iter().fold(1, |count, &size| size.saturating_mul(count));
        let outer: usize = source[..axis].iter().fold(1, |count, &size| size.saturating_mul(count));
        let picks = each_index(&[outer, chosen.len(), inner], |index| {
            (index[0] * source[axis] + chosen[index[1]]) * inner + index[2]
        });
        return node.pick_elements(0, 0..1, &picks);
    }
    require_within(node, 1, data[axis], axis)?;
    if let Some(element) = node.alike(0) {
        return node.set_alike(0, element);
    }
    if let Some((ramp, picked)) =
        node.ramp(0).filter(|_| data.rank() == 1).and_then(|ramp| Some((ramp, node.extremes(1)?)))
        && picked.least.at_least(0).holds()
    {
        node.set_extremes(0, &[picked.map(ramp.step >= 0, |index| ramp.start + index * ramp.step)]);
    }
    Ok(())
}

/// The data and the indices of an operator that works element by element, and its axis.
fn indexed_along<'a>(node: &Node<'a>) -> Outcome<(Shape<'a>, Shape<'a>, usize)> {
    let rank = (0..node.input_count()).find_map(|input| node.rank(input)).ok_or(Stop::UNKNOWN)?;
    let (data, indices) = (node.shape_of_rank(0, rank)?, node.shape_of_rank(1, rank)?);
    let axis = node.axis_attribute("axis", rank)?;
    for (other, (&size, &indexed)) in data.iter().zip(&indices).enumerate().filter(|&(other, _)| other != axis) {
        let what = format_args!("its indices' size {indexed} on axis {other} not to exceed the data's {size}");
        node.require(indexed.at_most(size), what).map_err(|stop| stop.about_sizes([size, indexed]))?;
    }
    require_within(node, 1, data[axis], axis)?;
    Ok((data, indices, axis))
}

/// The position in the data of each element that the indices name.
fn element_picks(node: &Node, data: &[Dim], indices: &[Dim], axis: usize) -> Option<Picks> {
    let (mut chosen, source) = (positions(node, data[axis])?.into_iter(), static_shape(data));
    Some(each_index(&static_shape(indices), |index| {
        let along = chosen.next().unwrap_or(0);
        offset(&source, index.iter().enumerate().map(|(at, &index)| if at == axis { along } else { index }))
    }))
}

fn gather_elements(node: &Node) -> Outcome {
    node.set_shape_like(0, 1);
    let (data, indices, axis) = indexed_along(node)?;
    node.set_shape(0, &indices)?;
    let picks = node.follows(0, 0..2).then(|| element_picks(node, &data, &indices, axis)).flatten();
    picks.map_or(Ok(()), |picks| node.pick_elements(0, 0..1, &picks))
}

fn scatter_elements(node: &Node) -> Outcome {
    node.set_shape_like(0, 0);
    let (data, indices, axis) = indexed_along(node)?;
    node.require_shape(2, &indices)?;
    node.set_shape(0, &data)?;
    let targets = node.follows(0, 0..3).then(|| element_picks(node, &data, &indices, axis)).flatten();
    targets.map_or(Ok(()), |targets| overwrite(node, &targets))
}

/// Follows a small scatter that writes each update to a place of its own.
fn overwrite(node: &Node, targets: &[usize]) -> Outcome {
    let is_plain = node.string("reduction").is_none_or(|reduction| reduction == "none");
    let is_unique = (0..targets.len()).all(|update| !targets[..update].contains(&targets[update]));
    let Some((mut elements, updates)) =
        (is_plain && is_unique).then(|| node.elements(0).zip(node.elements(2))).flatten()
    else {
        return Ok(());
    };
    for (&target, &update) in targets.iter().zip(&updates) {
        elements[target] = update;
    }
    node.set_elements(0, elements)
}

/// The last axis of the indices holds coordinates into the data's axes from `first` on. Returns the rest of the data.
fn indexed_by_coordinates<'a>(
    node: &Node<'a>,
    data: &[Dim<'a>],
    indices: &[Dim<'a>],
    first: usize,
) -> Outcome<Shape<'a>> {
    let depth = node.constant(indices[indices.len() - 1]).ok_or(Stop::UNKNOWN)?;
    if saturated(depth) > data.len() - first {
        let message = format_args!(
            "has indices of {depth} coordinates, but its data has only {} axes for them",
            data.len() - first
        );
        return Err(node.fail(Code::ShapeMismatch, message));
    }
    let depth = saturated(depth);
    for (coordinate, extremes) in node.extremes_by_coordinate(1, depth).into_iter().flatten().enumerate() {
        node.require_indices(1, extremes, data[first + coordinate], first + coordinate)?;
    }
    Ok(data[first + depth..].into())
}

pub(super) fn gather_nd(node: &Node) -> Outcome {
    let batch = node.try_int("batch_dims").unwrap_or(0);
    let batch: usize =
        u16::try_from(batch).map_err(|_| node.bad_attribute("batch_dims", "a number of axes", batch))?.into();
    let (data, mut shape) = (node.shape_of_min_rank(0, batch + 1)?, node.shape_of_min_rank(1, batch + 1)?);
    let rest = indexed_by_coordinates(node, &data, &shape, batch)?;
    // The standard wants equal batch sizes; onnxruntime only that the indices divide among the data's batches.
    let (batches, indexed) = (super::reshape::count(&data[..batch]), super::reshape::count(&shape[..shape.rank() - 1]));
    if !batches.is(0) && (0..batch).any(|axis| !data[axis].is(shape[axis])) {
        node.require(
            batches.equals(0) | indexed.divisible_by(batches),
            format_args!("its {indexed} indices to divide among {batches} batches"),
        )?;
    }
    shape.pop();
    shape.extend(rest.iter().copied());
    node.set_shape(0, shape)
}

fn scatter_nd(node: &Node) -> Outcome {
    node.set_shape_like(0, 0);
    let (data, mut updates) = (node.shape(0)?, node.shape_of_min_rank(1, 1)?);
    if let Some(rank) = node.rank(2).filter(|_| updates[updates.rank() - 1].constant().is_none()) {
        let depth = (updates.rank() - 1 + data.rank()) as i64 - rank as i64;
        node.require_equal(updates[updates.rank() - 1], depth, "numbers of coordinates and of indexed axes")?;
    }
    let rest = indexed_by_coordinates(node, &data, &updates, 0)?;
    updates.pop();
    updates.extend(rest.iter().copied());
    node.require_shape(2, updates)?;
    let is_vector = data.rank() == 1 && rest.is_empty();
    (is_vector && node.follows(0, 0..3))
        .then(|| positions(node, data[0]))
        .flatten()
        .map_or(Ok(()), |targets| overwrite(node, &targets))
}
