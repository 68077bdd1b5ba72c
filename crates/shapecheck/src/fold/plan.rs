//! What one round will do, and which nodes are still needed once it has.

use bytes::Bytes;
use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_onnx::edit::Draft;
use shapecheck_onnx::{Attribute, GraphId, Model, NodeId, Tensor, ValueId};

use super::prove::prove;
use crate::engine::Engine;

/// What takes the place of a node's output.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Replacement {
    /// An earlier value, which is not itself replaced by another.
    Value(ValueId),
    /// A small tensor that the solver knows.
    Proved(Tensor),
    /// An encoded tensor that a kernel computed.
    Computed(Bytes),
}

/// What becomes of a node that is still needed.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Rewrite {
    /// A Reshape or an Expand gets this constant for its target.
    Target(Vec<i64>),
    /// An If gives way to the branch for this condition.
    Branch(bool),
}

#[derive(Default)]
pub(super) struct Changes {
    pub values: FxHashMap<ValueId, Replacement>,
    pub nodes: FxHashMap<NodeId, Rewrite>,
}

impl Changes {
    /// The value that is read in the place of this one.
    pub fn source(&self, value: ValueId) -> ValueId {
        if let Some(&Replacement::Value(source)) = self.values.get(&value) { source } else { value }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.nodes.is_empty()
    }

    /// Whether all of the other's changes are among these.
    pub fn includes(&self, other: &Self) -> bool {
        other.values.iter().all(|(value, change)| self.values.get(value) == Some(change))
            && other.nodes.iter().all(|(node, change)| self.nodes.get(node) == Some(change))
    }
}

pub(super) struct Plan {
    pub changes: Changes,
    /// The nodes with an output in use, each after what it reads and after its subgraphs' nodes.
    pub steps: Vec<NodeId>,
    /// For each value, how many of the remaining nodes and of the graphs' outputs read it, or one that it replaces.
    pub uses: Vec<u32>,
    /// For each graph, whether the analysis describes every run of it.
    pub is_described: Vec<bool>,
    /// The values that a runtime must learn no more of, so that their nodes stay as they are.
    pub hidden: FxHashSet<ValueId>,
}

impl Plan {
    pub fn new(engine: &Engine, draft: &Draft) -> Self {
        let (model, hidden) = (&engine.model, engine.hidden_values());
        let (changes, is_described) = prove(engine, &hidden, !draft.is_trainable());
        let mut plan = Self { changes, steps: Vec::new(), uses: vec![0; model.value_count()], is_described, hidden };
        roots(model).for_each(|graph| plan.keep_graph(engine, graph));
        plan.steps.reverse();
        plan
    }

    /// The changes so far that show in the result.
    pub fn proofs(&self, model: &Model) -> Changes {
        let (mut proofs, Changes { values, nodes }) = (Changes::default(), &self.changes);
        for &node in &self.steps {
            let used = model.node_outputs(node).iter().flatten().filter(|output| self.uses[output.index()] > 0);
            proofs.values.extend(used.filter_map(|&output| Some((output, values.get(&output)?.clone()))));
            proofs.nodes.extend(nodes.get(&node).map(|rewrite| (node, rewrite.clone())));
        }
        proofs
    }

    /// Whether a node must still run.
    pub fn computes(&self, model: &Model, node: NodeId) -> bool {
        let mut outputs = model.node_outputs(node).iter().flatten();
        outputs.any(|output| self.uses[output.index()] > 0 && !self.changes.values.contains_key(output))
    }

    fn keep_value(&mut self, value: ValueId) {
        let source = self.changes.source(value);
        self.uses[value.index()] += 1;
        self.uses[source.index()] += u32::from(source != value);
    }

    fn keep_graph(&mut self, engine: &Engine, graph: GraphId) {
        let (model, graph) = (&*engine.model, engine.model.graph(graph));
        graph.outputs.iter().for_each(|&output| self.keep_value(output));
        for &node in graph.nodes.iter().rev() {
            if model.node_outputs(node).iter().flatten().any(|output| self.uses[output.index()] > 0) {
                self.steps.push(node);
            }
            if !self.computes(model, node) {
                self.changes.nodes.remove(&node);
                continue;
            }
            let (inputs, taken) = match self.changes.nodes.get(&node) {
                Some(Rewrite::Target(_)) => (1, None),
                Some(&Rewrite::Branch(condition)) => (0, branch(model, node, condition)),
                None => (usize::MAX, None),
            };
            model.node_inputs(node).iter().take(inputs).flatten().for_each(|&input| self.keep_value(input));
            for inner in engine.subgraphs(node).filter(|&inner| taken.is_none_or(|taken| taken == inner)) {
                self.keep_graph(engine, inner);
            }
        }
    }
}

pub(super) fn is_hidden(model: &Model, hidden: &FxHashSet<ValueId>, node: NodeId) -> bool {
    !hidden.is_empty() && model.node_outputs(node).iter().flatten().any(|output| hidden.contains(output))
}

/// The main graph and the functions' bodies.
pub(super) fn roots(model: &Model) -> impl Iterator<Item = GraphId> {
    [model.main_graph()].into_iter().chain(model.functions().iter().map(|function| function.body))
}

/// The branch of an If, unless a function's caller gives it.
pub(super) fn branch(model: &Model, node: NodeId, condition: bool) -> Option<GraphId> {
    let attribute = model.find_attribute(node, if condition { "then_branch" } else { "else_branch" })?;
    if let Attribute::Graph(graph) = model.attribute(attribute) { Some(graph) } else { None }
}
