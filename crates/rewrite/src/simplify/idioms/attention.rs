//! An attention, from the projections of its query, key and value to that of its result.

use super::layers::projection_bias;
use crate::view::{Node, Value};

/// The most nodes between two parts of an attention, in any form that a runtime knows.
const MAX_STEPS: usize = 8;

/// The nodes of the attention around a Softmax, if there is one.
pub(super) fn attention(softmax: Node) -> Option<Vec<Node>> {
    let mut scores = path_to_product(softmax.input(0)?, MAX_STEPS / 2)?;
    let keys = *scores.first()?;
    let (mut nodes, values) = follow(softmax, &["Cast", "Reshape", "Where"])?;
    for operand in [keys.input(0)?, keys.input(1)?, values.input(1)?] {
        nodes.extend(projection(operand)?);
    }
    if let Some((merging, result)) = follow(values, &["Reshape", "Transpose"]) {
        nodes.extend(merging);
        let sum = result.output().and_then(Value::sole_reader).and_then(Node::output);
        nodes.extend(sum.and_then(projection_bias));
    }
    let on_path = |value: &Value| scores.iter().any(|node| node.output() == Some(*value));
    let masks = scores[1..].iter().flat_map(|node| node.inputs()).filter(|input| !on_path(input));
    nodes.extend(masks.filter_map(|mask| mask_path(mask, MAX_STEPS)).filter(|path| adds_axes(path)).flatten());
    nodes.append(&mut scores);
    Some(nodes)
}

/// The MatMul that a value comes from, and then the nodes that scale and mask its result.
fn path_to_product(value: Value, steps: usize) -> Option<Vec<Node>> {
    let node = value.producer()?;
    let mut path = match node.name() {
        "MatMul" => Vec::new(),
        "Add" | "Cast" | "Div" | "Mul" | "Reshape" | "Where" if steps > 0 => {
            node.inputs().find_map(|input| path_to_product(input, steps - 1))?
        }
        _ => return None,
    };
    path.push(node);
    Some(path)
}

/// The nodes from `start` through these operators to the next MatMul, and that MatMul.
fn follow<'v>(start: Node<'v>, through: &[&str]) -> Option<(Vec<Node<'v>>, Node<'v>)> {
    let mut path = vec![start];
    while path.len() < MAX_STEPS {
        let next = path.last()?.output()?.readers().find(|it| it.is(through) || it.name() == "MatMul")?;
        path.push(next);
        if next.name() == "MatMul" {
            return Some((path, next));
        }
    }
    None
}

/// The nodes from a MatMul by weights to a value whose heads are an axis. A Concat among them joins it to a cache.
fn projection(mut value: Value) -> Option<Vec<Node>> {
    let mut path = Vec::new();
    while path.len() <= MAX_STEPS {
        let node = value.producer()?;
        path.push(node);
        value = match node.name() {
            "MatMul" => return (path.iter().any(|it| it.name() == "Transpose") && has_weights(node)).then_some(path),
            "Reshape" | "Transpose" => node.input(0)?,
            "Concat" => node.inputs().next_back()?,
            "Add" | "Div" | "Mul" => node.with_constant()?.0,
            _ => return None,
        };
    }
    None
}

/// Weights may be fed, or pass through a node that could not be folded.
fn has_weights(product: Node) -> bool {
    product.input(1).and_then(Value::rank) == Some(2)
}

/// The nodes from an input of the model to a mask.
fn mask_path(value: Value, steps: usize) -> Option<Vec<Node>> {
    const PARTS: &[&str] =
        &["And", "Cast", "Equal", "Expand", "Flatten", "Gather", "Mul", "Reshape", "Sub", "Unsqueeze", "Where"];
    let Some(node) = value.producer() else { return (!value.is_stored()).then(Vec::new) };
    let mut sources = node.inputs().take(2).filter(|_| steps > 0 && node.is(PARTS));
    let mut path = sources.find_map(|source| mask_path(source, steps - 1))?;
    path.push(node);
    Some(path)
}

/// Each form of a mask that a runtime knows gives the input more axes in one of these ways.
fn adds_axes(path: &[Node]) -> bool {
    path.iter().any(|node| node.is(&["Expand", "Unsqueeze"]))
}
