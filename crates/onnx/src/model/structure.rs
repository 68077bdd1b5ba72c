//! What lies in what, and what reads what.

use super::*;

impl Model {
    /// Every value of every graph and function.
    pub fn values(&self) -> impl ExactSizeIterator<Item = ValueId> + use<> {
        (0..self.value_count()).map(ValueId::from_index)
    }

    /// Every node of every graph and function.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeId> + use<> {
        (0..self.node_count()).map(NodeId::from_index)
    }

    /// The main graph, the subgraphs and the functions' bodies.
    pub fn graphs(&self) -> impl ExactSizeIterator<Item = GraphId> + use<> {
        (0..self.graph_count()).map(GraphId::from_index)
    }

    /// The graphs that lie in no other: the main graph, and then the functions' bodies.
    pub fn roots(&self) -> impl Iterator<Item = GraphId> {
        [self.main_graph()].into_iter().chain(self.functions().iter().map(|function| function.body))
    }

    /// The node that computes a value.
    pub fn producer(&self, value: ValueId) -> Option<NodeId> {
        if let Source::Node(node) = self.value_source(value) { Some(node) } else { None }
    }

    /// The name of a node's operator if it is a standard one, and otherwise the empty name.
    pub fn standard_name(&self, node: NodeId) -> &str {
        let operator = self.operator_of(node);
        if operator.domain.is_empty() && operator.overload.is_empty() { &operator.name } else { "" }
    }

    /// The graphs in a node's attributes.
    pub fn subgraphs(&self, node: NodeId) -> impl Iterator<Item = GraphId> {
        let graph = |id| if let Attribute::Graph(graph) = self.attribute(id) { Some(graph) } else { None };
        self.node_attributes(node).filter_map(graph)
    }

    /// The values that a graph defines: its inputs, its initializers, and its nodes' outputs in order.
    pub fn values_of(&self, graph: GraphId) -> impl Iterator<Item = ValueId> {
        let graph = self.graph(graph);
        let is_stored = |&&value: &&_| matches!(self.value_source(value), Source::Initializer(_));
        let computed = graph.nodes.iter().flat_map(|&node| self.node_outputs(node).iter().flatten());
        graph.inputs.iter().chain(graph.initializers.iter().filter(is_stored)).chain(computed).copied()
    }

    /// The function that a graph lies in.
    pub fn enclosing_function(&self, mut graph: GraphId) -> Option<FunctionId> {
        loop {
            match self.graph(graph).owner {
                Owner::Model => return None,
                Owner::Function(function) | Owner::FunctionDefault(function) => return Some(function),
                Owner::Attribute(node, _) => graph = self.node_graph(node),
            }
        }
    }

    /// Visits each value that a graph, or one in it, reads or returns.
    pub fn visit_reads(&self, graph: GraphId, visit: &mut dyn FnMut(ValueId)) {
        let graph = self.graph(graph);
        graph.outputs.iter().copied().for_each(&mut *visit);
        graph.nodes.iter().for_each(|&node| self.visit_node_reads(node, visit));
    }

    /// Visits a node's inputs, and all that its subgraphs read.
    pub fn visit_node_reads(&self, node: NodeId, visit: &mut dyn FnMut(ValueId)) {
        self.node_inputs(node).iter().flatten().copied().for_each(&mut *visit);
        self.subgraphs(node).for_each(|inner| self.visit_reads(inner, visit));
    }

    /// The values that one is made from: its node's inputs and the results of its subgraphs or, for an input of a
    /// subgraph, the inputs of that graph's node.
    pub fn feeders(&self, value: ValueId) -> Vec<ValueId> {
        let inputs = |node| self.node_inputs(node).iter().flatten().copied();
        let results = |graph| self.graph(graph).outputs.iter().copied();
        match (self.value_source(value), self.graph(self.value_graph(value)).owner) {
            (Source::Node(node), _) => inputs(node).chain(self.subgraphs(node).flat_map(results)).collect(),
            (Source::Input, Owner::Attribute(node, _)) => inputs(node).collect(),
            _ => Vec::new(),
        }
    }
}

/// For each value of a model, the nodes that have it as an input. They may lie in subgraphs of the value's graph.
#[derive(Debug)]
pub struct Users(Vec<smallvec::SmallVec<[NodeId; 2]>>);

impl Users {
    /// Reads every node once.
    pub fn new(model: &Model) -> Self {
        let mut users = vec![smallvec::SmallVec::new(); model.value_count()];
        for node in model.nodes() {
            model.node_inputs(node).iter().flatten().for_each(|input| users[input.index()].push(node));
        }
        Self(users)
    }

    /// Those of one value. A node that reads it twice is there twice.
    pub fn of(&self, value: ValueId) -> &[NodeId] {
        &self.0[value.index()]
    }
}
