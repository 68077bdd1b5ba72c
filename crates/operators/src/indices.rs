//! Arithmetic on tensors that are too large to follow element by element. Their ramp or their extremes are followed,
//! also through floats, since a Gather may take them for indices.

use crate::prelude::*;

/// The only element of an operand, if the other one is a large index tensor.
fn offset_of<'a>(node: &Node<'a>, input: usize) -> Option<Dim<'a>> {
    let is_wanted = node.input_count() == 2 && node.has_extremes(1 - input) && !node.tracks(0);
    (is_wanted && node.input(input).count()? == 1).then(|| node.elements(input)?.pop())?
}

/// Maps the indices of an input by `index * scale + offset`.
fn map_indices<'a>(node: &Node<'a>, input: usize, scale: Dim<'a>, offset: Dim<'a>) {
    match (node.ramp(input), scale.constant()) {
        (Some(Ramp { start, step }), Some(factor)) if step.checked_mul(factor).is_some() => {
            node.set_ramp(0, Ramp { start: start * factor + offset, step: step * factor });
        }
        _ => {
            let rises = scale.at_least(0).holds();
            if let Some(extremes) = node.extremes(input).filter(|_| rises || scale.at_most(0).holds()) {
                node.set_extremes(0, &[extremes.map(rises, |index| index * scale + offset)]);
            }
        }
    }
}

/// Whether two operands vary along different axes, so that each pair of their elements meets.
fn are_independent(node: &Node) -> bool {
    let is_apart = |(a, b): (Shape, Shape)| a.iter().rev().zip(b.iter().rev()).all(|(a, b)| a.is(1) || b.is(1));
    node.input_count() == 2 && node.opset() >= 7 && node.try_shape(0).zip(node.try_shape(1)).is_some_and(is_apart)
}

fn independent_extremes<'a>(node: &Node<'a>) -> Option<[Extremes<'a>; 2]> {
    (node.has_extremes(0) && node.has_extremes(1) && !node.tracks(0) && are_independent(node)).then_some(())?;
    Some([node.extremes(0)?, node.extremes(1)?])
}

/// The least and the greatest element of each of two float operands, and their format.
fn real_ends<'a>(node: &Node<'a>) -> Option<([[Real<'a>; 2]; 2], FloatFormat)> {
    let large = [0, 1].map(|input| node.real_extremes(input));
    ((large[0].is_some() || large[1].is_some()) && are_independent(node)).then_some(())?;
    let is_scalar = |input| node.count(input) == Some(1) && (node.has_reals(input) || node.input(input).is_constant());
    let ends = |input: usize| large[input].or_else(|| is_scalar(input).then(|| [node.real_scalar(input); 2]));
    Some(([ends(0)?, ends(1)?], FloatFormat::of(node.elem(0)?)?))
}

pub(super) fn add(node: &Node) {
    if let Some((input, offset)) = (0..2).find_map(|input| Some((input, offset_of(node, input)?))) {
        map_indices(node, 1 - input, 1.into(), offset);
    } else if let Some([a, b]) = independent_extremes(node) {
        node.set_extremes(0, &[Extremes { least: a.least + b.least, greatest: a.greatest + b.greatest }]);
    } else if let Some(([a, b], format)) = real_ends(node) {
        node.set_real_extremes(0, [a[0].plus(b[0], format), a[1].plus(b[1], format)]);
    }
}

pub(super) fn subtract(node: &Node) {
    if let Some(offset) = offset_of(node, 1) {
        map_indices(node, 0, 1.into(), -offset);
    } else if let Some(offset) = offset_of(node, 0) {
        map_indices(node, 1, (-1).into(), offset);
    } else if let Some([a, b]) = independent_extremes(node) {
        node.set_extremes(0, &[Extremes { least: a.least - b.greatest, greatest: a.greatest - b.least }]);
    } else if let Some(([a, b], format)) = real_ends(node) {
        node.set_real_extremes(0, [a[0].minus(b[1], format), a[1].minus(b[0], format)]);
    }
}

pub(super) fn multiply(node: &Node) {
    if let Some((input, scale)) = (0..2).find_map(|input| Some((input, offset_of(node, input)?))) {
        map_indices(node, 1 - input, scale, 0.into());
    } else if let Some(input) = (0..2).find(|&input| node.real_extremes(input).is_some()) {
        scale_reals(node, input, Real::times);
    }
}

pub(super) fn divide(node: &Node) {
    if node.real_extremes(0).is_some() {
        scale_reals(node, 0, Real::over);
    }
}

/// Maps the extremes of an input by the other operand, if that is one float whose sign is known.
fn scale_reals<'a>(node: &Node<'a>, input: usize, scale: fn(Real<'a>, Real<'a>, FloatFormat) -> Real<'a>) {
    let Some((ends, format)) = real_ends(node).filter(|_| node.real_extremes(1 - input).is_none()) else { return };
    let factor = ends[1 - input][0];
    let [least, greatest] = ends[input].map(|end| scale(end, factor, format));
    let is_never_negative = || factor.aligned(0.0.into()).is_some_and(|([factor, _], _)| factor.at_least(0).holds());
    match factor.constant() {
        Some(..0.0) => node.set_real_extremes(0, [greatest, least]),
        Some(0.0..) => node.set_real_extremes(0, [least, greatest]),
        None if is_never_negative() => node.set_real_extremes(0, [least, greatest]),
        _ => {}
    }
}
