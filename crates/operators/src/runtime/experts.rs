//! Mixtures of experts, and hyper-connections, which mix several residual streams.

use super::{MICROSOFT, require_count, rows_and_width, shape_of_either_rank, share, with_width};
use crate::prelude::*;
use crate::{Entry, reshape};

pub(crate) const RULES: &[Entry] = &[
    (MICROSOFT, &["MoE"], plain_mixture),
    (MICROSOFT, &["QMoE"], |node| mixture(node).and_then(|()| shape_of_either_rank(node, 0, [2, 3]).map(drop))),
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

/// The second weights are `[experts, hidden, inner]`, or in an older layout `[experts, inner, hidden]`.
fn plain_mixture(node: &Node) -> Outcome {
    mixture(node)?;
    shape_of_either_rank(node, 0, [2, 3])?;
    let (hidden, [_, first, second]) = (rows_and_width(node, 0)?.1, node.dims(4)?);
    node.require(hidden.equals(first) | hidden.equals(second), "the hidden size of its weights in its input")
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

/// A gate is a scalar, or has for each row an entry for each stream, or for each feature of each stream.
fn require_gate<'a>(node: &Node<'a>, input: usize, Streams { rows, count, width }: &Streams<'a>) -> Outcome {
    let Some(gate) = node.try_shape(input).filter(|gate| !gate.is_empty()) else { return Ok(()) };
    let (fits, last) = match gate.get(rows.rank()..) {
        Some(last @ &[entries]) if node.flag("num_branches") => {
            (entries.equals(*count) | entries.equals(*count * *width), last)
        }
        Some(last @ &[entries]) => (entries.equals(*count), last),
        Some(last @ &[streams, each]) => (streams.equals(*count) & (each.equals(1) | each.equals(*width)), last),
        _ => {
            return Err(node.wrong_rank(
                input,
                format_args!("0, {} or {}", rows.rank() + 1, rows.rank() + 2),
                gate.rank(),
            ));
        }
    };
    node.require_shape(input, [rows, last].concat())?;
    node.require(fits, "a gate for each stream, or for each of their features")
}

fn pre_mix(node: &Node) -> Outcome {
    let streams = streams(node)?;
    node.set_shape(0, with_width(&streams.rows, streams.width))?;
    require_gate(node, 1, &streams)
}

fn post_mix(node: &Node) -> Outcome {
    let streams = keep_streams(node)?;
    node.require_shape(1, with_width(&streams.rows, streams.width))?;
    require_gate(node, 2, &streams)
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
