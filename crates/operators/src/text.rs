//! Strings, and sequences of tokens.

use super::elementwise::{broadcasting, same_shape};
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["StringConcat"], broadcasting),
    (ONNX, &["RegexFullMatch"], same_shape),
    (ONNX, &["StringSplit"], string_split),
    (ONNX, &["StringNormalizer"], string_normalizer),
    (ONNX, &["TfIdfVectorizer"], tf_idf_vectorizer),
    (ONNX, &["ReverseSequence"], reverse_sequence),
];

/// A new last axis holds the parts of the string that has the most.
fn string_split(node: &Node) -> Outcome {
    node.set_shape_like(1, 0);
    let mut shape = node.shape(0)?;
    let most = node.try_int("maxsplit").filter(|&splits| splits >= 0).and_then(|splits| splits.checked_add(1));
    shape.push(node.data_dependent(most.map_or(Dim::UNKNOWN, Dim::from)));
    node.set_shape(0, shape)
}

/// Drops the stop words from one row. If none of its words is left, an empty string is.
fn string_normalizer(node: &Node) -> Outcome {
    let mut shape = node.shape(0)?;
    let words = match shape[..] {
        [words] => words,
        [rows, words] => node.require(rows.equals(1), "one row of words").map(|()| words)?,
        _ => return Err(node.wrong_rank(0, "1 or 2", shape.rank())),
    };
    node.require_in_kernel(words.at_least(1), "at least one word")?;
    if node.strings("stopwords").is_some_and(|stopwords| !stopwords.is_empty()) && !words.is(1) {
        let kept = node.data_dependent(words);
        node.require(kept.at_least(1), "a result that is not empty")?;
        shape.pop();
        shape.push(kept);
    }
    node.set_shape(0, shape)
}

/// Each row of tokens becomes a count for each index of an n-gram.
fn tf_idf_vectorizer(node: &Node) -> Outcome {
    let indexes = node.ints("ngram_indexes").unwrap_or_default();
    let Some(&last) = indexes.iter().max().filter(|_| indexes.iter().all(|&index| index >= 0)) else {
        return Err(node.fail(Code::BadAttribute, "needs ngram_indexes, none of which is negative"));
    };
    match node.shape(0)?[..] {
        [] => {
            node.allow_unseen(&[0], "a scalar in place of a row");
            node.set_shape(0, [Dim::from(last) + 1])
        }
        [_] => node.set_shape(0, [Dim::from(last) + 1]),
        [rows, _] => {
            node.set_shape(0, shape![rows, Dim::from(last) + 1])?;
            node.require_entries(&[rows], "a row of tokens")
        }
        ref sizes => Err(node.wrong_rank(0, "2 or less", sizes.len())),
    }
}

/// The first two axes are the batch and the time, in either order, and each item of the batch has a length.
fn reverse_sequence(node: &Node) -> Outcome {
    node.set_shape_like(0, 0);
    let (batch_axis @ (0 | 1), time_axis) = (node.int("batch_axis")?, node.int("time_axis")?) else {
        return Err(node.bad_attribute("batch_axis", "0 or 1", node.int("batch_axis")?));
    };
    if time_axis != 1 - batch_axis {
        return Err(node.bad_attribute("time_axis", 1 - batch_axis, time_axis));
    }
    node.require_shape(1, [node.shape_of_min_rank(0, 2)?[batch_axis as usize]])
}
