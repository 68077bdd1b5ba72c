//! Tokenising text, and its n-grams.

use super::stateful::captured;
use super::{MICROSOFT, sequence_count, shape_of_either_rank, with_width};
use crate::prelude::*;
use crate::{Entry, reshape};

pub(crate) const RULES: &[Entry] = &[
    (MICROSOFT, &["Tokenizer"], tokenize),
    (MICROSOFT, &["NGramHashMapping"], hash_n_grams),
    (MICROSOFT, &["VarlenNGramHashMapping"], hash_packed_n_grams),
    (MICROSOFT, &["NGramRepeatBlock"], block_repeats),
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
