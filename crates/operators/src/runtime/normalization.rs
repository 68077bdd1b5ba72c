//! Normalisations, most of them fused with a sum or a gate.

use super::{MICROSOFT, rows_and_width, set_shapes_like, shape_of_either_rank, share, with_width};
use crate::elementwise::same_shape;
use crate::normalization::layer_normalization;
use crate::prelude::*;
use crate::{Entry, ONNX, reshape};

pub(crate) const RULES: &[Entry] = &[
    (ONNX, &["SimplifiedLayerNormalization"], simplified_layer),
    (MICROSOFT, &["SkipLayerNormalization", "SkipSimplifiedLayerNormalization"], skip_layer),
    (MICROSOFT, &["GroupNorm", "SkipGroupNorm"], group),
    (MICROSOFT, &["GatedRMSNorm"], gated),
    (MICROSOFT, &["QOrderedLayerNormalization"], same_shape),
];

/// Its inference gives the statistics the size 1 on `axis` alone.
fn simplified_layer(node: &Node) -> Outcome {
    layer_normalization(node)?;
    let shape = node.shape(0)?;
    if node.has_output(1) && shape[node.axis_attribute("axis", shape.rank())? + 1..].iter().any(|size| !size.is(1)) {
        node.keep_misread(&[0], "statistics over several axes");
    }
    Ok(())
}

/// Only the last two axes of the skip must match: the kernel repeats it over the batch.
fn skip_layer(node: &Node) -> Outcome {
    set_shapes_like(node, &[(0, 0), (3, 0)])?;
    let input = shape_of_either_rank(node, 0, [2, 3])?;
    let (rows, hidden) = (&input[..input.rank() - 1], input[input.rank() - 1]);
    (1..3).try_for_each(|output| node.set_shape(output, with_width(rows, 1)))?;
    (2..5).try_for_each(|input| node.require_shape(input, [hidden]))?;
    node.require_entries(&[hidden], "entries to normalise")?;
    match (&*input, &*node.shape(1)?) {
        (&[_, length, _], &[batch, _, _]) => node.require_shape(1, [batch, length, hidden]),
        _ => node.require_shape(1, &input[input.rank() - 2..]),
    }
}

fn group(node: &Node) -> Outcome {
    let input = node.shape_of_rank(0, 4)?;
    (0..2).try_for_each(|output| node.set_shape(output, &input))?;
    let channels = input[if node.flag("channels_last") { 3 } else { 1 }];
    share(node, channels, node.positive("groups")?, "groups")?;
    [1, 2, 4].into_iter().try_for_each(|input| node.require_shape(input, [channels]))
}

/// The last axis is normalised in runs as long as the scale.
fn gated(node: &Node) -> Outcome {
    same_shape(node)?;
    node.require_shape(2, node.shape(0)?)?;
    let (width, run) = (rows_and_width(node, 0)?.1, reshape::count(&node.shape(1)?));
    node.require(width.divisible_by(run), format_args!("a width that the {run} scales divide, and has {width}"))
}
