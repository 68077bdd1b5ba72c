//! Normalisations. Each keeps its input's shape.

use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["BatchNormalization"], batch_normalization),
    (ONNX, &["InstanceNormalization"], instance_normalization),
    (ONNX, &["GroupNormalization"], group_normalization),
    (ONNX, &["LayerNormalization", "RMSNormalization"], layer_normalization),
    (ONNX, &["LpNormalization"], lp_normalization),
    (ONNX, &["LRN"], local_response_normalization),
    (ONNX, &["MeanVarianceNormalization"], mean_variance_normalization),
];

/// Gives the result the input's shape, and returns it.
fn keep_shape<'a>(node: &Node<'a>, least_rank: usize) -> Outcome<Shape<'a>> {
    node.set_shape_like(0, 0);
    node.shape_of_min_rank(0, least_rank)
}

/// The parameters and the statistics have one entry for each channel or, in old versions, for each activation.
fn batch_normalization(node: &Node) -> Outcome {
    node.set_shape_like(0, 0);
    let expected = if node.on_unless_zero("training_mode") { 3 } else { 1 };
    if node.opset() >= 14 && node.output_count() != expected {
        let message = format_args!("needs 3 outputs with training_mode and 1 without, but has {}", node.output_count());
        return Err(node.fail(Code::BadArity, message));
    }
    if node.output_count() > 1 {
        node.keep_overwritten([3, 4]);
    }
    let statistics = match node.rank(0) {
        _ if (7..9).contains(&node.opset()) && !node.on_if_one("spatial") => node.shape_of_min_rank(0, 2)?[1..].into(),
        Some(_) => shape![node.shape_of_min_rank(0, 1)?.get(1).copied().unwrap_or(1.into())],
        None => node.shape_of_rank(1, 1)?,
    };
    (1..node.output_count()).try_for_each(|output| node.set_shape(output, &statistics))?;
    (1..5).try_for_each(|input| node.require_shape(input, &statistics))
}

fn instance_normalization(node: &Node) -> Outcome {
    let channels = keep_shape(node, 3)?[1];
    (1..3).try_for_each(|input| node.require_shape(input, [channels]))
}

/// The scale and the bias have one entry for each channel or, before opset 21, for each group. One for all runs too.
fn group_normalization(node: &Node) -> Outcome {
    let (shape, groups) = (keep_shape(node, 2)?, node.positive("num_groups")?);
    let channels = shape[1];
    // onnxruntime runs this as a function, whose Reshapes read a 0 as a size to copy. Two in the middle may cancel.
    let cancels = || {
        let empty_axes: Dim = shape.iter().map(|size| size.equals(0).indicator()).sum();
        shape[0].at_least(1) & shape[shape.rank() - 1].at_least(1) & empty_axes.at_least(2)
    };
    node.refuse_empty(&shape, cancels, "an input that is not empty")?;
    node.require(channels.divisible_by(groups), format_args!("its {channels} channels to form {groups} equal groups"))?;
    let expected = if node.opset() < 21 { groups.into() } else { channels };
    for input in 1..3 {
        let count = node.try_shape(input).map_or(Dim::UNKNOWN, |shape| shape.iter().copied().product());
        let what = format_args!("{expected} entries in its input {}", node.input_name(input));
        node.require(count.equals(expected) | count.equals(1), what)?;
    }
    Ok(())
}

/// The statistics have size 1 from `axis` on.
pub(super) fn layer_normalization(node: &Node) -> Outcome {
    let stashed = node.elem_attribute("stash_type")?.unwrap_or(ElemType::Float);
    (1..node.output_count()).for_each(|output| node.set_elem(output, stashed));
    let shape = keep_shape(node, 1)?;
    let mut statistics = shape.clone();
    let normalised = &mut statistics[node.axis_attribute("axis", shape.rank())?..];
    node.require_entries(normalised, "entries to normalise")?;
    normalised.fill(1.into());
    (1..node.output_count()).try_for_each(|output| node.set_shape(output, &statistics))?;
    (1..node.input_count()).try_for_each(|input| node.require_broadcasts_to(input, &shape))
}

fn lp_normalization(node: &Node) -> Outcome {
    node.axis_attribute("axis", keep_shape(node, 1)?.rank()).map(drop)
}

fn local_response_normalization(node: &Node) -> Outcome {
    keep_shape(node, 2)?;
    node.positive("size").map(drop)
}

/// onnxruntime ignores the axes that the input lacks, as long as one is left.
fn mean_variance_normalization(node: &Node) -> Outcome {
    let rank = keep_shape(node, 0)?.rank();
    let checked = node.ints("axes").unwrap_or_default().iter().map(|&axis| node.axis(axis, rank).map(drop));
    checked.reduce(Result::or).unwrap_or(Ok(()))
}
