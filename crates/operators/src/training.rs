//! Losses, gradients and optimisers.

use super::reshape::count;
use super::{Entry, ONNX, TRAINING};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["NegativeLogLikelihoodLoss"], loss),
    (ONNX, &["SoftmaxCrossEntropyLoss"], softmax_loss),
    (TRAINING, &["Gradient"], gradient),
    (TRAINING, &["Adagrad", "Momentum"], |node| optimizer(node, 1)),
    (TRAINING, &["Adam"], |node| optimizer(node, 2)),
];

/// Scores of `[batch, classes, ...]` give one loss for each target, or their sum or mean.
fn loss(node: &Node) -> Outcome {
    match node.choice("reduction", &["mean", "sum", "none"])? {
        "none" => node.set_shape_like(0, 1),
        _ => node.set_shape(0, shape![])?,
    }
    let mut scores = match (node.rank(0), node.rank(1)) {
        (None, Some(rank @ 1..)) => node.shape_of_rank(0, rank + 1)?,
        _ => node.shape_of_min_rank(0, 2)?,
    };
    node.set_shape(1, &scores)?;
    let classes = scores.remove(1);
    let targets = node.shape_of_rank(1, scores.rank())?;
    if node.string("reduction") == Some("none") {
        node.set_shape(0, &targets)?;
    }
    // The standard asks for equal sizes, but onnxruntime gathers the scores, so it runs with fewer targets too.
    for (&targets, &scores) in targets.iter().zip(&scores) {
        node.require(targets.at_most(scores), format_args!("a score for each of its {targets} targets"))?;
        if targets.constant().zip(scores.constant()).is_some_and(|(targets, scores)| targets < scores) {
            node.allow_unseen(&[0, 1], "fewer targets than scores");
        }
    }
    node.refuse_empty(&[classes], || count(&targets).equals(0), "a class for its targets to name")?;
    if node.has_input(2) {
        let [weights] = node.dims(2)?;
        if weights.constant().zip(classes.constant()).is_some_and(|(weights, classes)| weights != classes) {
            node.allow_unseen(&[0, 2], "another number of weights than of classes");
        }
    }
    Ok(())
}

/// onnxruntime runs this as a function, which reshapes the scores to `[0, 0, -1]`.
fn softmax_loss(node: &Node) -> Outcome {
    loss(node)?;
    node.refuse_empty(&node.shape(0)?[..2], || false.into(), "a batch and classes that are not empty")
}

fn set_like(node: &Node, output: usize, input: usize) {
    node.set_elem(output, node.elem(input));
    node.set_shape_like(output, input);
}

/// A gradient has the type of the input by which it differentiates.
fn gradient(node: &Node) -> Outcome {
    let count = node.strings("xs").map_or(0, |names| names.len());
    if count > node.input_count() || count < node.output_count() {
        return Err(node.fail(Code::BadArity, format_args!("needs an input and an output for each of its {count} xs")));
    }
    (0..count).for_each(|position| set_like(node, position, position));
    Ok(())
}

/// After the rate and the step come the tensors, their gradients and their states. All but the gradients are updated.
fn optimizer(node: &Node, states: usize) -> Outcome {
    let tensors = (node.input_count() - 2) / (states + 2);
    if node.input_count() != 2 + tensors * (states + 2) || node.output_count() != tensors * (states + 1) {
        let message =
            format_args!("needs {} inputs and {} outputs for each tensor that it updates", states + 2, states + 1);
        return Err(node.fail(Code::BadArity, message));
    }
    let updated = (2..2 + tensors).chain(2 + 2 * tensors..node.input_count());
    updated.enumerate().for_each(|(output, input)| set_like(node, output, input));
    Ok(())
}
