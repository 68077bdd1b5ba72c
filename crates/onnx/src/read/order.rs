//! Putting the nodes of a graph in dependency order.

use petgraph::{
    algo::kosaraju_scc,
    graph::{DiGraph, NodeIndex},
    visit::DfsPostOrder,
};

use super::reader::Reader;
use crate::model::*;

/// The most nodes that the message about a cycle names.
const NAMED_IN_CYCLE: usize = 12;

impl Reader<'_> {
    /// `inputs_in_order` says that no node's own input comes from a later node.
    pub fn order_nodes(&mut self, graph: GraphId, inputs_in_order: bool, captures: &[(NodeId, ValueId)]) {
        let model = &self.model;
        let record = &model.graphs[graph.index()];
        let nodes = &record.graph.nodes;
        let local_producer = |value: ValueId| match model.value_source(value) {
            Source::Node(node) if record.values.range().contains(&value.index()) => Some(node),
            _ => None,
        };
        if inputs_in_order && captures.iter().all(|&(user, value)| local_producer(value) < Some(user)) {
            return;
        }

        let vertex = |node: NodeId| NodeIndex::new(node.index() - record.first_node as usize);
        let mut needs = DiGraph::<NodeId, ()>::with_capacity(nodes.len(), 2 * nodes.len());
        for &node in nodes {
            needs.add_node(node);
        }
        let inputs = nodes.iter().flat_map(|&node| model.node_inputs(node).iter().flatten().map(move |&v| (node, v)));
        for (user, value) in inputs.chain(captures.iter().copied()) {
            if let Some(producer) = local_producer(value) {
                needs.add_edge(vertex(user), vertex(producer), ());
            }
        }

        // Starting from each node in file order moves only the nodes that come too late.
        let mut order = Vec::with_capacity(nodes.len());
        let mut search = DfsPostOrder::empty(&needs);
        for start in needs.node_indices() {
            if !search.finished.contains(start.index()) {
                search.move_to(start);
                order.extend(std::iter::from_fn(|| search.next(&needs)).map(|vertex| needs[vertex]));
            }
        }
        self.model.graphs[graph.index()].graph.nodes = order;

        let mut cycles = kosaraju_scc(&needs);
        cycles.retain(|group| group.len() > 1 || needs.contains_edge(group[0], group[0]));
        cycles.iter_mut().for_each(|cycle| cycle.sort());
        cycles.sort();
        for cycle in cycles {
            self.report_cycle(&cycle.iter().map(|&vertex| needs[vertex]).collect::<Vec<_>>());
        }
    }

    fn report_cycle(&mut self, cycle: &[NodeId]) {
        let model = &self.model;
        let describe = |&node: &NodeId| {
            let operator = &model.operator_of(node).name;
            match (model.node_name(node), model.node_outputs(node).iter().flatten().next()) {
                ("", Some(&output)) => format!("the {operator} that makes `{}`", model.value_name(output)),
                (name, _) => format!("`{name}` ({operator})"),
            }
        };
        let mut names = cycle.iter().take(NAMED_IN_CYCLE).map(describe).collect::<Vec<_>>().join(", ");
        if cycle.len() > NAMED_IN_CYCLE {
            names += &format!(" and {} more", cycle.len() - NAMED_IN_CYCLE);
        }
        self.fault(FaultKind::Cycle, Some(cycle[0]), format!("the graph has a cycle through {names}"));
    }
}
