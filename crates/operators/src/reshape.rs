//! Operators that keep the elements in their order and only change the shape, and those that read a shape.

use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["Shape"], shape),
    (ONNX, &["Size"], size),
    (ONNX, &["Reshape"], |node| keeping_total(node, reshape)),
    (ONNX, &["Flatten"], flatten),
    (ONNX, &["Squeeze"], |node| keeping_total(node, squeeze)),
    (ONNX, &["Unsqueeze"], |node| keeping_total(node, unsqueeze)),
];

pub(super) fn count<'a>(shape: &[Dim<'a>]) -> Dim<'a> {
    shape.iter().copied().product()
}

fn set_reshaped<'a>(node: &Node<'a>, shape: Shape<'a>) -> Outcome {
    node.set_shape(0, shape)?;
    node.keep_elements(0, 0)
}

/// Runs a rule, and keeps the number of elements if it cannot tell the rank.
fn keeping_total(node: &Node, rule: fn(&Node) -> Outcome) -> Outcome {
    let outcome = rule(node);
    if let Some(total) = node.output(0).rank().is_none().then(|| node.input(0).total()).flatten() {
        node.set_total(0, total);
    }
    outcome
}

fn shape(node: &Node) -> Outcome {
    let Some(shape) = node.try_shape(0) else { return node.set_rank(0, 1) };
    let rank = shape.rank() as i64;
    let clamp = |axis: i64| (if axis < 0 { axis + rank } else { axis }).clamp(0, rank) as usize;
    let (start, end) = (clamp(node.try_int("start").unwrap_or(0)), clamp(node.try_int("end").unwrap_or(rank)));
    let sizes = &shape[start..end.max(start)];
    node.set_shape(0, shape![sizes.len() as i64])?;
    node.set_elements(0, sizes)
}

fn size(node: &Node) -> Outcome {
    node.set_shape(0, [])?;
    node.set_elements(0, [node.input(0).total().unwrap_or(Dim::UNKNOWN)])
}

/// An entry of 0 copies the input's size unless `allowzero` is set, and -1 takes what is left.
fn reshape(node: &Node) -> Outcome {
    let target = match node.ints("shape") {
        Some(sizes) => sizes.iter().map(|&size| size.into()).collect(),
        None if node.has_input(1) => node.sizes(1)?,
        None => return Err(node.fail(Code::BadAttribute, "needs the attribute shape")),
    };
    let input = node.try_shape(0);
    let mut rests = (0..target.rank()).filter(|&axis| target[axis].is(-1));
    let rest = rests.next();
    if rests.next().is_some() {
        return Err(node.fail(Code::BadValue, format_args!("can infer only one size, but its target is {target}")));
    }
    let entry = |axis| if Some(axis) == rest { Ok(1.into()) } else { entry(node, &target, axis, input.as_ref()) };
    let mut shape = (0..target.rank()).map(entry).collect::<Outcome<Shape>>()?;
    if node.flag("allowzero") && !node.on_if_one("allowzero") && target.iter().any(|size| size.is(0)) {
        node.keep_misread(&[0, 1], "a 0 in its target and an allowzero other than 0 and 1");
    }
    let has_zero = rest.is_some() && node.on_if_one("allowzero") && shape.iter().any(|size| size.is(0));
    if has_zero {
        // onnxruntime's inference refuses such a target, so it runs only where the target is computed.
        if node.input(1).is_literal() {
            return Err(
                node.fail(Code::BadValue, format_args!("cannot infer the -1 beside a 0 in its target {target}"))
            );
        }
        node.note_hazard(Hazard::RefusedIfSeen { input: 1, fault: "a 0 beside the -1 of its target" });
    }
    // Beside a 0, the -1 follows from the input's sizes, and their product does not tell it.
    match (rest, &input.or_else(|| Some(shape![node.input(0).total().filter(|_| !has_zero)?]))) {
        (Some(axis), Some(input)) if has_zero => shape[axis] = remainder_beside_zero(node, input, &shape, &target)?,
        (Some(axis), Some(input)) => shape[axis] = remainder(node, input, &shape, &target)?,
        (Some(axis), None) => shape[axis] = Dim::UNKNOWN,
        (None, Some(input)) => require_same_count(node, input, &mut shape, &target)?,
        (None, None) => {}
    }
    set_reshaped(node, shape)
}

/// The size that an entry other than a plain -1 asks for.
///
/// An entry that is a formula might be -1 or 0 at some sizes, and would then mean something else. For an input
/// `[a, b]`, and without `allowzero`:
///
/// | Target | Entry | Size | Because |
/// |---|---|---|---|
/// | `[4, -1]` | `4` | 4 | A positive number is itself |
/// | `[0, -1]` | `0` | `a` | A 0 copies the input's size |
/// | `[-2, b]`, `[1, 1, 0]` | `-2`, `0` | An error | There is no such size, or no such axis to copy |
/// | `[n + 1, -1]` | `n + 1` | `n + 1` | It is never 0 or -1 |
/// | `[n - 1, -1]` | `n - 1` | See [`positive_entry`] | It is required not to be negative, since one -1 is the limit |
/// | `[n - 1, b]` | `n - 1` | See [`positive_entry`] | It is assumed not to be -1. If it cannot be, it is unknown. |
fn entry<'a>(node: &Node<'a>, target: &[Dim<'a>], axis: usize, input: Option<&Shape<'a>>) -> Outcome<Dim<'a>> {
    let (entry, copies_zero) = (target[axis], !node.on_if_one("allowzero"));
    let copied = input.map_or(Some(Dim::UNKNOWN), |input| input.get(axis).copied());
    match entry.constant() {
        Some(..=-2) => return Err(node.fail(Code::BadValue, format_args!("cannot give an axis the size {entry}"))),
        Some(0) if copies_zero => {
            return copied.ok_or_else(|| {
                node.fail(Code::BadValue, format_args!("cannot copy axis {axis}, which its input lacks"))
            });
        }
        Some(_) => return Ok(entry),
        None if entry.least() >= 1 => return Ok(entry),
        None => {}
    }
    if target.iter().any(|other| other.is(-1)) {
        node.require(
            entry.at_least(0),
            format_args!("the size {entry} not to be negative, since another is inferred"),
        )?;
    } else if !node.assume(entry.at_least(0), format_args!("that its target's entry {entry} is not -1")) {
        return Ok(unknown_entry(node, entry));
    }
    match copied.filter(|_| copies_zero) {
        Some(copied) => positive_entry(node, target, axis, input, copied),
        None => {
            let what = format_args!("the size {entry} not to be 0, since its input has no such axis to copy");
            node.require(entry.at_least(i64::from(copies_zero)), what).map(|()| entry)
        }
    }
}

/// The size for an entry that is not negative, and that at 0 would give the size `copied`.
///
/// | Input | Target | Entry | Size | Because |
/// |---|---|---|---|---|
/// | `[a, b]` | `[a, -1]` | `a` | `a` | Where it is 0, so is the size that it copies |
/// | `[a, b]` | `[b, a]` | `b` | `b` | It is assumed not to be 0 |
/// | `[2, k]` | `[k, 2]` | `k`, from data | `k` | At 0 the result would be `[2, 2]` and the input empty, so `k >= 1` is required |
/// | `[a, b]` | `[k, -1]` | `k`, from data | Unknown | It may be `k` or `a` |
fn positive_entry<'a>(
    node: &Node<'a>,
    target: &[Dim<'a>],
    axis: usize,
    input: Option<&Shape<'a>>,
    copied: Dim<'a>,
) -> Outcome<Dim<'a>> {
    let entry = target[axis];
    let copies_itself = entry.is(copied) || entry.equals(0).implies(copied.equals(0));
    let assumption = format_args!("that its target's entry {entry} is not 0, which would copy a size");
    if copies_itself || node.assume(entry.at_least(1), assumption) {
        return Ok(entry);
    }
    if input.is_some_and(|input| cannot_copy(input, target, axis)) {
        node.require(entry.at_least(1), format_args!("the size {entry} not to be 0, which would copy a size"))?;
        return Ok(entry);
    }
    Ok(unknown_entry(node, entry))
}

fn unknown_entry<'a>(node: &Node<'a>, entry: Dim<'a>) -> Dim<'a> {
    node.blame_dim(entry);
    node.unknown()
}

/// Whether an entry of 0 would leave the input empty and the result not.
fn cannot_copy<'a>(input: &[Dim<'a>], target: &[Dim<'a>], axis: usize) -> bool {
    let is_full = |(other, entry): (usize, &Dim)| match other == axis || entry.is(0) {
        true => input.get(other).is_some_and(|size| size.at_least(1).holds()),
        false => entry.at_least(1).holds(),
    };
    target.iter().enumerate().all(is_full) && target[axis].equals(0).implies(count(input).equals(0))
}

/// The elements of both shapes, less the factors that they share: `[n, 6*k]` and `[n, k, 2]` leave 6 and 2.
fn cancelled<'a>(input: &[Dim<'a>], output: &[Dim<'a>]) -> (Dim<'a>, Dim<'a>) {
    let (mut numerator, mut factors) = (Shape::from(input), Shape::new());
    for &size in output {
        match numerator.iter().position(|other| other.is(size) && !size.is(0)) {
            Some(shared) => _ = numerator.remove(shared),
            None => factors.push(size),
        }
    }
    let (mut numerator, mut denominator) = (count(&numerator), Dim::from(1));
    for &factor in &factors {
        match factor.constant().is_none().then(|| numerator.exact_quotient(factor)).flatten() {
            Some(quotient) => numerator = quotient,
            None => denominator = denominator * factor,
        }
    }
    (numerator, denominator)
}

/// What -1 stands for, beside the other sizes.
fn remainder<'a>(node: &Node<'a>, input: &[Dim<'a>], others: &[Dim<'a>], target: &Shape<'a>) -> Outcome<Dim<'a>> {
    for &size in others.iter().filter(|size| size.least() < 1) {
        if size.is(0) {
            node.require(size.at_least(1), "the sizes beside its -1 not to be 0")?;
        } else if !node.on_if_one("allowzero") {
            node.require(size.at_least(1), format_args!("the size {size} not to be 0, to infer the -1 beside it"))?;
        } else if !node
            .assume(size.at_least(1), format_args!("that the size {size} is not 0, to infer the -1 beside it"))
        {
            node.blame_dim(size);
            return Ok(Dim::UNKNOWN);
        }
    }
    let (numerator, denominator) = cancelled(input, others);
    let what = format_args!("the elements of {} to divide evenly into {target}", Shape::from(input));
    node.require(numerator.divisible_by(denominator), what)?;
    let rest = numerator.floor_div(denominator);
    // The whole count may cancel where its factors do not: `n//(4*k)*k` is `n//4` if `4*k` divides `n`.
    if rest.is_partial() {
        node.equate(rest, count(input).floor_div(count(others)));
    }
    Ok(rest)
}

/// The standard forbids a 0 beside the -1 under `allowzero`. onnxruntime divides the sizes that are not 0, so that
/// `[1, 0, 8]` and the target `[1, 0, -1]` give `[1, 0, 8]`.
fn remainder_beside_zero<'a>(
    node: &Node<'a>,
    input: &[Dim<'a>],
    others: &[Dim<'a>],
    target: &Shape<'a>,
) -> Outcome<Dim<'a>> {
    node.require(count(input).equals(0), format_args!("an empty input, since its target {target} has a 0"))?;
    let [before, after] = [input, others].map(|sizes| sizes.iter().map(|size| size.max(1)).collect::<Shape>());
    let (numerator, denominator) = cancelled(&before, &after);
    let what = format_args!("the sizes of {} that are not 0 to divide evenly into {target}", Shape::from(input));
    node.require(numerator.divisible_by(denominator), what)?;
    Ok(numerator.floor_div(denominator))
}

fn require_same_count<'a>(node: &Node<'a>, input: &Shape<'a>, output: &mut Shape<'a>, target: &[Dim<'a>]) -> Outcome {
    // The count tells what an entry of 0 or -1 stands for, but only if the other sizes leave elements to count.
    let is_open = |(size, entry): &(&Dim<'a>, &Dim<'a>)| entry.constant().is_none() && !size.is(**entry);
    let is_full = |(size, _): (&Dim<'a>, _)| {
        node.assume(size.at_least(1), format_args!("that the size {size} is not 0, to infer the one beside it"))
    };
    let entries = || output.iter().zip(target);
    let cancels = !entries().any(|entry| is_open(&entry)) || entries().filter(|entry| !is_open(entry)).all(is_full);
    output.iter_mut().filter(|size| !size.is_known()).for_each(|size| *size = node.unknown());
    let (mut before, mut after) = if cancels { cancelled(input, output) } else { (count(input), count(output)) };
    let mut is_equal = before.equals(after);
    // Then only an empty input can pass.
    if !is_equal.holds() && (!is_equal).is_proved() {
        (before, after) = (count(input), count(output));
        is_equal = before.equals(after);
    }
    let clash = |stop: Stop| {
        let odd = |shape: &Shape<'a>, other: &Shape<'a>| {
            shape.iter().copied().find(|size| !other.iter().any(|other| other.is(*size)))
        };
        stop.about_sizes([odd(input, output), odd(output, input)].map(|size| size.unwrap_or(Dim::UNKNOWN)))
    };
    node.require(is_equal, format_args!("{input} and its target {output} to have as many elements")).map_err(clash)?;
    // The requirement may have been split into cases, which no longer say that these two are one number.
    if before.is_partial() || after.is_partial() {
        node.equate(before, after);
    }
    Ok(())
}

fn flatten(node: &Node) -> Outcome {
    let axis = node.int("axis")?;
    let Some(shape) = node.try_shape(0) else {
        return node.set_shape(0, shape![if axis == 0 { 1.into() } else { Dim::UNKNOWN }, Dim::UNKNOWN]);
    };
    let axis = if axis == shape.rank() as i64 { shape.rank() } else { node.axis(axis, shape.rank())? };
    set_reshaped(node, shape![count(&shape[..axis]), count(&shape[axis..])])
}

/// Without axes, or with none listed, every axis of size 1 goes.
fn squeeze(node: &Node) -> Outcome {
    let shape = node.shape(0)?;
    let axes = match node.listed("axes", 1) {
        Listed::Known(axes) if !axes.is_empty() => axes,
        Listed::Fed(count) => return squeeze_fed(node, &shape, count.ok_or(Stop::UNKNOWN)?),
        listed => {
            let has_empty_list = matches!(listed, Listed::Known(_));
            if has_empty_list && shape.iter().any(|size| node.decide(size.equals(1)) != Some(false)) {
                node.keep_misread(&[0, 1], "an empty list of axes");
            }
            let mut kept = Shape::new();
            for &size in &shape {
                node.blame(Cause::NoFormula);
                node.blame_dim(size);
                kept.extend((!node.decide(size.equals(1)).ok_or(Stop::UNKNOWN)?).then_some(size));
            }
            if has_empty_list && kept.rank() != shape.rank() {
                node.warn_of_difference("with an empty list of axes removes every axis of size 1, as in onnxruntime; onnx's inference removes none");
            }
            return set_reshaped(node, kept);
        }
    };
    let axes = axes.iter().map(|&axis| node.axis(axis, shape.rank())).collect::<Outcome<Vec<_>>>()?;
    for &axis in &axes {
        let size = shape[axis];
        node.require(size.equals(1), format_args!("axis {axis} to have the size 1, and it has {size}"))
            .map_err(|stop| stop.about_sizes([size, Dim::UNKNOWN]))?;
    }
    set_reshaped(node, (0..shape.rank()).filter(|axis| !axes.contains(axis)).map(|axis| shape[axis]).collect())
}

/// If only one axis can be 1, it is the one. Otherwise several fed axes leave the rank open, since they may repeat.
fn squeeze_fed<'a>(node: &Node<'a>, shape: &Shape<'a>, count: usize) -> Outcome {
    let kept: Shape = shape.iter().copied().filter(|size| (!size.equals(1)).holds()).collect();
    let too_many = || node.fail(Code::BadAxis, format_args!("cannot remove {count} axes from {shape}"));
    match shape.rank().checked_sub(1).ok_or_else(too_many)? {
        rank if rank == kept.rank() => node.set_shape(0, kept),
        rank if count == 1 => node.set_rank(0, rank),
        _ => Err(node.give_up(Cause::Data)),
    }
}

fn unsqueeze(node: &Node) -> Outcome {
    let mut shape = node.shape(0)?;
    let axes = match node.listed("axes", 1) {
        Listed::Known(axes) => axes,
        Listed::Fed(count) => {
            let rank = shape.rank().saturating_add(count.ok_or(Stop::UNKNOWN)?);
            node.limit_rank(rank)?;
            let size = if shape.iter().all(|size| size.is(1)) { 1.into() } else { Dim::UNKNOWN };
            return node.set_shape(0, vec![size; rank]);
        }
        Listed::Absent => return Err(node.fail(Code::BadAttribute, "needs axes")),
    };
    node.limit_rank(shape.rank() + axes.len())?;
    let mut axes = node.distinct_axes(&axes, shape.rank() + axes.len())?;
    axes.sort_unstable();
    axes.into_iter().for_each(|axis| shape.insert(axis, 1));
    set_reshaped(node, shape)
}
