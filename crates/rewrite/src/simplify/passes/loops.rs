//! Unrolling a Loop that makes the same few trips on every run.

use shapecheck_onnx::{ElemType, GraphId, Tensor, ValueId};
use shapecheck_types::Type;

use crate::simplify::patch::{Kind, Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::{Node, View};

const MAX_TRIPS: i64 = 8;

/// The most nodes in all the copies of one body.
const MAX_NODES: usize = 256;

pub(super) fn unroll(proposals: &mut Proposals) {
    proposals.at_each(&["Loop"], unrolled);
}

fn unrolled(node: Node) -> Option<Patch> {
    let (view, model) = (node.view, node.view.model);
    let id = model.subgraphs(node.id).next().filter(|&body| view.scene.facts.may_run(body))?;
    let (&[trips @ 1..=MAX_TRIPS], body) = (&node.input(0)?.ints()?[..], model.graph(id)) else { return None };
    let ([counter, going, ..], [goes_on, ..]) = (&body.inputs[..], &body.outputs[..]) else { return None };
    let starts = node.input(1).is_none_or(|condition| condition.ints() == Some(vec![1]));
    // A Loop wraps a state into an optional by itself, and a copy of its body would not.
    let is_optional = |&value: &ValueId| matches!(view.scene.facts.ty(value), Type::Optional(_) | Type::Unknown);
    let outer = node.inputs().chain(node.outputs()).map(|it| it.id).collect::<Vec<_>>();
    let has_optional = [&outer, &body.inputs, &body.outputs].into_iter().flatten().any(is_optional);
    if !starts
        || has_optional
        || !stays_true(view, *goes_on, *going)
        || copyable_nodes(view, id)? * trips as usize > MAX_NODES
    {
        return None;
    }

    // The body may take its counter and its condition as lists of one.
    let filled = |value: ValueId, elem, number| {
        Tensor::from_i64s(elem, &vec![1; view.value(value).rank()?], &[number]).map(Operand::Constant)
    };
    let mut patch = Patch::at(node);
    let mut states: Vec<_> =
        model.node_inputs(node.id).iter().skip(2).map(|it| it.map(Operand::Old)).collect::<Option<_>>()?;
    let mut rows = vec![Vec::new(); body.outputs.len().checked_sub(1 + states.len())?];
    // A Loop takes rows whose shape changes from trip to trip, if they have as many elements. A Concat does not.
    let is_steady =
        |&row: &ValueId| view.value(row).shape().is_some_and(|it| it.iter().all(|&size| view.questions.is_exact(size)));
    body.outputs[1 + states.len()..].iter().all(is_steady).then_some(())?;
    for trip in 0..trips {
        let (count, given) =
            (states.len(), [filled(*counter, ElemType::Int64, trip)?, filled(*going, ElemType::Bool, 1)?]);
        patch.push(Kind::BodyOf(node.id), given.into_iter().chain(states));
        let mut results = patch.outputs(body.outputs.len()).into_iter().skip(1);
        states = results.by_ref().take(count).collect();
        rows.iter_mut().zip(results).for_each(|(rows, row)| rows.push(row));
    }
    states.extend(rows.into_iter().map(|rows| patch.stack(rows, 0)));
    let outputs = model.node_outputs(node.id).iter().zip(states);
    patch.replaced.extend(outputs.filter_map(|(&output, result)| Some((output?, result))));
    Some(patch)
}

/// Whether the body's condition is true after every trip that it started with a true one.
fn stays_true(view: &View, result: ValueId, given: ValueId) -> bool {
    let copied = view.value(result).producer().filter(|it| it.name() == "Identity").and_then(|it| it.input(0));
    let source = copied.unwrap_or(view.value(result));
    source.id == given || source.ints() == Some(vec![1])
}

/// The nodes in a body, if each copy of one does what its trip did. A random one with a seed would not. An inner Loop
/// must be unrolled first, so that the limit holds for a whole nest.
fn copyable_nodes(view: &View, graph: GraphId) -> Option<usize> {
    let count = |node: Node| match node.name() {
        _ if view.scene.is_hidden(node.id) => None,
        "If" => view.model.subgraphs(node.id).map(|branch| copyable_nodes(view, branch)).sum::<Option<usize>>(),
        _ => view.questions.is_repeatable(node.id).then_some(0),
    };
    view.model.graph(graph).nodes.iter().map(|&node| Some(1 + count(view.node(node))?)).sum()
}
