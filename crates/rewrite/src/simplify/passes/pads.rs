//! Moving a Pad into the Conv, the pool or the Pad after it.

use shapecheck_onnx::edit::AttributeValue;

use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::{Node, Value, from_front};

pub(super) fn absorb(proposals: &mut Proposals) {
    proposals.at_each(&["AveragePool", "Conv", "MaxPool"], padded);
    proposals.at_each(&["Pad"], merged);
}

/// What a Pad adds at the start of each axis, and then at the end of each.
pub(super) fn margins(pad: Node) -> Option<Vec<i64>> {
    let (rank, listed) = (pad.input(0)?.rank()?, pad.list("pads", 1, [])?);
    let axes = pad.list("axes", 3, 0..rank as i64).filter(|axes| 2 * axes.len() == listed.len())?;
    let mut margins = vec![0; 2 * rank];
    for (position, &axis) in axes.iter().enumerate() {
        let axis = from_front(axis, rank)?;
        (margins[axis], margins[rank + axis]) = (listed[position], listed[axes.len() + position]);
    }
    Some(margins)
}

/// Gives a copy of a Pad other margins.
pub(super) fn with_margins(pad: Node, input: Operand, margins: Vec<i64>, patch: &mut Patch) -> Operand {
    if pad.attribute("pads").is_none() {
        return patch.copy(pad, [(0, input), (1, Operand::list(&margins)), (3, Operand::Skipped)]);
    }
    let result = patch.copy(pad, [(0, input)]);
    patch.set("pads", AttributeValue::Ints(margins));
    result
}

/// The float that a Pad adds, if that is all it does.
fn filling(pad: Node) -> Option<f64> {
    (matches!(pad.text("mode"), None | Some(b"constant")) && margins(pad)?.iter().all(|&it| it >= 0)).then_some(())?;
    pad.input(2).map_or(Some(pad.float("value").unwrap_or(0.0)), Value::float)
}

fn merged(outer: Node) -> Option<Patch> {
    let (inner, mut patch) = (outer.input(0)?.private_maker(&["Pad"])?, Patch::at(outer));
    (filling(inner)?.to_bits() == filling(outer)?.to_bits()).then_some(())?;
    let sums = margins(inner)?.into_iter().zip(margins(outer)?).map(|(a, b)| a.checked_add(b));
    let result = with_margins(outer, inner.input(0)?.into(), sums.collect::<Option<_>>()?, &mut patch);
    patch.finish(outer.output()?, result, [inner])
}

fn padded(node: Node) -> Option<Patch> {
    let pad = node.input(0)?.private_maker(&["Pad"])?;
    let (input, margins, filling) = (pad.input(0)?, margins(pad)?, filling(pad)?);
    let (before, after) = margins.split_at(input.rank().filter(|&rank| rank > 2)?);
    let is_spatial = [before, after].iter().all(|side| side[..2] == [0, 0]);
    let own = match node.text("auto_pad") {
        None | Some(b"NOTSET") => node.ints("pads").unwrap_or_default(),
        Some(b"VALID") if node.ints("pads").is_none() => &[],
        _ => return None,
    };
    let added = before[2..].iter().chain(&after[2..]).zip(own.iter().chain(std::iter::repeat(&0)));
    let pads: Vec<i64> = added.map(|(added, own)| added.checked_add(*own)).collect::<Option<_>>()?;
    let pads_alike = match node.name() {
        "Conv" => filling == 0.0,
        "AveragePool" => filling == 0.0 && (node.int("count_include_pad") == Some(1) || own.iter().all(|&it| it == 0)),
        // A MaxPool passes over its padding. That is the same only if no element is less than the filling.
        _ => {
            filling.to_bits() == 0 && input.producer().is_some_and(|it| it.name() == "Relu")
                || filling == f64::NEG_INFINITY
        }
    };
    (is_spatial && pads_alike && (node.name() == "Conv" || pool_takes(node, input, &pads)?)).then_some(())?;

    let mut patch = Patch::at(node);
    let result = patch.copy(node, [(0, input.into())]);
    patch.set("auto_pad", None);
    patch.set("pads", AttributeValue::Ints(pads));
    if node.name() == "AveragePool" {
        patch.set("count_include_pad", AttributeValue::Int(1));
    }
    patch.finish(node.output()?, result, [pad])
}

/// A pool refuses an empty axis and padding as wide as its window. It treats a window that sticks out in its own way.
fn pool_takes(pool: Node, input: Value, pads: &[i64]) -> Option<bool> {
    let is_narrow = pads.iter().zip(pool.ints("kernel_shape")?.iter().cycle()).all(|(pad, window)| pad < window);
    let is_dense = pool.ints("dilations").unwrap_or_default().iter().all(|&dilation| dilation == 1);
    let (starts, ends) = pads.split_at(pads.len() / 2);
    let least =
        pool.ints("kernel_shape")?.iter().zip(starts).zip(ends).map(|((window, start), end)| window - start - end);
    let mut sizes = input.shape()?[2..].iter().zip(least);
    let fits = is_narrow && sizes.all(|(&size, least)| pool.view.questions.is_at_least(size, least.max(1).into()));
    Some(fits && is_dense && pool.int("ceil_mode").unwrap_or(0) == 0)
}
