//! The graphs that a draft keeps as bytes: those of training info, of lists of graphs and of functions' defaults.
//!
//! The values that they may read are pinned, and the functions that they call count as used.

use prost::Message;

use super::*;
use crate::{
    proto::{AttributeProto, GraphProto, TrainingInfoProto},
    wire::{last_field, payloads, tag},
};

impl Draft {
    /// Whether the model has training info, which may give its initializers other values.
    pub fn is_trainable(&self) -> bool {
        last_field(&self.encoded, tag::model::TRAINING).is_some()
    }

    /// Whether bytes that cannot be edited refer to a value by its name.
    pub fn is_pinned(&self, value: DraftValue) -> bool {
        self.value(value).is_ok_and(|data| data.pinned)
    }

    pub(super) fn pin(&mut self, graph: DraftGraph, name: &[u8]) -> Option<DraftValue> {
        let value = self.lookup(graph, name)?;
        self.values[value].pinned = true;
        Some(value)
    }

    pub(super) fn pin_opaque_names(&mut self) {
        for training in payloads(&self.encoded.clone(), tag::model::TRAINING) {
            let training = TrainingInfoProto::decode(training).unwrap_or_default();
            for graph in training.initialization.iter().chain(&training.algorithm) {
                self.pin_reads(DraftGraph::MAIN, graph, &mut Vec::new());
            }
            for binding in training.initialization_binding.iter().chain(&training.update_binding) {
                self.pin(DraftGraph::MAIN, binding.key().as_bytes());
                self.pin(DraftGraph::MAIN, binding.value().as_bytes());
            }
        }
    }

    /// What an attribute of a node in `graph` holds, given that it is neither one graph nor one tensor.
    pub(super) fn pin_captures(&mut self, graph: DraftGraph, attribute: &Bytes) -> Held {
        if last_field(attribute, tag::attribute::GRAPHS).is_none() {
            return Held::Nothing;
        }
        let mut captures = Vec::new();
        for inner in AttributeProto::decode(attribute.clone()).unwrap_or_default().graphs {
            self.pin_reads(graph, &inner, &mut captures);
        }
        Held::Captures(captures)
    }

    pub(super) fn make_opaque(&mut self, graph: DraftGraph) {
        for node in self.with_nested(self.live_nodes(graph).collect()) {
            self.opaque_calls.push(Operator::clone(&self.nodes[node].operator));
        }
        self.discard_graph(graph);
    }

    fn pin_reads(&mut self, outer: DraftGraph, graph: &GraphProto, pinned: &mut Vec<DraftValue>) {
        let inputs = graph.node.iter().flat_map(|node| &node.input).map(String::as_str);
        for name in inputs.chain(graph.output.iter().map(|output| output.name())) {
            pinned.extend(self.pin(outer, name.as_bytes()));
        }
        for node in &graph.node {
            self.opaque_calls.push(functions::operator(node.domain(), node.op_type(), node.overload()));
            self.fresh.reserved.extend(node.output.iter().map(|name| owned(name)));
            for inner in node.attribute.iter().flat_map(|attribute| attribute.g.iter().chain(&attribute.graphs)) {
                self.pin_reads(outer, inner, pinned);
            }
        }
    }
}
