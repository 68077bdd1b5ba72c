//! Removing what no output needs.

use std::mem;

use hashbrown::HashSet;

use super::*;
use crate::wire::tag;

impl Draft {
    /// Removes dead nodes, unused initializers, value_info that names nothing, and functions that nothing calls.
    ///
    /// Inputs stay, with their defaults. Returns whether anything was removed.
    pub fn remove_unused(&mut self) -> bool {
        let edited = mem::take(&mut self.edited);
        let live = self.live_set();
        for node in (0..self.nodes.len() as u32).map(DraftNode) {
            if !live[node.0 as usize] && !self.nodes[node].removed && self.is_attached(self.nodes[node].graph) {
                self.discard_node(node);
            }
        }
        self.remove_unused_values();
        self.remove_stray_value_info();
        self.remove_unused_functions();
        let removed = self.edited;
        self.edited |= edited;
        removed
    }

    /// False for a subgraph that is still being built.
    fn is_attached(&self, graph: DraftGraph) -> bool {
        self.enclosing(graph).all(|graph| self.graphs[graph].parent.is_none() || self.graphs[graph].host.is_some())
    }

    /// For each node, whether an output of the main graph or of a function needs it.
    fn live_set(&self) -> Vec<bool> {
        let outputs = |graph: DraftGraph| self.graphs[graph].outputs.iter().map(|&(port, _)| self.ports[port].value);
        let roots = self.graphs().into_iter().filter(|&graph| self.graphs[graph].host.is_none());
        let mut needed: Vec<_> = roots.flat_map(outputs).collect();
        needed.extend((0..self.values.len() as u32).map(DraftValue).filter(|&value| self.values[value].pinned));
        let mut live = vec![false; self.nodes.len()];
        while let Some(value) = needed.pop() {
            if let Some(node) = self.values[value].producer
                && !mem::replace(&mut live[node.0 as usize], true)
            {
                let node = &self.nodes[node];
                needed.extend(node.inputs.iter().flatten().map(|&wire| self.wires.value(wire)));
                needed.extend(node.subgraphs().flat_map(outputs));
            }
        }
        live
    }

    fn remove_unused_values(&mut self) {
        for value in (0..self.values.len() as u32).map(DraftValue) {
            let data = &self.values[value];
            let listed_by_force = self.ir_version < INITIALIZERS_ALONE && data.graph == DraftGraph::MAIN;
            if !data.removed
                && data.tensor.is_some()
                && (data.input.is_none() || listed_by_force)
                && !self.is_used(value)
            {
                let data = &mut self.values[value];
                (data.tensor, data.input, data.info, self.edited) = (None, None, None, true);
            }
        }
    }

    fn remove_stray_value_info(&mut self) {
        for graph in &mut self.graphs {
            let count = graph.strays.len();
            graph.strays.retain(|stray| stray.tag == tag::graph::QUANTIZATION);
            self.edited |= graph.strays.len() < count;
        }
    }

    fn remove_unused_functions(&mut self) {
        if self.functions.all.is_empty() {
            return;
        }
        let mut waiting: Vec<_> = self.opaque_calls.iter().filter_map(|call| self.function(call)).collect();
        waiting.push(DraftGraph::MAIN);
        let mut used = HashSet::new();
        while let Some(graph) = waiting.pop() {
            if used.insert(graph) {
                let nodes = self.with_nested(self.live_nodes(graph).collect());
                waiting.extend(nodes.into_iter().filter_map(|node| self.function(&self.nodes[node].operator)));
            }
        }
        let unused: Vec<_> = self.functions().map(|(_, body)| body).filter(|body| !used.contains(body)).collect();
        unused.into_iter().for_each(|body| self.discard_graph(body));
    }
}
