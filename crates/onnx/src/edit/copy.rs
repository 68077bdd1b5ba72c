//! Copying nodes and whole bodies, as inlining a function or unrolling a loop does.

use hashbrown::HashMap;

use super::*;
use crate::{
    MAX_GRAPH_DEPTH,
    wire::{last_field, payloads, tag, with_field},
};

/// What lasts while one body is copied.
#[derive(Default)]
struct Copying {
    /// The copy of each value of the body. An input that a call leaves out has none.
    twins: HashMap<DraftValue, Option<DraftValue>>,
    /// What the body's references to attributes stand for: the call's attributes, and then the function's defaults.
    arguments: Vec<AttributeData>,
}

impl Copying {
    /// A value from outside the body is read as it is.
    fn twin(&self, value: DraftValue) -> Option<DraftValue> {
        self.twins.get(&value).copied().unwrap_or(Some(value))
    }
}

impl Draft {
    /// Adds a node with the operator, the attributes, the name and the metadata of one without subgraphs.
    pub fn copy_node(&mut self, node: DraftNode, inputs: &[Option<DraftValue>]) -> Result<DraftNode> {
        let data = self.node(node)?;
        let graph = data.graph;
        if data.attributes.iter().any(|it| matches!(it.held, Held::Graph(_) | Held::Captures(_))) {
            return Err(EditError::Invalid("a node with a subgraph cannot be copied alone"));
        }
        inputs.iter().flatten().try_for_each(|&input| self.check_visible(input, graph))?;
        let copy = self.push_twin(node, graph, inputs, &mut Copying::default());
        self.nodes[copy].attributes = self.nodes[node].attributes.clone();
        Ok(copy)
    }

    /// Adds to the graph of `host` the nodes of the function that it calls, or of its `body`, and gives their results.
    ///
    /// The initializers of a body move out of it, so that all its copies share them.
    pub fn copy_body(&mut self, host: DraftNode, inputs: &[Option<DraftValue>]) -> Result<Vec<DraftValue>> {
        let data = self.node(host)?;
        let (graph, function) = (data.graph, self.function(&data.operator));
        let body = function.or(data.subgraphs().next()).ok_or(EditError::Invalid("the node has no body"))?;
        inputs.iter().flatten().try_for_each(|&input| self.check_visible(input, graph))?;
        let mut copying = Copying::default();
        let given = inputs.iter().copied().chain(std::iter::repeat(None));
        copying.twins.extend(self.inputs(body)?.into_iter().zip(given));
        if function.is_some() {
            let defaults = payloads(&self.graphs[body].encoded, tag::function::DEFAULT);
            copying.arguments.extend(data.attributes.iter().cloned());
            copying.arguments.extend(defaults.map(|encoded| AttributeData { encoded, held: Held::Nothing }));
        }
        self.check_copy(body, graph, &copying)?;

        for Opset { domain, version } in self.opsets_of(body).list.clone() {
            self.import(graph, &domain, version);
        }
        for value in self.listed(body, &self.graphs[body].initializers.clone(), |it| it.input.is_none()) {
            self.move_value(value, graph);
        }
        self.copy_nodes(body, graph, &mut copying)?;
        Ok(self.outputs(body)?.into_iter().filter_map(|output| copying.twin(output)).collect())
    }

    fn check_copy(&self, body: DraftGraph, target: DraftGraph, copying: &Copying) -> Result<()> {
        let nodes = self.with_nested(self.live_nodes(body).collect());
        let attributes = || nodes.iter().flat_map(|&node| &self.nodes[node].attributes);
        let holds_graph = |it: &AttributeData| {
            [tag::attribute::GRAPH, tag::attribute::GRAPHS].iter().any(|&tag| last_field(&it.encoded, tag).is_some())
        };
        if attributes().any(|it| matches!(it.held, Held::Captures(_))) || copying.arguments.iter().any(holds_graph) {
            return Err(EditError::Invalid("a list of graphs, or a graph that is an argument, cannot be copied"));
        }
        let graphs: Vec<_> = nodes.iter().flat_map(|&node| self.nodes[node].subgraphs()).chain([body]).collect();
        let depth = |graph| self.enclosing(graph).count();
        if graphs.iter().any(|&inner| depth(target) + depth(inner) - depth(body) > MAX_GRAPH_DEPTH) {
            return Err(EditError::TooDeep);
        }
        let mut results = graphs.iter().flat_map(|&inner| &self.graphs[inner].outputs);
        match results.any(|&(port, _)| copying.twin(self.ports[port].value).is_none()) {
            true => Err(EditError::Invalid("a result is an input that the call leaves out")),
            false => Ok(()),
        }
    }

    fn copy_nodes(&mut self, from: DraftGraph, to: DraftGraph, copying: &mut Copying) -> Result<()> {
        self.sort(from)?;
        for node in self.live_nodes(from).collect::<Vec<_>>() {
            let inputs: Vec<_> = self.node_inputs(node)?.into_iter().map(|input| copying.twin(input?)).collect();
            let copy = self.push_twin(node, to, &inputs, copying);
            for attribute in self.nodes[node].attributes.clone() {
                let attribute = match (&attribute.held, last_field(&attribute.encoded, tag::attribute::REFERENCE)) {
                    (&Held::Graph(inner), _) => Some(AttributeData {
                        held: Held::Graph(self.copy_subgraph(inner, copy, copying)?),
                        ..attribute
                    }),
                    (_, Some(name @ [_, ..])) => {
                        let argument = copying.arguments.iter().find(|argument| argument.name() == text(name));
                        argument.map(|argument| argument.renamed(attribute.name()))
                    }
                    _ => Some(attribute),
                };
                self.nodes[copy].attributes.extend(attribute);
            }
        }
        Ok(())
    }

    fn copy_subgraph(&mut self, from: DraftGraph, host: DraftNode, copying: &mut Copying) -> Result<DraftGraph> {
        let (encoded, parent) = (self.graphs[from].encoded.clone(), Some(self.nodes[host].graph));
        let to = self.push_graph(GraphData { encoded, parent, host: Some(host), ..GraphData::default() });
        let stored = self.listed(from, &self.graphs[from].initializers, |it| it.input.is_none());
        for value in self.inputs(from)?.into_iter().chain(stored) {
            let twin = self.push_twin_value(value, to, copying);
            let ValueData { input, tensor, .. } = self.values[value].clone();
            self.graphs[to].inputs.extend(input.is_some().then_some(twin));
            self.graphs[to].initializers.extend(tensor.is_some().then_some(twin));
            (self.values[twin].input, self.values[twin].tensor) = (input, tensor);
        }
        self.copy_nodes(from, to, copying)?;
        for (port, entry) in self.graphs[from].outputs.clone() {
            copying.twin(self.ports[port].value).into_iter().for_each(|twin| self.push_output(to, twin, entry.clone()));
        }
        Ok(to)
    }

    /// A copy without attributes.
    fn push_twin(
        &mut self,
        node: DraftNode,
        graph: DraftGraph,
        inputs: &[Option<DraftValue>],
        copying: &mut Copying,
    ) -> DraftNode {
        let NodeData { encoded, operator, outputs, .. } = self.nodes[node].clone();
        let outputs: Vec<_> = outputs.iter().map(|it| Some(self.push_twin_value((*it)?, graph, copying))).collect();
        let copy = self.push_node(graph, Operator::clone(&operator), inputs, &outputs);
        (self.nodes[copy].encoded, self.graphs[graph].gained_names) = (encoded, true);
        self.unsort_around(graph);
        copy
    }

    fn push_twin_value(&mut self, value: DraftValue, graph: DraftGraph, copying: &mut Copying) -> DraftValue {
        let name = self.fresh(self.values[value].name.clone());
        let twin = self.push_value(graph, name);
        copying.twins.insert(value, Some(twin));
        twin
    }
}

impl AttributeData {
    fn renamed(&self, name: &str) -> Self {
        let encoded = with_field(&self.encoded, tag::attribute::NAME, &owned(name)).to_vec().into();
        Self { encoded, held: self.held.clone() }
    }
}
