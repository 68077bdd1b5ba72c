//! Normalisations, activations and embeddings, as exporters spell them.

use crate::view::{Node, Value};

/// The most nodes in one part of an idiom.
const MAX_STEPS: usize = 5;

fn made_by<'v>(value: Value<'v>, names: &[&str]) -> Option<Node<'v>> {
    value.producer().filter(|node| node.is(names))
}

fn next<'v>(node: Node<'v>, names: &[&str]) -> Option<Node<'v>> {
    node.output()?.sole_reader().filter(|reader| reader.is(names))
}

/// The Add of a constant to the result of a MatMul, if that is what makes this value.
pub(super) fn projection_bias(value: Value) -> Option<Node> {
    let sum = made_by(value, &["Add"])?;
    made_by(sum.with_constant()?.0, &["MatMul"]).and(Some(sum))
}

/// `(x - mean(x)) / sqrt(mean(...^2) + epsilon) * scale + bias` from its Sqrt, or the same without a mean and a bias.
pub(super) fn spelled_out_norm(root: Node) -> Option<Vec<Node>> {
    let epsilon = made_by(root.input(0)?, &["Add"])?;
    let variance = made_by(epsilon.with_constant()?.0, &["ReduceMean"])?;
    let square = made_by(variance.input(0)?, &["Mul", "Pow"])?;
    let mut nodes = vec![square, variance, epsilon, root];
    let mut input = square.input(0)?;
    if let Some(cast) = made_by(input, &["Cast"]) {
        nodes.push(cast);
        input = cast.input(0)?;
    }
    if let Some(centre) = made_by(input, &["Sub"])
        && let Some(mean) = made_by(centre.input(1)?, &["ReduceMean"])
    {
        nodes.extend([centre, mean]);
        input = centre.input(0)?;
    }
    nodes.extend(sum_before_norm(input));
    let mut last = root;
    for _ in 0..MAX_STEPS {
        let Some(node) = next(last, &["Cast", "Div", "Mul", "Reciprocal"]) else { break };
        nodes.push(node);
        last = node;
        if node.name() == "Mul" && node.with_constant().is_some() {
            nodes.extend(next(node, &["Add"]).filter(|bias| bias.with_constant().is_some()));
            break;
        }
    }
    Some(nodes)
}

/// The Add of a skip connection, or those of embeddings, that make the input of a normalisation.
pub(super) fn sum_before_norm(input: Value) -> Vec<Node> {
    let Some(sum) = made_by(input, &["Add"]).filter(|sum| sum.with_constant().is_none()) else { return Vec::new() };
    let inner = sum.inputs().filter_map(|term| made_by(term, &["Add"]));
    let lookups = inner.flat_map(Node::inputs).chain(sum.inputs()).filter_map(|term| made_by(term, &["Gather"]));
    let positions = lookups.filter_map(|lookup| made_by(lookup.input(1)?, &["Expand", "Slice"]));
    let mut nodes = vec![sum];
    positions.for_each(|node| add_positions(node, MAX_STEPS, &mut nodes));
    nodes
}

/// The Add of two computed values that a LayerNormalization reads, or the mean that a spelled-out one starts with.
pub(super) fn skip_sum(reader: Node) -> Option<Node> {
    let is_centring = || reader.name() == "ReduceMean" && next(reader, &["Sub"]).is_some();
    let input = reader.input(0).filter(|_| reader.name() == "LayerNormalization" || is_centring())?;
    made_by(input, &["Add"]).filter(|sum| sum.with_constant().is_none())
}

/// The Reshapes before and after a Gemm by weights as they are stored, which is how GPT-2 applies a layer to a batch.
pub(in crate::simplify) fn wrapped_gemm(gemm: Node) -> Option<[Node; 2]> {
    let is_plain = ["transA", "transB"].iter().all(|flag| gemm.int(flag).unwrap_or(0) == 0);
    Some([made_by(gemm.input(0)?, &["Reshape"]).filter(|_| is_plain)?, next(gemm, &["Reshape"])?])
}

/// The nodes that count up to the length of the input, for the embedding of positions.
fn add_positions<'v>(node: Node<'v>, steps: usize, nodes: &mut Vec<Node<'v>>) {
    nodes.push(node);
    let sources = node.inputs().filter(|_| steps > 0 && node.name() != "Shape");
    let makers = sources.filter_map(|input| made_by(input, &["Cast", "Gather", "Range", "Shape", "Unsqueeze"]));
    makers.for_each(|maker| add_positions(maker, steps - 1, nodes));
}

/// A Reshape into groups, this InstanceNormalization, a Reshape back, a scale and a bias.
pub(super) fn group_norm(norm: Node) -> Option<Vec<Node>> {
    let (grouping, back) = (made_by(norm.input(0)?, &["Reshape"])?, next(norm, &["Reshape"])?);
    let scale = next(back, &["Mul"])?;
    Some(vec![grouping, back, scale, next(scale, &["Add"])?])
}

/// Of `x * (1 + f(...)) * 0.5` from its Erf or Tanh, the parts that a pass might merge with a neighbour: the bias that
/// makes `x`, and a half at the end that another constant follows.
pub(super) fn spelled_out_gelu(curve: Node) -> Option<Vec<Node>> {
    let plus_one = next(curve, &["Add"]).filter(|sum| sum.with_constant().is_some())?;
    let product = next(plus_one, &["Mul"])?;
    let factor = product.other_input(plus_one.output()?)?;
    let halved = made_by(factor, &["Mul"]).and_then(Node::with_constant).filter(|(_, by)| by.float() == Some(0.5));
    let (x, half) = match (halved, factor.is_stored()) {
        (Some((x, _)), _) => (x, None),
        (None, true) => (next(product, &["Mul"])?.other_input(product.output()?)?, None),
        (None, false) => (factor, next(product, &["Mul"])),
    };
    let is_scaled_again = |half: &Node| next(*half, &["Div", "Mul"]).and_then(Node::with_constant).is_some();
    Some(projection_bias(x).into_iter().chain(half.filter(is_scaled_again)).collect())
}
