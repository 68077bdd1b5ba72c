//! Operators that reorder, repeat or pad a tensor.

use smallvec::SmallVec;

use super::elements::{broadcast_picks, each_index, offset, static_shape};
use super::reshape::count;
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] =
    &[(ONNX, &["Transpose"], transpose), (ONNX, &["Expand"], expand), (ONNX, &["Tile"], tile), (ONNX, &["Pad"], pad)];

fn transpose(node: &Node) -> Outcome {
    let (input, order) = match node.ints("perm") {
        Some(perm) => {
            if perm.iter().any(|&axis| axis < 0) {
                return Err(node.bad_attribute("perm", "a permutation of the axes", format_args!("{perm:?}")));
            }
            (node.shape_of_rank(0, perm.len())?, node.distinct_axes(perm, perm.len())?)
        }
        None => node.shape(0).map(|input| (input.clone(), (0..input.rank()).rev().collect()))?,
    };
    let shape: Shape = order.iter().map(|&axis| input[axis]).collect();
    node.set_shape(0, &shape)?;
    if node.follows(0, 0..1) {
        let source = static_shape(&input);
        let place = |axis| order.iter().position(|&moved| moved == axis).unwrap_or(0);
        return node.pick_elements(
            0,
            0..1,
            &each_index(&static_shape(&shape), |index| {
                offset(&source, (0..order.len()).map(|axis| index[place(axis)]))
            }),
        );
    }
    if node.has_extremes(0) && input.iter().filter(|size| !size.is(1)).count() <= 1 && node.ramp(0).is_some() {
        return node.keep_elements(0, 0);
    }
    node.keep_extremes(0, 0);
    Ok(())
}

/// The input and the target broadcast both ways.
fn expand(node: &Node) -> Outcome {
    let target = node.flat_sizes(1)?;
    for &size in target.iter().filter(|size| size.least() < 0) {
        node.require(size.at_least(0), format_args!("the size {size} in its target not to be negative"))?;
    }
    let input = node.shape(0)?;
    let shape = node.broadcast(&input, &target)?;
    node.set_shape(0, &shape)?;
    // onnxruntime's optimiser takes that to change nothing, and removes the node.
    if input.iter().rev().zip(target.iter().rev()).any(|(size, wanted)| size.is(1) && wanted.is(0)) {
        node.keep_unseen(&[0, 1], "an axis that it takes from 1 to 0");
    }
    if node.follows(0, 0..1) {
        return node.pick_elements(0, 0..1, &broadcast_picks(&static_shape(&input), &static_shape(&shape)));
    }
    node.keep_extremes(0, 0);
    Ok(())
}

fn tile(node: &Node) -> Outcome {
    if node.input_count() == 3 {
        return tile_one_axis(node);
    }
    let repeats = match (node.rank(0), node.count(1)) {
        (Some(rank), None) => {
            return node.require_shape(1, [(rank as i64).into()]).and_then(|()| node.set_rank(0, rank));
        }
        _ => node.sizes(1)?,
    };
    let input = node.shape_of_rank(0, repeats.rank())?;
    for &times in &repeats {
        node.require(times.at_least(0), format_args!("the repeat count {times} not to be negative"))?;
    }
    let shape: Shape = input.iter().zip(&repeats).map(|(&size, &times)| size * times).collect();
    node.set_shape(0, &shape)?;
    if node.follows(0, 0..1) {
        return node.pick_elements(0, 0..1, &broadcast_picks(&static_shape(&input), &static_shape(&shape)));
    }
    node.keep_extremes(0, 0);
    Ok(())
}

/// The first version repeats along one axis, and takes both numbers as floats.
fn tile_one_axis(node: &Node) -> Outcome {
    let mut shape = node.shape(0)?;
    let number = |input| Some(*node.float_constants(input)?.first()? as i64);
    let Some(axis) = number(2) else { return node.set_rank(0, shape.rank()) };
    let axis = node.axis(axis, shape.rank())?;
    shape[axis] = shape[axis] * number(1).map_or(Dim::UNKNOWN, Dim::from);
    node.set_shape(0, shape)
}

/// The pads are all the heads, then all the tails. A negative one crops.
pub(super) fn pad(node: &Node) -> Outcome {
    let pads: Option<Shape> = match node.ints("pads").or(node.ints("paddings")) {
        Some(pads) => Some(pads.iter().map(|&pad| pad.into()).collect()),
        None => node.elements(1),
    };
    // The kernel takes the pads as one row of a matrix too.
    if node.try_shape(1).is_some_and(|shape| matches!(*shape, [rows, _] if rows.is(1))) {
        node.allow_any_rank(1);
        if node.input(1).is_constant() {
            node.keep_unseen(&[0, 1, 3], "constant pads that are no vector");
        }
    }
    let listed = node.listed("axes", 3);
    let mut shape = match (&listed, &pads) {
        (Listed::Absent, Some(pads)) if node.rank(0).is_none() => node.shape_of_rank(0, pads.rank() / 2)?,
        _ => node.shape(0)?,
    };
    let axes = match listed {
        Listed::Absent => (0..shape.rank()).collect(),
        Listed::Known(axes) => padded_axes(node, &axes, shape.rank())?,
        Listed::Fed(_) => return node.set_rank(0, shape.rank()),
    };
    let pads = pads.unwrap_or_else(|| (0..2 * axes.len()).map(|_| Dim::UNKNOWN).collect());
    if pads.rank() != 2 * axes.len() {
        return Err(node.fail(
            Code::BadValue,
            format_args!("needs {} pads, two for each axis, but has {}", 2 * axes.len(), pads.rank()),
        ));
    }
    let input = shape.clone();
    if node.string("mode") == Some("wrap") {
        node.refuse_empty(&input, || false.into(), "an input that is not empty, to wrap it")?;
    }
    // Of an axis that is named twice, the kernel keeps the later pads.
    for (position, &axis) in axes.iter().enumerate().filter(|&(position, axis)| !axes[position + 1..].contains(axis)) {
        let (head, tail) = (pads[position], pads[axes.len() + position]);
        require_enough_to_pad(node, &input, axis, head, tail)?;
        shape[axis] = shape[axis] + (head + tail);
    }
    node.set_shape(0, shape)
}

fn padded_axes(node: &Node, listed: &[i64], rank: usize) -> Outcome<SmallVec<[usize; 6]>> {
    let axes = listed.iter().map(|&axis| node.axis(axis, rank)).collect::<Outcome<_>>()?;
    if let Err(repeated) = node.distinct_axes(listed, rank) {
        node.refuse_if_seen(&[0, 3], "an axis that is named twice", || repeated)?;
    }
    Ok(axes)
}

/// Every mode but the constant one copies from what cropping leaves.
fn require_enough_to_pad<'a>(node: &Node<'a>, input: &[Dim<'a>], axis: usize, head: Dim<'a>, tail: Dim<'a>) -> Outcome {
    let mode = node.string("mode").unwrap_or("constant");
    if mode == "constant" || head.is(0) && tail.is(0) || !head.is_exact() || !tail.is_exact() {
        return Ok(());
    }
    let (left, widest) = (input[axis] + head.min(0) + tail.min(0), head.max(tail));
    node.refuse_empty(&[left], || count(input).equals(0), format_args!("cropping to leave an entry on axis {axis}"))?;
    match mode {
        "reflect" => node.require_in_kernel(
            widest.at_most(0) | left.above(widest),
            format_args!("an axis longer than its reflected pad of {widest}, and has {left}"),
        ),
        "edge" | "wrap" | "symmetric" => {
            node.require(widest.at_most(0) | left.at_least(1), format_args!("an entry to copy, and has {left}"))
        }
        _ => Err(node.bad_attribute("mode", "constant, reflect, edge or wrap", mode)),
    }
}
