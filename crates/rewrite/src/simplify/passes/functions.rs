//! Inlining the model's own functions, one level of calls in each round.

use rustc_hash::FxHashMap;
use shapecheck_onnx::{FunctionId, GraphId, Model, NodeId, Opset, signature};

use crate::simplify::patch::{Kind, Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::{Node, View};

/// The most nodes that a model may have with all its calls inlined. A few nested functions can stand for billions.
const MAX_NODES: usize = 1 << 20;

pub(super) fn inline(proposals: &mut Proposals) {
    let view = proposals.view;
    if view.model.functions().is_empty() || size(view, view.model.main_graph(), &mut FxHashMap::default()) > MAX_NODES {
        return;
    }
    let mut verdicts = FxHashMap::default();
    for call in view.open_nodes() {
        if let Some(function) = view.scene.facts.callee(call.id)
            && *verdicts.entry(function).or_insert_with(|| may_inline(view, function))
        {
            proposals.add(inlined(call, function));
        }
    }
}

fn inlined(call: Node, function: FunctionId) -> Patch {
    let (model, mut patch) = (call.view.model, Patch::at(call));
    let inputs = model.node_inputs(call.id).iter().map(|input| input.map_or(Operand::Skipped, Operand::Old));
    patch.push(Kind::BodyOf(call.id), inputs);
    let results = patch.outputs(model.graph(model.functions()[function.index()].body).outputs.len());
    let outputs = model.node_outputs(call.id).iter().zip(results);
    patch.replaced.extend(outputs.filter_map(|(&output, result)| Some((output?, result))));
    patch
}

/// The nodes of a graph with each call counted as its function's.
fn size(view: &View, graph: GraphId, sizes: &mut FxHashMap<FunctionId, usize>) -> usize {
    let mut of_node = |node: NodeId| match view.scene.facts.callee(node) {
        Some(function) if sizes.contains_key(&function) => sizes[&function],
        Some(function) => {
            // This stands for a call within the function itself.
            sizes.insert(function, MAX_NODES);
            let total = size(view, view.model.functions()[function.index()].body, sizes).max(1);
            *sizes.entry(function).insert_entry(total).get()
        }
        None => view.model.subgraphs(node).map(|inner| size(view, inner, sizes)).fold(1, usize::saturating_add),
    };
    view.model.graph(graph).nodes.iter().map(|&node| of_node(node)).fold(0, usize::saturating_add)
}

fn may_inline(view: &View, id: FunctionId) -> bool {
    let (model, function) = (view.model, &view.model.functions()[id.index()]);
    // A runtime prefers a kernel of that name to the function.
    let has_kernel = !signature::versions(&function.domain, &function.name).is_empty();
    let (mut pending, mut nodes) = (vec![function.body], Vec::new());
    while let Some(graph) = pending.pop() {
        nodes.extend(&model.graph(graph).nodes);
        pending.extend(model.graph(graph).nodes.iter().flat_map(|&node| model.subgraphs(node)));
    }
    // What a function declares of an operator without a rule would be lost.
    let is_known = |node| view.scene.facts.callee(node).is_some() || !view.scene.facts.lacks_rule(node);
    let may_move =
        |node| keeps_its_meaning(model, node, &function.opsets) && !view.scene.is_hidden(node) && is_known(node);
    !has_kernel && nodes.into_iter().all(may_move)
}

/// Whether a node is the same version of its operator under its function's imports as under the model's. Where the
/// model does not import its domain, any function may come to decide the version.
fn keeps_its_meaning(model: &Model, node: NodeId, own: &[Opset]) -> bool {
    let operator = model.operator_of(node);
    let version = |imports: &[Opset]| imports.iter().rfind(|it| it.domain == operator.domain).map(|it| it.version);
    let since = |opset| Some(signature::lookup(&operator.domain, &operator.name, opset)?.since);
    let Some(inner) = version(own) else { return true };
    match version(model.opsets()) {
        Some(outer) => inner == outer || since(inner).is_some_and(|it| Some(it) == since(outer)),
        None => model.functions().iter().filter_map(|it| version(&it.opsets)).all(|other| other == inner),
    }
}
