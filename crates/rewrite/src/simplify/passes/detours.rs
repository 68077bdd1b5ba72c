//! Merging two Reshapes across the elementwise nodes between them, which work as well in the shape before the first.

use rustc_hash::FxHashMap;

use super::transposes::ELEMENTWISE;
use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::simplify::reshaping::{RESHAPES, reshape};
use crate::view::{Node, Value};

/// The most nodes between the two. The longest activation has eight.
const MAX_BETWEEN: usize = 16;

pub(super) fn remove(proposals: &mut Proposals) {
    proposals.at_each(RESHAPES, merged);
}

fn merged(last: Node) -> Option<Patch> {
    let mut nodes = Vec::new();
    gather(last.input(0)?, &mut nodes, MAX_BETWEEN)?;
    let (&first, between) = nodes.split_first().filter(|(_, between)| !between.is_empty())?;
    let is_private = |value: Value| {
        !value.is_returned() && value.readers().all(|it| it.id == last.id || nodes.iter().any(|own| own.id == it.id))
    };
    nodes.iter().all(|node| node.graph() == last.graph() && node.outputs().all(is_private)).then_some(())?;

    let (input, mut patch) = (first.input(0)?, Patch::at(last));
    let mut earlier = FxHashMap::from_iter([(first.output()?.id, Operand::from(input))]);
    for &node in between {
        // A constant must not bring axes that the earlier shape lacks.
        node.inputs().all(|it| !it.is_stored() || it.rank() <= input.rank()).then_some(())?;
        let old = node.view.model.node_inputs(node.id).iter().enumerate();
        let inputs: Vec<_> =
            old.filter_map(|(position, value)| Some((position, earlier.get(value.as_ref()?)?.clone()))).collect();
        earlier.insert(node.output()?.id, patch.copy(node, inputs));
    }
    let (result, output) = (earlier.remove(&last.input(0)?.id)?, last.output()?);
    let result = reshape(last.view, &mut patch, result, input.shape()?, output.shape()?)?;
    patch.finish(output, result, nodes)
}

/// Lists the nodes that make a value from the result of one Reshape and from single numbers, with that Reshape first.
fn gather<'v>(value: Value<'v>, nodes: &mut Vec<Node<'v>>, depth: usize) -> Option<()> {
    let node = value.producer().filter(|node| node.is_open() && depth > 0)?;
    if nodes.iter().any(|seen| seen.id == node.id) {
        return Some(());
    }
    let is_number = |input: &Value| input.is_stored() && input.view.scene.facts.element_count(input.id) == Some(1);
    match node.is(ELEMENTWISE) {
        true => {
            node.inputs().filter(|input| !is_number(input)).try_for_each(|input| gather(input, nodes, depth - 1))?
        }
        false => (node.is(RESHAPES) && nodes.is_empty()).then_some(())?,
    }
    nodes.push(node);
    (nodes.len() <= MAX_BETWEEN && nodes[0].is(RESHAPES)).then_some(())
}
