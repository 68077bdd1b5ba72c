//! Which message lies in which field, for the walks that go through a whole model.

use super::tag::*;
use crate::MAX_GRAPH_DEPTH;

/// Each level of graphs takes a node, an attribute and a graph.
pub(super) const DEEPEST_MESSAGE: usize = 3 * (MAX_GRAPH_DEPTH + 3);

/// A message of `proto/onnx.proto`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Message {
    Model,
    Training,
    Function,
    Graph,
    Node,
    Attribute,
    SparseTensor,
    Tensor,
    Entry,
    ValueInfo,
    Type,
    TensorType,
    /// A sequence or an optional.
    Container,
    Map,
    Shape,
    Dim,
}

impl Message {
    /// The message that the field with that tag holds.
    pub(super) fn child(self, tag: u32) -> Option<Self> {
        Some(match (self, tag) {
            (Self::Model, model::GRAPH)
            | (Self::Training, training::INITIALIZATION | training::ALGORITHM)
            | (Self::Attribute, attribute::GRAPH | attribute::GRAPHS) => Self::Graph,
            (Self::Model, model::TRAINING) => Self::Training,
            (Self::Model, model::FUNCTION) => Self::Function,
            (Self::Function, function::NODE) | (Self::Graph, graph::NODE) => Self::Node,
            (Self::Function, function::DEFAULT) | (Self::Node, node::ATTRIBUTE) => Self::Attribute,
            (Self::Graph, graph::SPARSE_INITIALIZER)
            | (Self::Attribute, attribute::SPARSE_TENSOR | attribute::SPARSE_TENSORS) => Self::SparseTensor,
            (Self::Graph, graph::INITIALIZER)
            | (Self::Attribute, attribute::TENSOR | attribute::TENSORS)
            | (Self::SparseTensor, sparse_tensor::VALUES | sparse_tensor::INDICES) => Self::Tensor,
            (Self::Tensor, tensor::EXTERNAL_DATA | tensor::METADATA) => Self::Entry,
            (Self::Graph, graph::INPUT | graph::OUTPUT | graph::VALUE_INFO)
            | (Self::Function, function::VALUE_INFO) => Self::ValueInfo,
            (Self::ValueInfo, value_info::TYPE)
            | (Self::Attribute, attribute::TYPE_PROTO)
            | (Self::Container, container_type::ELEMENT)
            | (Self::Map, container_type::MAP_VALUE) => Self::Type,
            (Self::Type, type_proto::TENSOR | type_proto::SPARSE_TENSOR) => Self::TensorType,
            (Self::Type, type_proto::SEQUENCE | type_proto::OPTIONAL) => Self::Container,
            (Self::Type, type_proto::MAP) => Self::Map,
            (Self::TensorType, tensor_type::SHAPE) => Self::Shape,
            (Self::Shape, shape::DIM) => Self::Dim,
            _ => return None,
        })
    }

    /// Whether that field holds one message, which the reader finds by its span.
    pub(super) fn holds_one(self, tag: u32) -> bool {
        matches!(
            (self, tag),
            (Self::Model, model::GRAPH)
                | (
                    Self::Attribute,
                    attribute::GRAPH | attribute::TENSOR | attribute::SPARSE_TENSOR | attribute::TYPE_PROTO
                )
                | (Self::SparseTensor, sparse_tensor::VALUES | sparse_tensor::INDICES)
                | (Self::ValueInfo, value_info::TYPE)
        )
    }

    /// Whether that field of a tensor or a type is text.
    pub(super) fn holds_text(self, tag: u32) -> bool {
        matches!(
            (self, tag),
            (Self::Tensor, tensor::NAME | tensor::DOC)
                | (Self::Entry, entry::KEY | entry::VALUE)
                | (Self::Type, type_proto::DENOTATION)
                | (Self::Dim, dim::PARAM | dim::DENOTATION)
        )
    }
}
