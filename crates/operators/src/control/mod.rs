//! Operators that run subgraphs: what each feeds its body, and what it makes of the results.

mod repeat;
mod scan;

use super::containers::{blame_elements, sequence};
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["If"], branch),
    (ONNX, &["Loop"], repeat::repeat),
    (ONNX, &["Scan"], scan::scan),
    (ONNX, &["SequenceMap"], map_sequence),
];

fn branch(node: &Node) -> Outcome {
    let then = node.subgraph("then_branch", 0, node.output_count())?;
    let otherwise = node.subgraph("else_branch", 0, node.output_count())?;
    node.branch(node.truth(0)?, &then, &otherwise)
}

/// The body runs once for each element of the sequences, and sees tensors whole.
fn map_sequence(node: &Node) -> Outcome {
    let body = node.subgraph("body", node.input_count(), node.output_count())?;
    let is_sequence = |input| input == 0 || matches!(node.input_type(input), Type::Sequence(_));
    let mut length = Dim::UNKNOWN;
    for input in (0..node.input_count()).filter(|&input| is_sequence(input)) {
        length = node.require_equal(length, sequence(node, input).length, "lengths of its sequences")?;
    }
    let length = if length.is_known() { length } else { node.unknown() };
    blame_elements(node);
    let feed = |_| {
        for input in 0..node.input_count() {
            match is_sequence(input) {
                true => node.feed_type(&body, input, &sequence(node, input).element),
                false => node.feed(&body, input, node.input(input)),
            }
        }
    };
    match node.repeat(&Loop::new(&body, Some(length), &feed).making(length))? {
        Repeated::Ran(Trips { rows, .. }) => rows
            .into_iter()
            .enumerate()
            .try_for_each(|(output, row)| node.set_type(output, &Type::sequence(row, length))),
        Repeated::Never(no_trip) if no_trip.has_failed() && node.decide(length.equals(0)) == Some(false) => {
            Err(node.fail_with(no_trip))
        }
        Repeated::Never(no_trip) => {
            node.skip(&body, no_trip, || feed(Dim::UNKNOWN));
            node.require(length.equals(0), "an empty sequence, since its body can only fail")
        }
    }
}
