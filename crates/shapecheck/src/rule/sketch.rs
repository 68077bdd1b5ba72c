//! A first draft of a rule file's line for a node.

use super::Node;

/// A signature with the node's inputs and ranks, whose outputs are like the first input.
pub(crate) fn sketch(node: &Node, operator: &str) -> String {
    const MAX_SKETCHED: usize = 6;
    let ty = |input: usize| {
        let letter = char::from(b'a' + input as u8);
        let elem = if node.elem(input) == node.elem(0) { "T".into() } else { format!("T{input}") };
        let axes = match node.rank(input).filter(|&rank| rank <= MAX_SKETCHED) {
            Some(rank) => (0..rank).map(|axis| format!("{letter}{axis}")).collect::<Vec<_>>().join(", "),
            None => format!("...{letter}"),
        };
        format!("{elem}[{axes}]")
    };
    let input = |input| format!("x{input}{}: {}", if node.has_input(input) { "" } else { "?" }, ty(input));
    let inputs: Vec<String> = (0..node.input_count().min(MAX_SKETCHED)).map(input).collect();
    let output = if inputs.is_empty() { "float[]".into() } else { ty(0) };
    format!(
        "{operator}({}) -> {}",
        inputs.join(", "),
        vec![output; node.output_count().clamp(1, MAX_SKETCHED)].join(", ")
    )
}
