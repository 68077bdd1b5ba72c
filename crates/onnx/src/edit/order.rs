//! Putting the nodes of an edited graph in dependency order.

use super::*;
use crate::order;

impl Draft {
    /// Puts each node of a graph after those that it or its subgraphs read from, moving only those that come too late.
    pub fn sort(&mut self, graph: DraftGraph) -> Result<()> {
        if self.graph(graph)?.sorted {
            return Ok(());
        }
        let nodes = Vec::from_iter(self.live_nodes(graph));
        // Removed nodes leave gaps in the positions.
        let mut places = vec![0; self.graphs[graph].nodes.len()];
        nodes.iter().enumerate().for_each(|(place, &node)| places[self.nodes[node].position] = place);
        let mut needs = Vec::new();
        for (place, &node) in nodes.iter().enumerate() {
            self.for_each_producer(node, |producer| needs.push((place, places[self.nodes[producer].position])));
        }
        let sorted = order::sort(nodes.len(), needs);
        if let Some(cycle) = sorted.cycles.first() {
            return Err(EditError::Cycle(self.nodes[nodes[cycle[0]]].operator.name.clone()));
        }
        let order = Vec::from_iter(sorted.order.into_iter().map(|place| nodes[place]));
        order.iter().enumerate().for_each(|(position, &node)| self.nodes[node].position = position);
        (self.graphs[graph].nodes, self.graphs[graph].sorted) = (order, true);
        Ok(())
    }

    /// Visits the nodes of its own graph that a node or its subgraphs read from.
    pub(super) fn for_each_producer(&self, node: DraftNode, mut visit: impl FnMut(DraftNode)) {
        let graph = self.nodes[node].graph;
        self.for_each_read(node, &mut |value| {
            let value = &self.values[value];
            value.producer.filter(|_| value.graph == graph).into_iter().for_each(&mut visit);
        });
    }
}
