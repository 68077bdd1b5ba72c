//! Changing the element type.

use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["Cast"], cast),
    (ONNX, &["CastLike"], |node| convert(node, node.elem(1))),
    (ONNX, &["BitCast"], bit_cast),
];

fn cast(node: &Node) -> Outcome {
    node.set_shape_like(0, 0);
    // The first version spells the type out.
    let to = match node.string("to") {
        Some(name) => ElemType::from_name(&name.to_ascii_lowercase()),
        None => node.elem_attribute("to")?,
    };
    let to = to.ok_or_else(|| node.fail(Code::BadAttribute, "needs the attribute to to name an element type"))?;
    convert(node, Some(to))
}

fn convert(node: &Node, to: Option<ElemType>) -> Outcome {
    node.set_elem(0, to);
    node.set_shape_like(0, 0);
    let Some((from, to)) = node.elem(0).zip(to) else { return Ok(()) };
    if !to.is_float() {
        node.keep_rounded_float16();
    }
    if from == to {
        node.pass_through(0, 0);
    } else if !node.input(0).is_small() {
        convert_extremes(node, from, to);
    } else if let Some(precision) = FloatFormat::of(from).filter(|_| node.has_reals(0)) {
        return convert_reals(node, precision, to);
    } else if let Some(precision) = FloatFormat::of(to) {
        // A constant is left to the kernel, and what is fed is not worth following.
        if let Some(integers) = node.input(0).symbolic_elements() {
            node.set_reals(0, integers.iter().map(|&integer| Real::of(integer, precision)));
        }
    } else if let Some(elements) = (node.tracks(0) && !from.is_float()).then(|| node.elements(0)).flatten() {
        node.set_elements(0, elements.iter().map(|&integer| narrow(integer, to)).collect::<Shape>())?;
    }
    Ok(())
}

fn narrow(integer: Dim, to: ElemType) -> Dim {
    match to {
        ElemType::Bool => integer.is_true().indicator(),
        // A kernel knows what a constant wraps around to.
        ElemType::Int32 if integer.constant().is_none() && !fits_int32(integer) => Dim::UNKNOWN,
        _ => integer,
    }
}

fn fits_int32(integer: Dim) -> bool {
    integer.stays_within(i32::MAX.into())
}

fn convert_reals<'a>(node: &Node<'a>, from: FloatFormat, to: ElemType) -> Outcome {
    let reals = node.reals(0).unwrap_or_default().into_iter();
    if let Some(precision) = FloatFormat::of(to) {
        node.set_reals(0, reals.map(|real| real.cast(from, precision)));
    } else if node.tracks(0) && to != ElemType::Bool {
        if reals.clone().any(|real| !real.is_known()) {
            node.blame_input(0);
        }
        node.set_elements(0, reals.map(|real| node.to_integer(real, Rounding::TowardZero, from)).collect::<Shape>())?;
    }
    Ok(())
}

/// Rounding keeps the order of elements, so the least stays the least.
fn convert_extremes(node: &Node, from: ElemType, to: ElemType) {
    match (FloatFormat::of(from).zip(node.real_extremes(0)), FloatFormat::of(to)) {
        (Some((from, ends)), Some(to)) => node.set_real_extremes(0, ends.map(|end| end.cast(from, to))),
        (Some((from, ends)), None) if matches!(to, ElemType::Int32 | ElemType::Int64) => {
            let [least, greatest] = ends.map(|end| node.to_integer(end, Rounding::TowardZero, from));
            if to == ElemType::Int64 || fits_int32(least) && fits_int32(greatest) {
                node.set_extremes(0, &[Extremes { least, greatest }]);
            }
        }
        (None, Some(to)) if node.has_extremes(0) && to >= FloatFormat::SINGLE => {
            if let Some(Extremes { least, greatest }) = node.extremes(0) {
                node.set_real_extremes(0, [least, greatest].map(|end| Real::of(end, to)));
            }
        }
        _ => keep_indices(node, to),
    }
}

fn keep_indices(node: &Node, to: ElemType) {
    let fits = |ends: Extremes| fits_int32(ends.least) && fits_int32(ends.greatest);
    if to == ElemType::Int32 && node.has_extremes(0) && !node.extremes(0).is_some_and(fits) {
        return;
    }
    node.keep_indices(0, 0);
}

/// The bits stay, so the two types have one width.
fn bit_cast(node: &Node) -> Outcome {
    let to = node.elem_attribute("to")?;
    node.set_elem(0, to);
    node.set_shape_like(0, 0);
    match node.elem(0).zip(to) {
        Some((from, to)) if from.bits() != to.bits() => {
            Err(node.fail(Code::TypeMismatch, format_args!("needs types of one width, but {from} and {to} differ")))
        }
        _ => Ok(()),
    }
}
