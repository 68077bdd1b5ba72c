//! Joining tensors along an axis, and splitting one.

use super::elements::{Picks, each_index, offset, static_shape};
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[(ONNX, &["Concat"], concat), (ONNX, &["Split"], split)];

/// Shapes agree on every axis but `axis`, where their sizes add up.
pub(super) fn append<'a>(node: &Node<'a>, shape: &mut Shape<'a>, other: &[Dim<'a>], axis: usize) -> Outcome {
    for (position, (size, &other)) in shape.iter_mut().zip(other).enumerate() {
        *size = if position == axis {
            *size + other
        } else {
            node.require_equal(*size, other, format_args!("sizes on axis {position}"))?
        };
    }
    Ok(())
}

fn concat(node: &Node) -> Outcome {
    let inputs = 0..node.input_count();
    let rank = inputs.clone().find_map(|input| node.rank(input)).ok_or(Stop::UNKNOWN)?;
    let axis = node.axis(node.try_int("axis").unwrap_or(1), rank)?;
    let mut shape = node.shape_of_rank(0, rank)?;
    for input in 1..node.input_count() {
        append(node, &mut shape, &node.shape_of_rank(input, rank)?, axis)?;
    }
    node.set_shape(0, &shape)?;
    if node.follows(0, inputs.clone()) {
        return node.pick_elements(0, inputs, &interleaving(node, &static_shape(&shape), axis));
    }
    // An index tensor for GatherND is built with one input for each coordinate.
    let is_coordinate =
        |input| node.has_extremes(input) && node.try_shape(input).is_some_and(|shape| shape[axis].is(1));
    if axis + 1 == rank
        && inputs.len() <= MAX_FOLLOWED
        && inputs.clone().any(is_coordinate)
        && let Some(extremes) = inputs.map(|input| coordinate_extremes(node, input)).collect::<Option<Vec<_>>>()
    {
        node.set_extremes(0, &extremes);
    }
    Ok(())
}

fn coordinate_extremes<'a>(node: &Node<'a>, input: usize) -> Option<Extremes<'a>> {
    node.try_shape(input)?.last()?.is(1).then(|| node.extremes(input))?
}

/// Where each element of the result is among those of the inputs.
fn interleaving(node: &Node, shape: &[usize], axis: usize) -> Picks {
    if axis == 0 {
        return (0..if shape.contains(&0) { 0 } else { shape.iter().product() }).collect();
    }
    let rows = shape[..axis].iter().fold(1usize, |rows, &size| rows.saturating_mul(size));
    let counts: Vec<usize> = (0..node.input_count()).map(|input| node.count(input).unwrap_or(0)).collect();
    let mut picks = Picks::new();
    for row in (0..rows).take_while(|_| !shape.contains(&0)) {
        let mut start = 0;
        for count in &counts {
            picks.extend((0..count / rows).map(|column| start + row * (count / rows) + column));
            start += count;
        }
    }
    picks
}

fn split(node: &Node) -> Outcome {
    let input = node.shape(0)?;
    let axis = node.axis(node.try_int("axis").unwrap_or(0), input.rank())?;
    let parts = part_sizes(node, input[axis])?;
    let mut start = Dim::from(0);
    for (output, &part) in parts.iter().enumerate() {
        let mut shape = input.clone();
        shape[axis] = part;
        node.set_shape(output, &shape)?;
        if let Some(start) = start.constant().filter(|_| node.follows(output, 0..1)) {
            let source = static_shape(&input);
            let shifted = |index: &[usize]| {
                offset(
                    &source,
                    index.iter().enumerate().map(|(at, &index)| index + if at == axis { start as usize } else { 0 }),
                )
            };
            node.pick_elements(output, 0..1, &each_index(&static_shape(&shape), shifted))?;
        }
        start = start + part;
    }
    Ok(())
}

fn part_sizes<'a>(node: &Node<'a>, size: Dim<'a>) -> Outcome<Shape<'a>> {
    let count = node.output_count() as i64;
    let listed: Option<Shape> = match node.ints("split") {
        Some(parts) => Some(parts.iter().map(|&part| part.into()).collect()),
        None if node.has_input(1) => {
            Some(node.elements(1).unwrap_or_else(|| (0..count).map(|_| node.unknown()).collect()))
        }
        None => None,
    };
    if node.has_input(1) && listed.as_ref().is_some_and(|parts| parts.is_empty()) && node.input(1).is_constant() {
        node.allow_unseen(&[0, 1], "an empty list of parts");
    }
    if let Some(parts) = listed.filter(|parts| !parts.is_empty()) {
        if parts.rank() != node.output_count() || node.has_attribute("num_outputs") {
            return Err(node.fail(
                Code::BadValue,
                format_args!("needs either num_outputs or a size for each of its {count} outputs, but has {parts}"),
            ));
        }
        require_parts(node, &parts, size)?;
        return Ok(parts);
    }
    match node.try_int("num_outputs") {
        Some(stated) if stated != count => return Err(node.bad_attribute("num_outputs", count, stated)),
        Some(_) => {}
        None if node.opset() >= 18 => {
            return Err(node.fail(Code::BadAttribute, "needs the input split or the attribute num_outputs"));
        }
        None => {
            node.require(size.divisible_by(count), format_args!("the size {size} to divide into {count} equal parts"))?
        }
    }
    // The last part is the smaller one.
    let part = size.ceil_div(count);
    Ok((1..count).map(|_| part).chain([size - part * (count - 1)]).collect())
}

pub(super) fn require_parts<'a>(node: &Node<'a>, parts: &Shape<'a>, size: Dim<'a>) -> Outcome {
    for &part in parts {
        node.require(part.at_least(0), format_args!("the part {part} not to be negative"))?;
    }
    let total: Dim = parts.iter().copied().sum();
    let is_whole = total.equals(size);
    node.require(is_whole, format_args!("its parts, {total} in all, to add up to the size {size}"))
        .map_err(|stop| stop.about_sizes([size, total]))
}
