//! Putting the nodes of an edited graph in dependency order.

use super::*;

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Waiting,
    Open,
    Done,
}

impl Draft {
    /// Puts each node of a graph after those that it or its subgraphs read from, moving only those that come too late.
    pub fn sort(&mut self, graph: DraftGraph) -> Result<()> {
        if self.graph(graph)?.sorted {
            return Ok(());
        }
        let mut visits = vec![Visit::Waiting; self.graphs[graph].nodes.len()];
        let (mut order, mut stack) = (Vec::with_capacity(visits.len()), Vec::new());
        for start in self.live_nodes(graph) {
            // A node is on the stack once to open it, and again below its producers to close it.
            stack.push((start, Visit::Open));
            while let Some((node, step)) = stack.pop() {
                let visit = &mut visits[self.nodes[node].position];
                match (*visit, step) {
                    (Visit::Done, _) => continue,
                    (Visit::Open, Visit::Open) => return Err(EditError::Cycle(self.nodes[node].operator.name.clone())),
                    (_, Visit::Open) => {
                        stack.push((node, Visit::Done));
                        let first = stack.len();
                        self.for_each_producer(node, |producer| stack.push((producer, Visit::Open)));
                        stack[first..].reverse();
                    }
                    _ => order.push(node),
                }
                *visit = step;
            }
        }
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
