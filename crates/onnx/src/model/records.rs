//! The entries of a model's arenas. They are small, since every page that they fill costs a fault.

use super::{Graph, GraphId, OperatorId, Source, TensorId, ValueId};
use crate::{ElemType, wire::Span};

pub(crate) struct GraphRecord {
    pub graph: Graph,
    /// The `GraphProto` or `FunctionProto`.
    pub encoded: Span,
    /// The fields of its nodes, if no other field lies between them. Otherwise it is empty.
    pub only_nodes: Span,
    pub first_node: u32,
    /// The indices of the values that it defines.
    pub values: Span,
    /// The declared type of each output; empty for none.
    pub output_types: Vec<Span>,
    /// For each value_info entry, the value of this graph that it names.
    pub described: Vec<Option<ValueId>>,
    /// The graphs directly inside `encoded`, in file order.
    pub children: Vec<GraphId>,
}

pub(crate) struct NodeRecord {
    pub encoded: Span,
    pub operator: OperatorId,
    /// In `Model::edges`. The outputs follow the inputs.
    pub inputs: Span,
    pub outputs_end: u32,
    /// In `Model::attributes`.
    pub attributes: Span,
}

pub(crate) struct ValueRecord {
    pub name: Span,
    pub source: Source,
}

pub(crate) struct AttributeRecord {
    pub name: Span,
    pub value: AttributeValue,
}

/// An [`super::Attribute`] with spans for its slices: lists are in their arenas, and the rest is in the file.
#[derive(Clone, Copy)]
pub(crate) enum AttributeValue {
    /// Bytes, so that the record needs no padding.
    Int([u8; 8]),
    Float(f32),
    String(Span),
    Ints(Span),
    Floats(Span),
    Strings(Span),
    Tensor(TensorId),
    SparseTensor(TensorId),
    Graph(GraphId),
    Type(Span),
    Reference(Span),
    Other,
}

pub(crate) struct TensorRecord {
    pub encoded: Span,
    /// In `Model::ints`.
    pub dims: Span,
    /// Starts at zero when there is none.
    pub raw: Span,
    pub elem: Option<ElemType>,
    pub sparse: bool,
    pub external: bool,
}

/// The source of a model that was read from text.
#[derive(Clone)]
pub(crate) struct SourceText {
    pub text: String,
    /// For each node, the number of its line and where that line is in `text`.
    pub lines: Vec<(u32, Span)>,
}
