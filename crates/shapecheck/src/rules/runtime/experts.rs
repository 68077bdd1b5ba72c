//! Mixtures of experts, and hyper-connections, which mix several residual streams.

use super::{MICROSOFT, require_count, rows_and_width, shape_of_either_rank, share, with_width};
use crate::rule::{Dim, Node, Outcome, Shape};
use crate::rules::{Entry, reshape};

pub(in crate::rules) const RULES: &[Entry] = &[
    (MICROSOFT, &["MoE", "QMoE"], |node| mixture(node).and_then(|()| shape_of_either_rank(node, 0, [2, 3]).map(drop))),
    (MICROSOFT, &["MoEPacked"], mixture),
    (MICROSOFT, &["MoEGroupRouter"], router),
    (MICROSOFT, &["BranchwiseRMSNorm"], |node| keep_streams(node).map(drop)),
    (MICROSOFT, &["HyperConnectionPreMix"], pre_mix),
    (MICROSOFT, &["HyperConnectionPostMix"], post_mix),
    (MICROSOFT, &["HyperConnectionLowRankMix"], low_rank_mix),
    (MICROSOFT, &["EngramGate"], engram_gate),
];

/// The router scores each expert for each token. The weights' other axes depend on their packing.
fn mixture(node: &Node) -> Outcome {
    node.set_shape_like(0, 0);
    let (tokens, [experts, _, _]) = (reshape::count(&rows_and_width(node, 0)?.0), node.dims(2)?);
    node.require_shape(1, [tokens, experts])
}

/// The input holds the logits, or what is projected to them.
fn router(node: &Node) -> Outcome {
    (0..3).try_for_each(|output| node.set_rank(output, 2))?;
    let (rows, width) = rows_and_width(node, 0)?;
    let experts = if node.has_input(2) { node.dims::<2>(2)?[0] } else { width };
    (0..3).try_for_each(|output| node.set_shape(output, [reshape::count(&rows), experts]))?;
    node.require_shape(2, [experts, width])?;
    require_count(node, 1, experts)
}

/// The streams in the first input have an axis of their own, or with `num_branches` share the last one.
struct Streams<'a> {
    rows: Shape<'a>,
    count: Dim<'a>,
    width: Dim<'a>,
}

fn streams<'a>(node: &Node<'a>) -> Outcome<Streams<'a>> {
    if node.flag("num_branches") {
        let ((rows, all), count) = (rows_and_width(node, 0)?, node.positive("num_branches")?);
        return Ok(Streams { rows, count: count.into(), width: share(node, all, count, "branches")? });
    }
    let shape = node.shape_of_min_rank(0, 2)?;
    let (rows, last) = shape.split_at(shape.rank() - 2);
    Ok(Streams { rows: rows.into(), count: last[0], width: last[1] })
}

fn keep_streams<'a>(node: &Node<'a>) -> Outcome<Streams<'a>> {
    node.set_shape_like(0, 0);
    streams(node)
}

fn pre_mix(node: &Node) -> Outcome {
    let Streams { rows, width, .. } = streams(node)?;
    node.set_shape(0, with_width(&rows, width))
}

fn post_mix(node: &Node) -> Outcome {
    let Streams { rows, width, .. } = keep_streams(node)?;
    node.require_shape(1, with_width(&rows, width))
}

fn low_rank_mix(node: &Node) -> Outcome {
    node.set_shape_like(2, 0);
    let Streams { rows, count, width } = streams(node)?;
    node.set_shape(0, with_width(&rows, width))?;
    node.set_shape(1, with_width(&rows, count))
}

/// One value for each token is gated separately for each stream.
fn engram_gate(node: &Node) -> Outcome {
    let keys = node.shape_of_min_rank(0, 3)?;
    (0..2).try_for_each(|output| node.set_shape(output, &keys))?;
    let (tokens, scales) = keys.split_at(keys.rank() - 2);
    node.require_shape(1, &keys)?;
    node.require_shape(2, with_width(tokens, scales[1]))?;
    (3..6).try_for_each(|input| node.require_shape(input, scales))
}
