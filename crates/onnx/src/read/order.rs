//! Putting the nodes of a graph in dependency order.

use super::reader::Reader;
use crate::model::*;
use crate::order;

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

        // Until it is sorted, a graph has its nodes in the order of their numbers.
        let first = record.first_node as usize;
        let inputs = nodes.iter().flat_map(|&node| model.node_inputs(node).iter().flatten().map(move |&v| (node, v)));
        let need = |(user, value): (NodeId, _)| Some((user.index() - first, local_producer(value)?.index() - first));
        let sorted = order::sort(nodes.len(), inputs.chain(captures.iter().copied()).filter_map(need));

        let at = |places: Vec<usize>| Vec::from_iter(places.into_iter().map(|place| nodes[place]));
        let (order, cycles) = (at(sorted.order), Vec::from_iter(sorted.cycles.into_iter().map(at)));
        self.model.graphs[graph.index()].graph.nodes = order;
        cycles.iter().for_each(|cycle| self.report_cycle(cycle));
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
