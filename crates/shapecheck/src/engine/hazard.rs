//! Places where better declarations would change what a runtime does.
//!
//! onnxruntime infers shapes as it loads a model, from what the model declares. It does so in every subgraph, also in
//! one that never runs. A model may load, or give its outputs, only because that inference learns little. Then the
//! values that lead to such a place are *hidden*: they keep their declarations and are not folded, so that the runtime
//! sees there just what it saw in the original.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_onnx::{FunctionId, GraphId, NodeId, Owner, Source, ValueId};

use super::Engine;
use crate::rule::Node;

#[derive(Clone, Copy)]
pub(crate) struct Hazard {
    pub node: NodeId,
    pub kind: HazardKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HazardKind {
    /// The graph never completes, and has a node that does not accept the shapes that it would get.
    FailsAtLoad(GraphId),
    /// The graph is a branch of an If before opset 11, where a runtime takes both branches to give one shape.
    TwoShapes(GraphId),
    /// The graph is the body of a Loop that makes no trip, whose scan outputs get the row sizes known at load.
    EmptyRows(GraphId),
    /// onnxruntime's inference refuses the node, which its kernel runs, once it knows enough of that input.
    RefusedIfSeen { input: usize, fault: &'static str },
}

impl HazardKind {
    /// Completes a sentence that starts with the node.
    pub fn consequence(self) -> String {
        let (fault, outcome) = match self {
            Self::FailsAtLoad(_) => ("a subgraph that never runs and does not accept its shapes", "refuse"),
            Self::TwoShapes(_) => ("two shapes before opset 11", "refuse or misread"),
            Self::EmptyRows(_) => ("a body that never runs", "give other empty results for"),
            Self::RefusedIfSeen { fault, .. } => (fault, "refuse"),
        };
        format!("has {fault}, which onnxruntime would {outcome} if it knew more at load")
    }
}

impl Node<'_> {
    pub(crate) fn note_hazard(&self, kind: HazardKind) {
        self.engine.log.borrow_mut().hazards.push(Hazard { node: self.id, kind });
    }
}

impl Engine {
    /// The values that lead to a hazard.
    pub fn hidden_values(&self) -> FxHashSet<ValueId> {
        let (model, mut hidden, mut pending) = (&self.model, FxHashSet::default(), Vec::new());
        // With other element types, the user asks for another model, and the old declarations cannot stay.
        for hazard in self.log.borrow().hazards.iter().filter(|_| !self.inputs.are_retyped) {
            match hazard.kind {
                HazardKind::FailsAtLoad(graph) => self.visit_reads(graph, &mut |value| pending.push(value)),
                HazardKind::TwoShapes(graph) | HazardKind::EmptyRows(graph) => {
                    pending.extend(&model.graph(graph).outputs)
                }
                HazardKind::RefusedIfSeen { input, .. } => {
                    pending.extend(model.node_inputs(hazard.node).get(input).copied().flatten())
                }
            }
        }
        if pending.is_empty() {
            return hidden;
        }
        let callees: Vec<_> = model.operators().iter().map(|operator| self.function_named(operator)).collect();
        let callee = |node: NodeId| callees[model.node_operator(node).index()];
        let mut callers = FxHashMap::<FunctionId, Vec<NodeId>>::default();
        for node in (0..model.node_count()).map(NodeId::from_index) {
            callee(node).into_iter().for_each(|function| callers.entry(function).or_default().push(node));
        }
        let (mut passed_nodes, mut passed_graphs) = (FxHashSet::default(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            if !hidden.insert(value) {
                continue;
            }
            let graph = model.value_graph(value);
            match (model.value_source(value), model.graph(graph).owner) {
                (Source::Node(node), _) if passed_nodes.insert(node) => {
                    pending.extend(self.feeders(value));
                    let body = callee(node).map(|function| model.functions()[function.index()].body);
                    pending.extend(body.iter().flat_map(|&body| &model.graph(body).outputs));
                }
                (Source::Input, Owner::Attribute(..)) if passed_graphs.insert(graph) => {
                    pending.extend(self.feeders(value));
                }
                (Source::Input, Owner::Function(function)) if passed_graphs.insert(graph) => {
                    let calls = callers.get(&function).into_iter().flatten();
                    pending.extend(calls.flat_map(|&call| model.node_inputs(call).iter().flatten()));
                }
                _ => {}
            }
        }
        hidden
    }

    /// Visits each value that a graph, or one in it, reads or returns.
    pub fn visit_reads(&self, graph: GraphId, visit: &mut dyn FnMut(ValueId)) {
        let graph = self.model.graph(graph);
        graph.outputs.iter().copied().for_each(&mut *visit);
        for &node in &graph.nodes {
            self.model.node_inputs(node).iter().flatten().copied().for_each(&mut *visit);
            self.subgraphs(node).for_each(|inner| self.visit_reads(inner, visit));
        }
    }
}
