//! Visiting every `TensorProto` of a model, also those that the reader skips.

use bytes::Bytes;

use super::{Pieces, Span, Splice, fields_of, tag};
use crate::MAX_GRAPH_DEPTH;

/// Each level of graphs takes a node, an attribute and a graph.
const DEEPEST_MESSAGE: usize = 3 * (MAX_GRAPH_DEPTH + 3);

#[derive(Clone, Copy, PartialEq)]
enum Message {
    Model,
    Training,
    Function,
    Graph,
    Node,
    Attribute,
    SparseTensor,
    Tensor,
}

impl Message {
    /// What the field with that tag holds, if it can lead to a tensor.
    fn child(self, tag: u32) -> Option<Self> {
        use tag::{attribute, function, graph, model, node, sparse_tensor, training};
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
            _ => return None,
        })
    }
}

/// A copy of a model in which `replace` may give another encoding for each tensor.
pub(crate) fn replace_tensors<E>(
    model: &Bytes,
    mut replace: impl FnMut(&Bytes) -> Result<Option<Pieces>, E>,
) -> Result<Pieces, E> {
    Ok(walk(model, Message::Model, 0, &mut replace)?.unwrap_or_else(|| model.clone().into()))
}

/// None if nothing changes.
fn walk<E>(
    message: &Bytes,
    kind: Message,
    depth: usize,
    replace: &mut impl FnMut(&Bytes) -> Result<Option<Pieces>, E>,
) -> Result<Option<Pieces>, E> {
    if kind == Message::Tensor {
        return replace(message);
    }
    let mut splice = None;
    for field in fields_of(message) {
        if let Some(child) = kind.child(field.tag).filter(|_| depth < DEEPEST_MESSAGE)
            && let Some(new) = walk(&message.slice(field.payload.range()), child, depth + 1, replace)?
        {
            let splice = splice.get_or_insert_with(|| Splice::new(message, Span::new(0, message.len())));
            splice.replace(&field).push_message(field.tag, new);
        }
    }
    Ok(splice.map(Splice::finish))
}
