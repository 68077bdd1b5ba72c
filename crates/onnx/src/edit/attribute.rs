//! Reading and setting the attributes of a node.

use prost::Message;

use super::*;
use crate::{
    Tensor,
    model::detached::SMALLEST_DETACHED,
    proto::{AttributeProto, TensorProto, TypeProto, attribute_proto::AttributeType as Kind},
    wire::{last_field, tag},
};

/// The value of an attribute in a draft.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum AttributeValue {
    /// An integer.
    Int(i64),
    /// A float.
    Float(f32),
    /// A string, which need not be UTF-8.
    String(Vec<u8>),
    /// A list of integers.
    Ints(Vec<i64>),
    /// A list of floats.
    Floats(Vec<f32>),
    /// A list of strings.
    Strings(Vec<Vec<u8>>),
    /// A dense tensor.
    Tensor(Tensor),
    /// A graph from [`Draft::add_subgraph`], which one attribute may hold.
    Graph(DraftGraph),
    /// A type.
    Type(TypeProto),
    /// The value of the enclosing function's attribute of that name and kind.
    Reference(String, Kind),
    /// Any other: a sparse tensor, one whose data is not at hand, or a list of tensors, graphs or types.
    Other(Box<AttributeProto>),
}

impl AttributeData {
    pub(super) fn name(&self) -> &str {
        text(last_field(&self.encoded, tag::attribute::NAME).unwrap_or_default())
    }

    /// An attribute with an encoded `TensorProto`, which is shared.
    pub(super) fn tensor(name: &str, tensor: Bytes) -> Self {
        let mut proto = AttributeProto { name: Some(name.into()), ..Default::default() };
        proto.set_type(Kind::Tensor);
        Self { encoded: proto.encode_to_vec().into(), held: Held::Weight(tensor) }
    }
}

impl Draft {
    /// The names of a node's attributes.
    pub fn attribute_names(&self, node: DraftNode) -> Result<Vec<&str>> {
        Ok(self.node(node)?.attributes.iter().map(AttributeData::name).collect())
    }

    /// A node's attribute of that name.
    pub fn attribute(&self, node: DraftNode, name: &str) -> Result<Option<AttributeValue>> {
        let attribute = self.node(node)?.attributes.iter().find(|attribute| attribute.name() == name);
        attribute.map(|attribute| self.decode_attribute(attribute)).transpose()
    }

    /// Adds or replaces an attribute.
    pub fn set_attribute(&mut self, node: DraftNode, name: &str, value: AttributeValue) -> Result<()> {
        let graph = self.node(node)?.graph;
        self.check_attribute(graph, &value)?;
        self.remove_attribute(node, name)?;
        self.push_attribute(node, name, value);
        Ok(())
    }

    /// Removes an attribute, with its graph if it has one. Returns whether there was one of that name.
    pub fn remove_attribute(&mut self, node: DraftNode, name: &str) -> Result<bool> {
        let Some(position) = self.node(node)?.attributes.iter().position(|old| old.name() == name) else {
            return Ok(false);
        };
        if let Held::Graph(graph) = self.nodes[node].attributes.remove(position).held {
            self.discard_graph(graph);
        }
        (self.nodes[node].edited, self.edited) = (true, true);
        Ok(true)
    }

    pub(super) fn check_attribute(&self, graph: DraftGraph, value: &AttributeValue) -> Result<()> {
        let problem = match value {
            &AttributeValue::Graph(inner) => {
                let inner = self.graph(inner)?;
                (inner.parent != Some(graph) || inner.host.is_some())
                    .then_some("a graph attribute needs a new subgraph of the node's own graph")
            }
            AttributeValue::Reference(..) if self.graphs[self.root(graph)].function.is_none() => {
                Some("an attribute can refer to another only inside a function")
            }
            AttributeValue::Other(proto) if proto.g.is_some() => Some("a graph attribute must be given as a subgraph"),
            AttributeValue::Tensor(tensor) => constant::check_size(tensor).map(|()| None)?,
            _ => None,
        };
        problem.map_or(Ok(()), |problem| Err(EditError::Invalid(problem)))
    }

    pub(super) fn push_attribute(&mut self, node: DraftNode, name: &str, value: AttributeValue) {
        let graph = self.nodes[node].graph;
        let (mut proto, mut held) = (AttributeProto::default(), None);
        let (kind, ()) = match value {
            AttributeValue::Int(value) => (Kind::Int, proto.i = Some(value)),
            AttributeValue::Float(value) => (Kind::Float, proto.f = Some(value)),
            AttributeValue::String(value) => (Kind::String, proto.s = Some(value)),
            AttributeValue::Ints(values) => (Kind::Ints, proto.ints = values),
            AttributeValue::Floats(values) => (Kind::Floats, proto.floats = values),
            AttributeValue::Strings(values) => (Kind::Strings, proto.strings = values),
            AttributeValue::Type(ty) => (Kind::TypeProto, proto.tp = Some(ty)),
            AttributeValue::Reference(outer, kind) => (kind, proto.ref_attr_name = Some(outer)),
            AttributeValue::Other(other) => (other.r#type(), proto = *other),
            AttributeValue::Tensor(tensor) => (Kind::Tensor, proto.t = Some(tensor.to_proto(""))),
            AttributeValue::Graph(inner) => {
                self.graphs[inner].host = Some(node);
                (Kind::Graph, held = Some(Held::Graph(inner)))
            }
        };
        if let Some(weight) = proto.t.take_if(|tensor| tensor.encoded_len() >= SMALLEST_DETACHED) {
            held = Some(Held::Weight(weight.encode_to_vec().into()));
        }
        proto.name = Some(name.into());
        proto.set_type(kind);
        let encoded = proto.encode_to_vec().into();
        let held = held.unwrap_or_else(|| self.pin_captures(graph, &encoded));
        if matches!(held, Held::Graph(_) | Held::Captures(_)) {
            self.unsort_around(graph);
        }
        self.nodes[node].attributes.push(AttributeData { encoded, held });
        (self.nodes[node].edited, self.edited) = (true, true);
    }

    fn decode_attribute(&self, attribute: &AttributeData) -> Result<AttributeValue> {
        if let Held::Graph(graph) = attribute.held {
            return Ok(AttributeValue::Graph(graph));
        }
        let damaged = |_| EditError::Invalid("the attribute is not valid protobuf");
        let mut proto = AttributeProto::decode(attribute.encoded.clone()).map_err(damaged)?;
        if let Held::Weight(weight) = &attribute.held {
            proto.t = Some(TensorProto::decode(weight.clone()).map_err(damaged)?);
        }
        let tensor = proto
            .t
            .as_ref()
            .and_then(|tensor| Tensor::from_proto(tensor, self.home.as_ref().map(|home| &*home.path)).ok());
        Ok(match (proto.r#type(), tensor) {
            (kind, _) if !proto.ref_attr_name().is_empty() => {
                AttributeValue::Reference(proto.ref_attr_name().into(), kind)
            }
            (Kind::Int, _) => AttributeValue::Int(proto.i()),
            (Kind::Float, _) => AttributeValue::Float(proto.f()),
            (Kind::String, _) => AttributeValue::String(proto.s.unwrap_or_default()),
            (Kind::Ints, _) => AttributeValue::Ints(proto.ints),
            (Kind::Floats, _) => AttributeValue::Floats(proto.floats),
            (Kind::Strings, _) => AttributeValue::Strings(proto.strings),
            (Kind::TypeProto, _) => AttributeValue::Type(proto.tp.unwrap_or_default()),
            (Kind::Tensor, Some(tensor)) => AttributeValue::Tensor(tensor),
            _ => AttributeValue::Other(Box::new(proto)),
        })
    }
}
