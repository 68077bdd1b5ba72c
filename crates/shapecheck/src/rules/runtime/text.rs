//! Tokenising text, hashing its n-grams, and generating it.

use super::stateful::captured;
use super::{MICROSOFT, sequence_count, set_shapes_like, shape_of_either_rank, with_width};
use crate::rule::{Dim, Node, Outcome, Stop};
use crate::rules::{Entry, reshape};
use crate::shape;

pub(in crate::rules) const RULES: &[Entry] = &[
    (MICROSOFT, &["Tokenizer"], tokenize),
    (MICROSOFT, &["NGramHashMapping"], hash_n_grams),
    (MICROSOFT, &["VarlenNGramHashMapping"], hash_packed_n_grams),
    (MICROSOFT, &["NGramRepeatBlock"], block_repeats),
    (MICROSOFT, &["BifurcationDetector"], bifurcation),
    (MICROSOFT, &["BeamSearch", "WhisperBeamSearch"], beam_search),
    (MICROSOFT, &["GreedySearch", "Sampling"], greedy_search),
    (MICROSOFT, &["SpeculativePrefixCommit"], commit_prefix),
];

/// The tokens get a new last axis, unless there are no strings: then the rank stays, and the last size is 0.
fn tokenize(node: &Node) -> Outcome {
    let strings = shape_of_either_rank(node, 0, [1, 2])?;
    if reshape::count(&strings).is(0) {
        return node.set_shape(0, with_width(&strings[..strings.rank() - 1], 0));
    }
    if !strings.iter().all(|size| node.assume(size.at_least(1), "at least one string")) {
        return Err(Stop::UNKNOWN);
    }
    node.set_shape(0, with_width(&strings, node.data_dependent(Dim::UNKNOWN)))
}

/// The number of earlier tokens that an n-gram reaches, and the number of hashes for each token.
fn n_grams<'a>(node: &Node<'a>) -> Outcome<[Dim<'a>; 2]> {
    let history = Dim::from(node.positive("max_ngram_size")?) - 1;
    Ok([history, history * node.positive("n_head_per_ngram")?])
}

fn hash_n_grams(node: &Node) -> Outcome {
    let ([batch, length], [history, hashes]) = (node.dims(0)?, n_grams(node)?);
    node.set_shape(0, [batch, length, hashes])?;
    node.set_shape(1, [batch, history])?;
    node.require_shape(2, [hashes])?;
    node.require_shape(3, [batch, history])
}

fn hash_packed_n_grams(node: &Node) -> Outcome {
    let ([tokens], batch, [history, hashes]) = (node.dims(0)?, sequence_count(node, 3)?, n_grams(node)?);
    node.set_shape(0, [tokens, hashes])?;
    (1..3).try_for_each(|output| node.set_shape(output, [batch, history]))?;
    node.set_shape(3, [batch, captured(node), history])?;
    node.require_shape(2, [hashes])?;
    node.require_shape(4, [batch, history])
}

fn block_repeats(node: &Node) -> Outcome {
    let ([batch, _], scores @ [rows, _]) = (node.dims(0)?, node.dims(1)?);
    node.set_shape(0, scores)?;
    node.require_equal(batch, rows, "batch sizes").map(drop)
}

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

/// Sequences are padded to the greatest length. Only a model without an encoder goes on from its input.
fn beam_search(node: &Node) -> Outcome {
    let ([batch, length], longest, beams, returned) =
        (prompt(node)?, node.scalar(1)?, node.scalar(3)?, node.scalar(4)?);
    node.set_shape(0, [batch, returned, longest])?;
    node.set_shape(1, [batch, returned])?;
    let steps = if node.flag("model_type") { Dim::UNKNOWN } else { longest - length };
    node.set_shape(2, [steps, batch, beams, vocabulary(node)])?;
    node.set_shape(3, [batch, returned, Dim::UNKNOWN, Dim::UNKNOWN, Dim::UNKNOWN])?;
    node.set_shape(4, [batch])
}

fn greedy_search(node: &Node) -> Outcome {
    let [batch, _] = node.dims(0)?;
    node.set_shape(0, [batch, node.scalar(1)?])?;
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
