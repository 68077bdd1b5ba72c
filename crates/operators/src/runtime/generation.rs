//! Generating text.

use super::{MICROSOFT, set_shapes_like, shape_of_either_rank};
use crate::Entry;
use crate::prelude::*;

pub(crate) const RULES: &[Entry] = &[
    (MICROSOFT, &["BifurcationDetector"], bifurcation),
    (MICROSOFT, &["BeamSearch", "WhisperBeamSearch"], beam_search),
    (MICROSOFT, &["GreedySearch", "Sampling"], greedy_search),
    (MICROSOFT, &["SpeculativePrefixCommit"], commit_prefix),
];

/// The tokens so far are followed by some of the predicted ones.
fn bifurcation(node: &Node) -> Outcome {
    node.set_shape_like(1, 2);
    let [tokens] = node.dims(1)?;
    node.set_shape(0, [if node.has_input(3) { tokens + node.data_dependent(node.dims::<1>(3)?[0]) } else { tokens }])
}

/// The batch size and the length of the prompt.
fn prompt<'a>(node: &Node<'a>) -> Outcome<[Dim<'a>; 2]> {
    if node.rank(0).is_none() {
        return Ok([node.unknown(), Dim::UNKNOWN]);
    }
    node.shape_of_min_rank(0, 2).map(|shape| [shape[0], shape[1]])
}

/// Without the attribute, the size of the vocabulary is the decoder's own business.
fn vocabulary<'a>(node: &Node<'a>) -> Dim<'a> {
    node.try_int("vocab_size").filter(|&size| size > 0).map_or(Dim::UNKNOWN, Dim::from)
}

fn infer_models(node: &Node) -> Outcome {
    ["encoder", "init_decoder", "decoder"].into_iter().try_for_each(|name| node.infer_fed_subgraph(name))
}

/// Sequences are padded to the greatest length. Only a model without an encoder goes on from its input.
fn beam_search(node: &Node) -> Outcome {
    infer_models(node)?;
    let ([batch, length], longest, beams, returned) =
        (prompt(node)?, node.scalar(1)?, node.scalar(3)?, node.scalar(4)?);
    node.set_shape(0, [batch, returned, longest])?;
    node.set_shape(1, [batch, returned])?;
    // Once all these are numbers, onnxruntime's inference takes the scores for a scalar, and refuses their readers.
    if node.is_read(1) && [batch, length, longest, beams, returned].iter().all(|size| size.constant().is_some()) {
        node.keep_unseen(&[0, 1, 3, 4], "scores that another node reads");
    }
    require_room(node, length, longest)?;
    let steps = if node.flag("model_type") { Dim::UNKNOWN } else { longest - length };
    node.set_shape(2, [steps, batch, beams, vocabulary(node)])?;
    node.set_shape(3, [batch, returned, Dim::UNKNOWN, Dim::UNKNOWN, Dim::UNKNOWN])?;
    node.set_shape(4, [batch])
}

/// T5 starts from one token, whatever the length of its input. Whisper's start is not followed.
fn require_room<'a>(node: &Node<'a>, prompt: Dim<'a>, longest: Dim<'a>) -> Outcome {
    let start = match node.try_int("model_type").unwrap_or(0) {
        0 => prompt,
        kind => i64::from(kind == 1).into(),
    };
    node.require(longest.above(start), "a greatest length with room for a new token")
}

fn greedy_search(node: &Node) -> Outcome {
    infer_models(node)?;
    let ([batch, length], longest) = (node.dims(0)?, node.scalar(1)?);
    node.set_shape(0, [batch, longest])?;
    require_room(node, length, longest)?;
    node.set_shape(1, [batch, vocabulary(node)])
}

/// A single sequence may come without a batch axis.
fn commit_prefix(node: &Node) -> Outcome {
    set_shapes_like(node, &[(1, 3), (2, 4)])?;
    match *shape_of_either_rank(node, 0, [1, 2])? {
        [batch, _] => node.set_shape(0, [batch]),
        _ => node.set_shape(0, shape![1]),
    }
}
