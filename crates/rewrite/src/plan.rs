//! What one round will do, and which nodes are still needed once it has.

use shapecheck_onnx::{GraphId, Model, NodeId, ValueId};

use crate::changes::{Changes, Rewrite, branch};

pub(crate) struct Plan {
    pub changes: Changes,
    /// The nodes with an output in use, each after what it reads and after its subgraphs' nodes.
    pub steps: Vec<NodeId>,
    /// For each value, how many of the remaining nodes and of the graphs' outputs read it, or one that it replaces.
    pub uses: Vec<u32>,
}

impl Plan {
    pub fn new(model: &Model, changes: Changes) -> Self {
        let mut plan = Self { changes, steps: Vec::new(), uses: vec![0; model.value_count()] };
        model.roots().for_each(|graph| plan.keep_graph(model, graph));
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

    fn keep_graph(&mut self, model: &Model, graph: GraphId) {
        let graph = model.graph(graph);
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
            for inner in model.subgraphs(node).filter(|&inner| taken.is_none_or(|taken| taken == inner)) {
                self.keep_graph(model, inner);
            }
        }
    }
}
