//! Resize and Upsample. Scales are applied in single precision, as onnxruntime does.

use smallvec::SmallVec;

use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[(ONNX, &["Resize"], resize), (ONNX, &["Upsample"], upsample)];

const SCALES: usize = 2;
const SIZES: usize = 3;

/// Up to here, a size that is divided by another and multiplied by it again rounds to itself.
const MAX_ROUND_TRIP: i64 = 1 << 21;

/// Each axis gets a size, or a scale. An empty tensor stands for the input that is not used.
pub(super) fn resize(node: &Node) -> Outcome {
    if node.input_count() == 2 && node.opset() < 11 {
        return by_scales(node, scales(node, 1));
    }
    let is_given = |input| node.has_input(input) && node.count(input) != Some(0);
    match (is_given(SCALES), is_given(SIZES)) {
        (true, false) => by_scales(node, scales(node, SCALES)),
        (false, false) => Err(node.fail(Code::BadArity, "needs scales or sizes")),
        (true, true) if node.count(SCALES).is_some() && node.count(SIZES).is_some() => {
            Err(node.fail(Code::BadArity, "needs scales or sizes, but not both"))
        }
        (true, true) if node.count(SIZES).is_none() => by_scales(node, None),
        (_, true) => by_sizes(node),
    }
}

pub(super) fn upsample(node: &Node) -> Outcome {
    let constants = |scales: &[f32]| scales.iter().map(|&scale| Real::from(f64::from(scale))).collect();
    let scales = match (node.floats("scales"), node.float("height_scale").zip(node.float("width_scale"))) {
        _ if node.has_input(1) => scales(node, 1),
        (_, Some((height, width))) => Some(constants(&[1.0, 1.0, height, width])),
        (scales, None) => scales.map(constants),
    };
    by_scales(node, scales)
}

fn scales<'a>(node: &Node<'a>, input: usize) -> Option<Vec<Real<'a>>> {
    node.allow_any_rank(input);
    let scales = node.reals(input)?;
    if node.has_reals(input) && scales.iter().any(|scale| !scale.is_known()) {
        node.blame_input(input);
    }
    Some(scales)
}

/// The input's shape and the axes to change, of which there are `count`.
pub(super) fn listed_axes<'a>(node: &Node<'a>, count: Option<usize>) -> Outcome<(Shape<'a>, SmallVec<[usize; 6]>)> {
    let listed = node.ints("axes").filter(|axes| !axes.is_empty());
    let shape = match count.filter(|_| listed.is_none() && node.rank(0).is_none()) {
        Some(rank) => node.shape_of_rank(0, rank)?,
        None => node.shape(0)?,
    };
    let axes = listed.map_or_else(|| Ok((0..shape.rank()).collect()), |axes| node.distinct_axes(axes, shape.rank()))?;
    match count {
        Some(count) if count != axes.len() => Err(node.fail(
            Code::ShapeMismatch,
            format_args!("needs one entry for each of {} axes, but has {count}", axes.len()),
        )),
        _ => Ok((shape, axes)),
    }
}

fn by_scales<'a>(node: &Node<'a>, scales: Option<Vec<Real<'a>>>) -> Outcome {
    let (mut shape, axes) = listed_axes(node, scales.as_ref().map(Vec::len))?;
    if scales.is_none() {
        node.blame(Cause::Data);
    }
    for (index, &axis) in axes.iter().enumerate() {
        shape[axis] = scaled(node, shape[axis], scales.as_ref().map_or(Real::UNKNOWN, |scales| scales[index]))?;
    }
    let scale = |axis| axes.iter().position(|&it| it == axis).map(|index| scales.as_ref()?[index].constant());
    watch_interpolated_axes(node, shape.rank(), |axis| scale(axis).is_none_or(|scale| scale == Some(1.0)));
    if node.string("coordinate_transformation_mode") == Some("tf_crop_and_resize") && crops(node) {
        node.warn_of_difference("has scales and a region of interest: the standard scales the region, not the input");
    }
    node.set_shape(0, shape)
}

/// onnxruntime's CPU kernel interpolates only along some axes (`ScalesValidation` in upsamplebase.h).
fn watch_interpolated_axes(node: &Node, rank: usize, stays: impl Fn(usize) -> bool) {
    let is_supported = match (node.string("mode"), rank) {
        (Some("linear" | "bilinear"), 2 | 3) | (Some("cubic"), 2) => true,
        (Some("linear" | "bilinear"), 4) => stays(0) && (stays(1) || stays(3)),
        (Some("cubic"), 4) => stays(0) && (stays(1) || stays(3) && node.flag("antialias")),
        (Some("linear" | "bilinear"), 5) => stays(0) && stays(1),
        (mode, _) => !matches!(mode, Some("linear" | "bilinear" | "cubic")),
    };
    if !is_supported {
        node.leave_unchecked();
    }
}

/// Whether the region of interest is known to be other than the whole input.
fn crops(node: &Node) -> bool {
    let Some(region) = node.has_input(1).then(|| node.float_constants(1)).flatten() else { return false };
    let (starts, ends) = region.split_at(region.len() / 2);
    starts.iter().zip(ends).any(|(start, end)| end - start != 1.0)
}

fn scaled<'a>(node: &Node<'a>, size: Dim<'a>, scale: Real<'a>) -> Outcome<Dim<'a>> {
    Ok(match (size.constant(), scale.constant()) {
        (None, Some(1.0)) => size,
        (_, Some(scale)) if scale <= 0.0 || !scale.is_finite() => {
            return Err(node.fail(Code::BadValue, format_args!("needs positive scales, but is given {scale}")));
        }
        (Some(0), _) => size,
        (Some(size), Some(scale)) => {
            let result = whole(size as f32 * scale as f32);
            if result.constant().is_some_and(|result| result != (size as f64 * scale) as i64) {
                let scale = scale as f32;
                node.warn_of_difference(format_args!("scales {size} by {scale} to {result} in single precision, as onnxruntime does; onnx's inference differs"));
                node.keep_misread(&[0, 1, SCALES], "a scale that single precision rounds otherwise");
            }
            result
        }
        _ => {
            let product = Real::of(size, FloatFormat::SINGLE).times(scale, FloatFormat::SINGLE);
            node.to_integer(product, Rounding::Down, FloatFormat::SINGLE)
        }
    })
}

/// A size that is not negative, rounded down.
fn whole<'a>(size: f32) -> Dim<'a> {
    if size < 2f32.powi(63) { (size as i64).into() } else { Dim::from(i64::MAX) + 1 }
}

fn by_sizes(node: &Node) -> Outcome {
    node.require_vector_or_stored(SIZES)?;
    let is_flat = node.rank(SIZES) != Some(1) && !node.is_stored(SIZES);
    if (is_flat || node.count(SIZES).is_none()) && node.rank(0).is_some() {
        node.keep_unseen(&[0], "an unknown number of sizes");
    }
    let (mut shape, mut axes) = listed_axes(node, node.count(SIZES))?;
    let mut sizes = node.flat_sizes_of_length(SIZES, axes.len())?;
    let policy = node.choice("keep_aspect_ratio_policy", &["stretch", "not_larger", "not_smaller"])?;
    if policy != "stretch" {
        if let Some(listed) = node.ints("axes").filter(|listed| listed.iter().any(|&axis| axis < 0)) {
            node.warn_of_difference("keeps the aspect ratio, and then leaves a negative axis as it is, as onnxruntime does; the standard resizes it");
            node.keep_misread(&[0, SIZES], "a negative axis whose aspect ratio is kept");
            let kept = || (0..listed.len()).filter(|&index| listed[index] >= 0);
            (axes, sizes) = (kept().map(|index| axes[index]).collect(), kept().map(|index| sizes[index]).collect());
        }
        let before: Shape = axes.iter().map(|&axis| shape[axis]).collect();
        for (&before, &size) in before.iter().zip(&sizes) {
            node.refuse_empty(&[before], || size.equals(0), "entries on an axis that it resizes")?;
        }
        sizes = in_proportion(node, &before, &sizes, policy == "not_larger")
            .unwrap_or_else(|| axes.iter().map(|_| Dim::UNKNOWN).collect());
    } else {
        for (&axis, &size) in axes.iter().zip(&sizes) {
            // The whole condition, that both are 0 or neither is, would be a line of the contract that helps nobody.
            if size.at_least(1).holds() {
                node.require(shape[axis].at_least(1), "entries on an axis that it resizes")?;
            }
            node.refuse_empty(&[size], || shape[axis].equals(0), "a size of 0 only for an axis that is empty")?;
        }
    }
    let before = shape.clone();
    axes.iter().zip(&sizes).for_each(|(&axis, &size)| shape[axis] = size);
    watch_interpolated_axes(node, shape.rank(), |axis| shape[axis].equals(before[axis]).holds());
    node.set_shape(0, shape)
}

/// The sizes under one scale for all axes: the least that `wanted` asks for, or the greatest.
///
/// At a tie, the floats' error decides the rounding. So only constants have a formula, and axes that are all equal.
fn in_proportion<'a>(node: &Node<'a>, before: &[Dim<'a>], wanted: &[Dim<'a>], takes_least: bool) -> Option<Shape<'a>> {
    let floats =
        |sizes: &[Dim<'a>]| sizes.iter().map(|&size| Some(node.constant(size)? as f32)).collect::<Option<Vec<_>>>();
    if let Some((before, wanted)) = floats(before).zip(floats(wanted)) {
        let scales =
            before.iter().zip(wanted).map(|(&before, wanted)| if before == 0.0 { 1.0 } else { wanted / before });
        let scale = scales.reduce(if takes_least { f32::min } else { f32::max })?;
        if before.iter().any(|size| size.max(scale * size) >= 2f32.powi(24)) {
            node.warn_of_difference(
                "keeps the aspect ratio in single precision, as onnxruntime does, which is inexact at these sizes",
            );
        }
        return Some(before.iter().map(|size| whole((scale * size).round())).collect());
    }
    let size = wanted.iter().copied().reduce(if takes_least { Dim::min } else { Dim::max })?;
    let is_square = before.iter().all(|other| other.is(before[0]));
    (is_square && node.trust_floats(size.at_most(MAX_ROUND_TRIP))).then(|| before.iter().map(|_| size).collect())
}
