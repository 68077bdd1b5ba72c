//! The nodes of an analysed model.

use std::fmt;

use shapecheck_onnx::{GraphId, NodeId, ValueId};
use shapecheck_types::internal::*;
use shapecheck_types::{Error, Location};

use crate::{Findings, Value, module_levels};

/// A node of an analysed model, with the values that it reads and makes.
#[derive(Clone)]
#[non_exhaustive]
pub struct NodeValues<'a> {
    /// Where it is.
    pub location: Location,
    /// Its inputs, without those that are left out.
    pub inputs: Vec<Value<'a>>,
    /// The same for its outputs.
    pub outputs: Vec<Value<'a>>,
    analysis: &'a Findings,
    id: NodeId,
}

impl<'a> NodeValues<'a> {
    /// The modules that it lies in, from the outermost to its [own](Value::module), as in `encoder`, `encoder.layer.0`
    /// and `encoder.layer.0.query`.
    pub fn modules(&self) -> Vec<&'a str> {
        module_levels(self.analysis.facts.model().module(self.id)).collect()
    }
}

impl fmt::Debug for NodeValues<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("NodeValues");
        fields.field("location", &self.location).field("inputs", &self.inputs).field("outputs", &self.outputs).finish()
    }
}

impl<'a> Value<'a> {
    /// The nodes that have it as an input, each once. They may lie in subgraphs of its own graph.
    pub fn users(&self) -> Vec<NodeValues<'a>> {
        let mut users = self.analysis.facts.users(self.id).to_vec();
        users.dedup();
        users.into_iter().map(|node| self.analysis.node_at(node)).collect()
    }
}

impl Findings {
    /// Every node, each after those that it reads from and after those of its subgraphs, and then those of the functions.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeValues<'_>> {
        let mut order = Vec::new();
        self.facts.given_model().roots().for_each(|graph| self.list_nodes(graph, &mut order));
        order.into_iter().map(|node| self.node_at(node))
    }

    fn list_nodes(&self, graph: GraphId, order: &mut Vec<NodeId>) {
        let model = self.facts.model();
        for &node in &model.graph(graph).nodes {
            model.subgraphs(node).for_each(|inner| self.list_nodes(inner, order));
            order.push(node);
        }
    }

    /// The node that prints so, with its scope or without. Of several, the main graph's comes first.
    pub fn node(&self, name: &str) -> Result<NodeValues<'_>, Error> {
        let model = self.facts.given_model();
        let labels: Vec<String> = model.nodes().map(|node| model.node_label(node)).collect();
        let alike = model.nodes().zip(&labels).filter(|(_, label)| name.starts_with(*label));
        let named = alike.filter(|&(node, label)| label == name || model.locate(node).to_string() == name);
        let (node, _) = named
            .min_by_key(|&(node, _)| model.node_graph(node) != model.main_graph())
            .ok_or_else(|| Error::no_such_name("node", name, labels.iter().map(String::as_str)))?;
        Ok(self.node_at(node))
    }

    fn node_at(&self, id: NodeId) -> NodeValues<'_> {
        checkpoint();
        let model = self.facts.given_model();
        let values = |ids: &[Option<ValueId>]| ids.iter().flatten().map(|&id| self.value_at(id)).collect();
        let (inputs, outputs) = (values(model.node_inputs(id)), values(model.node_outputs(id)));
        NodeValues { location: model.locate(id), inputs, outputs, analysis: self, id }
    }

    /// The findings that a node belongs to, and its handle there.
    pub fn place_of<'a>(node: &NodeValues<'a>) -> (&'a Self, NodeId) {
        (node.analysis, node.id)
    }
}
