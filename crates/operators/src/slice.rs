//! Slice, whose bounds are clamped and so need no requirement.

use super::elements::{each_index, offset, static_shape};
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[(ONNX, &["Slice"], slice)];

/// Sizes are below this, so a bound that far out is past every symbolic size.
const FAR: i64 = i32::MAX as i64;

/// The inputs that say what to take.
const BOUNDS: std::ops::Range<usize> = 1..5;

/// What is taken along one axis. `first` means something only where `length` is not 0.
#[derive(Clone, Copy)]
struct Cut<'a> {
    first: Dim<'a>,
    length: Dim<'a>,
    step: i64,
}

/// onnxruntime's optimiser removes a Slice from a constant 0 to the end, and reads its steps only if it has axes.
fn watch_overlooked_steps(node: &Node) {
    let are_all = |input, value| node.elements(input).is_some_and(|all| all.iter().all(|element| element.is(value)));
    if !(node.is_stored(1) && node.is_stored(2)) && are_all(1, 0) && are_all(2, i64::MAX) && !are_all(4, 1) {
        node.keep_unseen(&[1, 2], "steps without axes");
    }
}

pub(super) fn slice<'a>(node: &Node<'a>) -> Outcome {
    if node.has_input(4) && !node.has_input(3) {
        watch_overlooked_steps(node);
    }
    let input = node.shape(0)?;
    if node.opset() == 10 {
        node.keep_name_unseen(&input);
    }
    let read = |attribute, position| match node.ints(attribute) {
        Some(values) => Some(values.iter().map(|&value| Dim::from(value)).collect::<Shape>()),
        None => node.elements(position),
    };
    let (starts, ends, steps) = (read("starts", 1), read("ends", 2), read("steps", 4));
    let count = [&starts, &ends, &steps].into_iter().flatten().map(Shape::rank).next();
    let axes = match (node.listed("axes", 3), count) {
        (Listed::Known(axes), _) => node.distinct_axes(&axes, input.rank())?,
        (Listed::Absent, Some(count)) => {
            (0..count).map(|axis| node.axis(axis as i64, input.rank())).collect::<Outcome<_>>()?
        }
        _ => return node.set_shape(0, input.iter().map(|&size| node.chosen_by(BOUNDS, size)).collect::<Shape>()),
    };
    if let Some(odd) = [&starts, &ends, &steps].into_iter().flatten().find(|listed| listed.rank() != axes.len()) {
        return Err(node.fail(
            Code::BadValue,
            format_args!("needs one start, end and step for each of {} axes, but has {odd}", axes.len()),
        ));
    }
    let mut cuts: smallvec::SmallVec<[Cut; 4]> =
        input.iter().map(|&length| Cut { first: 0.into(), length, step: 1 }).collect();
    for (position, &axis) in axes.iter().enumerate() {
        let entry = |listed: &Option<Shape<'a>>| listed.as_ref().map_or(Dim::UNKNOWN, |listed| listed[position]);
        let step = if node.has_input(4) { entry(&steps) } else { 1.into() };
        cuts[axis] = cut(node, input[axis], entry(&starts), entry(&ends), step)?;
    }
    let shape: Shape = cuts.iter().map(|cut| cut.length).collect();
    node.set_shape(0, &shape)?;
    follow_elements(node, &input, &shape, &cuts)
}

fn cut<'a>(node: &Node<'a>, size: Dim<'a>, start: Dim<'a>, end: Dim<'a>, step: Dim<'a>) -> Outcome<Cut<'a>> {
    // A formula of a bound that is fed and may have either sign says less than a name does.
    let is_readable = |bound: Dim| bound.is_exact() || bound.at_least(0).holds() || bound.below(0).holds();
    let cut = match node.constant(step) {
        Some(0) => return Err(node.fail(Code::BadValue, "needs a step other than 0")),
        Some(step) if is_readable(start) && is_readable(end) => match step {
            1.. => {
                // TensorFlow's exporter spells a choice between two ends as a sum of products.
                let in_case = || forward(size.simplified(), start, end.simplified(), step).length;
                let (cut, by_cases) = (forward(size, start, end, step), node.by_cases(end, in_case));
                Cut { length: if by_cases.is_known() { by_cases } else { cut.length }, ..cut }
            }
            _ if is_plain(end) => backward(node, size, start, end, step),
            _ => backward_to_any_end(node, size, start, end, step),
        },
        _ => {
            // If a later node settles the sign of a bound, this rule runs again.
            [start, end].iter().for_each(|bound| _ = node.decide(bound.at_least(0)));
            Cut { first: Dim::UNKNOWN, length: node.chosen_by(BOUNDS, size), step: 1 }
        }
    };
    Ok(cut)
}

/// A bound counted from the front, and clamped on the side that its sign leaves open.
fn place<'a>(size: Dim<'a>, bound: Dim<'a>, lowest: i64, highest: Dim<'a>) -> Dim<'a> {
    match bound.constant() {
        Some(FAR..) if size.constant().is_none() => highest,
        Some(far) if far < -FAR && size.constant().is_none() => lowest.into(),
        Some(0..) => bound.min(highest),
        Some(_) => (bound + size).max(lowest),
        None => bound.at_least(0).select(bound.min(highest), (bound + size).max(lowest)),
    }
}

fn forward<'a>(size: Dim<'a>, start: Dim<'a>, end: Dim<'a>, step: i64) -> Cut<'a> {
    let is_near = |bound: Dim| bound.constant().is_none_or(|bound| bound.unsigned_abs() < FAR as u64);
    // The length is clamped at 0 anyway, which makes these two clamps needless.
    let first = if is_near(start) && start.at_least(0).holds() { start } else { place(size, start, 0, size) };
    let stop = if is_near(end) && end.below(0).holds() { end + size } else { place(size, end, 0, size) };
    Cut { first, length: steps_in((stop - first).max(0), step), step }
}

fn backward<'a>(node: &Node<'a>, size: Dim<'a>, start: Dim<'a>, end: Dim<'a>, step: i64) -> Cut<'a> {
    let first = place(size, start, 0, size - 1).min(size - 1);
    let runs_to_the_front = end.is(i64::MAX) || end.is(FAR);
    if runs_to_the_front {
        node.warn_of_difference(format_args!(
            "with a negative step reads the end {end} as the front, as onnxruntime does; the standard takes nothing"
        ));
        if size.constant().is_some() {
            node.keep_misread(&[0, 1, 2, 3, 4], "a negative step and the largest integer for an end");
        }
    }
    let stop = if runs_to_the_front { (-1).into() } else { place(size, end, -1, size - 1) };
    Cut { first, length: steps_in((first - stop).max(0), step.saturating_neg()), step }
}

/// Whether it is settled if onnxruntime reads this end of a backward slice as the front.
fn is_plain(end: Dim) -> bool {
    end.constant().is_some() || end.below(FAR).holds()
}

fn backward_to_any_end<'a>(node: &Node<'a>, size: Dim<'a>, start: Dim<'a>, end: Dim<'a>, step: i64) -> Cut<'a> {
    let in_case = || match end.simplified() {
        end if is_plain(end) => backward(node, size.simplified(), start, end, step).length,
        _ => Dim::UNKNOWN,
    };
    let length = node.by_cases(end, in_case);
    let what = format_args!("that its end {end} is not the largest integer, which onnxruntime reads as the front");
    if !length.is_known() && node.provided(end.below(FAR), what) {
        return backward(node, size, start, end, step);
    }
    Cut { first: Dim::UNKNOWN, length: if length.is_known() { length } else { node.chosen_by(BOUNDS, size) }, step: 1 }
}

fn steps_in(span: Dim, step: i64) -> Dim {
    if step >= FAR && span.constant().is_none() { span.min(1) } else { span.ceil_div(step) }
}

fn follow_elements<'a>(node: &Node<'a>, input: &[Dim<'a>], shape: &[Dim<'a>], cuts: &[Cut<'a>]) -> Outcome {
    if node.follows(0, 0..1) && cuts.iter().all(|cut| cut.first.constant().is_some()) {
        let source = static_shape(input);
        let position =
            |(&index, cut): (&usize, &Cut)| (cut.first.constant().unwrap_or(0) + index as i64 * cut.step) as usize;
        return node.pick_elements(
            0,
            0..1,
            &each_index(&static_shape(shape), |index| offset(&source, index.iter().zip(cuts).map(position))),
        );
    }
    if let Some(element) = node.alike(0) {
        return node.set_alike(0, element);
    }
    let mut long_axes = input.iter().zip(cuts).filter(|(size, _)| !size.is(1));
    if let Some(ramp) = node.ramp(0)
        && let (Some((_, cut)), None) = (long_axes.next(), long_axes.next())
        && let Some(step) = ramp.step.checked_mul(cut.step)
    {
        node.set_ramp(0, Ramp { start: ramp.start + cut.first * ramp.step, step });
    } else if input.iter().zip(cuts).all(|(size, cut)| size.is(cut.length)) {
        node.keep_extremes(0, 0);
    }
    Ok(())
}
