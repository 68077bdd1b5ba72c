//! Adding, changing and removing nodes.

use std::{mem, sync::Arc};

use hashbrown::HashSet;
use prost::Message;

use super::{wires::Wire, *};
use crate::{
    MAX_GRAPH_DEPTH,
    proto::NodeProto,
    wire::{last_field, rewrite, tag},
};

/// A node to add to a draft. An empty input or output name skips that position.
#[derive(Clone, Debug)]
pub struct NewNode {
    operator: Operator,
    name: String,
    inputs: Vec<String>,
    outputs: Vec<String>,
    attributes: Vec<(String, AttributeValue)>,
}

impl NewNode {
    /// A call of a standard operator.
    pub fn new(op_type: &str, inputs: &[&str], outputs: &[&str]) -> Self {
        let [inputs, outputs] = [inputs, outputs].map(|names| names.iter().map(|&name| name.into()).collect());
        Self {
            operator: functions::operator("", op_type, ""),
            name: String::new(),
            inputs,
            outputs,
            attributes: Vec::new(),
        }
    }

    /// Sets the operator's domain, which the draft must import before it is run.
    pub fn domain(mut self, domain: &str) -> Self {
        self.operator = functions::operator(domain, &self.operator.name, &self.operator.overload);
        self
    }

    /// Sets which of several functions of that name is meant.
    pub fn overload(mut self, overload: &str) -> Self {
        self.operator.overload = overload.into();
        self
    }

    /// Sets the node's own name.
    pub fn name(mut self, name: &str) -> Self {
        self.name = name.into();
        self
    }

    /// Sets an attribute.
    pub fn attribute(mut self, name: &str, value: AttributeValue) -> Self {
        self.attributes.retain(|(old, _)| old != name);
        self.attributes.push((name.into(), value));
        self
    }
}

impl Draft {
    /// The nodes of a graph. They are in dependency order after [`Self::sort`].
    pub fn nodes(&self, graph: DraftGraph) -> Result<Vec<DraftNode>> {
        self.graph(graph)?;
        Ok(self.live_nodes(graph).collect())
    }

    /// The graph that holds a node.
    pub fn node_graph(&self, node: DraftNode) -> Result<DraftGraph> {
        Ok(self.node(node)?.graph)
    }

    /// What a node calls.
    pub fn operator(&self, node: DraftNode) -> Result<&Operator> {
        Ok(&self.node(node)?.operator)
    }

    /// A node's name, which may be empty.
    pub fn node_name(&self, node: DraftNode) -> Result<&str> {
        Ok(text(last_field(&self.node(node)?.encoded, tag::node::NAME).unwrap_or_default()))
    }

    /// A node's inputs, with None for one that is skipped.
    pub fn node_inputs(&self, node: DraftNode) -> Result<Vec<Option<DraftValue>>> {
        Ok(self.node(node)?.inputs.iter().map(|wire| wire.map(|wire| self.wires.value(wire))).collect())
    }

    /// A node's outputs, with None for one that is skipped.
    pub fn node_outputs(&self, node: DraftNode) -> Result<&[Option<DraftValue>]> {
        Ok(&self.node(node)?.outputs)
    }

    /// Adds a node. Its inputs must exist. An output may take up the name, and the uses, of a removed definition.
    pub fn add_node(&mut self, graph: DraftGraph, node: NewNode) -> Result<DraftNode> {
        let inputs = self.check_node(graph, &node, None)?;
        self.insert_node(graph, node, &inputs)
    }

    /// Adds a standard node that reads these values. Its outputs get fresh names like `stem`.
    pub fn add_reader(
        &mut self,
        graph: DraftGraph,
        op_type: &str,
        inputs: &[Option<DraftValue>],
        (stem, count): (&str, usize),
    ) -> Result<DraftNode> {
        self.graph(graph)?;
        inputs.iter().flatten().try_for_each(|&input| self.check_visible(input, graph))?;
        let mut output = |_| {
            let name = self.fresh_name(stem);
            Some(self.push_value(graph, name.into()))
        };
        let outputs: Vec<_> = (0..count).map(&mut output).collect();
        self.unsort_around(graph);
        Ok(self.push_node(graph, functions::operator("", op_type, ""), inputs, &outputs))
    }

    /// Puts a new node in the place of another. Outputs of the same name keep their uses, but not their value_info.
    pub fn replace_node(&mut self, old: DraftNode, new: NewNode) -> Result<DraftNode> {
        let NodeData { graph, position, .. } = *self.node(old)?;
        let inputs = self.check_node(graph, &new, Some(old))?;
        self.discard_node(old);
        let node = self.insert_node(graph, new, &inputs)?;
        self.graphs[graph].nodes.swap_remove(position);
        self.nodes[node].position = position;
        self.unsort(graph);
        Ok(node)
    }

    /// Removes a node with its subgraphs. An output that is in use must be defined again or rewired before encoding.
    pub fn remove_node(&mut self, node: DraftNode) -> Result<()> {
        self.node(node)?;
        self.discard_node(node);
        Ok(())
    }

    /// Sets or skips one input of a node. Positions between the last one and this are skipped.
    pub fn set_input(&mut self, node: DraftNode, position: usize, value: Option<DraftValue>) -> Result<()> {
        /// No operator has this many optional inputs in a row.
        const LONGEST_GAP: usize = 1024;
        let (graph, count) = self.node(node).map(|node| (node.graph, node.inputs.len()))?;
        if position > count + LONGEST_GAP {
            return Err(EditError::Position { position, count });
        }
        if let Some(value) = value {
            self.check_visible(value, graph)?;
            self.unsort(self.values[value].graph);
        }
        self.nodes[node].inputs.resize(count.max(position + 1), None);
        self.reattach(node, position, value);
        Ok(())
    }

    /// Sets a node's name. If another node of its graph has it too, the later one gets a suffix on encoding.
    pub fn set_node_name(&mut self, node: DraftNode, name: &str) -> Result<()> {
        let graph = self.node(node)?.graph;
        self.graphs[graph].gained_names = true;
        self.set_node_field(node, tag::node::NAME, &[owned(name)]);
        Ok(())
    }

    /// Gives a node the name, the doc string and the metadata of another, as far as that has them.
    pub fn copy_labels(&mut self, from: DraftNode, to: DraftNode) -> Result<()> {
        let (encoded, graph) = (self.node(from)?.encoded.clone(), self.node(to)?.graph);
        self.graphs[graph].gained_names = true;
        for field in [tag::node::NAME, tag::node::DOC, tag::node::METADATA] {
            let found: Vec<Bytes> = crate::wire::payloads(&encoded, field).filter(|it| !it.is_empty()).collect();
            if !found.is_empty() {
                self.set_node_field(to, field, &found);
            }
        }
        Ok(())
    }

    /// An empty graph that sees the values of `parent`, for an attribute of a node there.
    pub fn add_subgraph(&mut self, parent: DraftGraph, name: &str) -> Result<DraftGraph> {
        self.graph(parent)?;
        if self.enclosing(parent).count() > MAX_GRAPH_DEPTH {
            return Err(EditError::TooDeep);
        }
        Ok(self.push_graph(GraphData { parent: Some(parent), ..GraphData::named(name) }))
    }

    /// Gives the node's inputs.
    fn check_node(
        &self,
        graph: DraftGraph,
        node: &NewNode,
        replaced: Option<DraftNode>,
    ) -> Result<Vec<Option<DraftValue>>> {
        let scope = &self.graph(graph)?.scope;
        let mut names = HashSet::new();
        for name in node.outputs.iter().filter(|name| !name.is_empty()) {
            if !names.insert(name) {
                return Err(EditError::NameTaken(name.clone()));
            }
            if replaced.is_none() || scope.get(name.as_bytes()).and_then(|&old| self.values[old].producer) != replaced {
                self.free_name(graph, name)?;
            }
        }
        let mut graphs = HashSet::new();
        for (_, value) in &node.attributes {
            self.check_attribute(graph, value)?;
            if matches!(value, &AttributeValue::Graph(inner) if !graphs.insert(inner)) {
                return Err(EditError::Invalid("two attributes cannot hold the same subgraph"));
            }
        }
        node.inputs.iter().map(|name| (!name.is_empty()).then(|| self.find_value(graph, name)).transpose()).collect()
    }

    fn insert_node(&mut self, graph: DraftGraph, new: NewNode, inputs: &[Option<DraftValue>]) -> Result<DraftNode> {
        let outputs = new.outputs.iter().map(|name| (!name.is_empty()).then(|| self.claim(graph, name)).transpose());
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        let node = self.push_node(graph, new.operator, inputs, &outputs);
        for &input in inputs.iter().flatten() {
            if self.values[input].graph != graph {
                self.unsort(self.values[input].graph);
            }
        }
        if !new.name.is_empty() {
            self.set_node_name(node, &new.name)?;
        }
        new.attributes.into_iter().for_each(|(name, value)| self.push_attribute(node, &name, value));
        Ok(node)
    }

    /// Appends a node that defines `outputs`.
    pub(super) fn push_node(
        &mut self,
        graph: DraftGraph,
        operator: Operator,
        inputs: &[Option<DraftValue>],
        outputs: &[Option<DraftValue>],
    ) -> DraftNode {
        let node = DraftNode(self.nodes.len() as u32);
        if !operator.domain.is_empty() && !self.called.contains(&operator) {
            self.called.insert(operator.clone());
        }
        let stated = |text: &String| (!text.is_empty()).then(|| text.clone());
        let (op_type, domain, overload) =
            (Some(operator.name.clone()), stated(&operator.domain), stated(&operator.overload));
        let inputs = inputs.iter().map(|input| input.map(|value| self.attach(value))).collect();
        outputs.iter().flatten().for_each(|&output| self.values[output].producer = Some(node));
        self.nodes.push(NodeData {
            graph,
            position: 0,
            encoded: NodeProto { op_type, domain, overload, ..Default::default() }.encode_to_vec().into(),
            operator: Arc::new(operator),
            inputs,
            outputs: outputs.into(),
            attributes: Vec::new(),
            edited: true,
            removed: false,
        });
        self.list_node(node, graph);
        node
    }

    /// Puts a node at the end of a graph.
    pub(super) fn list_node(&mut self, node: DraftNode, graph: DraftGraph) {
        let (data, listed) = (&mut self.nodes[node], &mut self.graphs[graph].nodes);
        (data.graph, data.position) = (graph, listed.len());
        listed.push(node);
        for inner in self.nodes[node].subgraphs() {
            self.graphs[inner].parent = Some(graph);
        }
        self.edited = true;
    }

    pub(super) fn attach(&mut self, value: DraftValue) -> Wire {
        self.wires.attach(self.values[value].wire)
    }

    pub(super) fn reattach(&mut self, node: DraftNode, position: usize, value: Option<DraftValue>) {
        let new = value.map(|value| self.attach(value));
        if let Some(old) = mem::replace(&mut self.nodes[node].inputs[position], new) {
            self.wires.detach(old);
        }
        self.edited = true;
    }

    pub(super) fn set_node_field(&mut self, node: DraftNode, field: u32, payloads: &[Bytes]) {
        let data = &mut self.nodes[node];
        // The attributes are held apart, and may be large.
        let tags = [field.min(tag::node::ATTRIBUTE), field.max(tag::node::ATTRIBUTE)];
        let encoded = rewrite(&data.encoded, &tags, |tag, out| {
            payloads.iter().filter(|_| tag == field).for_each(|payload| out.push_field(tag, payload));
        });
        (data.encoded, data.edited, self.edited) = (encoded.to_vec().into(), true, true);
    }

    pub(super) fn discard_node(&mut self, node: DraftNode) {
        let data = &mut self.nodes[node];
        (data.removed, self.edited) = (true, true);
        data.inputs.drain(..).flatten().for_each(|wire| self.wires.detach(wire));
        for output in data.outputs.drain(..).flatten() {
            (self.values[output].producer, self.values[output].info) = (None, None);
        }
        for attribute in mem::take(&mut data.attributes) {
            if let Held::Graph(graph) = attribute.held {
                self.discard_graph(graph);
            }
        }
    }

    pub(super) fn discard_graph(&mut self, graph: DraftGraph) {
        self.live_nodes(graph).collect::<Vec<_>>().into_iter().for_each(|node| self.discard_node(node));
        let data = mem::replace(&mut self.graphs[graph], GraphData { removed: true, ..GraphData::default() });
        data.outputs.iter().for_each(|&(port, _)| self.ports[port].listed -= 1);
        data.scope.values().for_each(|&value| self.values[value].removed = true);
        self.edited = true;
    }
}
