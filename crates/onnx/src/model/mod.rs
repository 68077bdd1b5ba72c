//! A model as flat arenas of spans into its bytes, with every name resolved.

pub(crate) mod detached;
mod home;
mod ids;
mod labels;
mod parts;
pub(crate) mod records;
mod structure;

use std::{fmt, sync::Arc};

use bytes::Bytes;
pub use home::DataChanged;
pub(crate) use home::Home;
pub use ids::*;
pub use labels::domain_name;
pub use parts::*;
use records::*;
use rustc_hash::FxHashMap;
pub use structure::Users;

use crate::tensor::External;
use crate::wire::{Fields, Span, tag};

/// The first IR version in which an initializer need not be an input.
pub(crate) const INITIALIZERS_ALONE: i64 = 4;

/// A domain as this crate spells it: the standard one is empty.
pub fn plain_domain(domain: &str) -> &str {
    if domain == "ai.onnx" { "" } else { domain }
}

/// An ONNX model. It shares the bytes that it was read from, and never changes them.
///
/// Its accessors panic on a handle from another model.
#[derive(Default)]
pub struct Model {
    pub(crate) bytes: Bytes,
    pub(crate) home: Option<Arc<Home>>,
    pub(crate) source: Option<SourceText>,
    pub(crate) ir_version: i64,
    pub(crate) opsets: Vec<Opset>,
    pub(crate) operators: Vec<Operator>,
    pub(crate) functions: Vec<Function>,
    pub(crate) graphs: Vec<GraphRecord>,
    pub(crate) nodes: Vec<NodeRecord>,
    pub(crate) edges: Vec<Option<ValueId>>,
    pub(crate) values: Vec<ValueRecord>,
    pub(crate) declared: FxHashMap<ValueId, Span>,
    /// The values whose name already stands for another, in ascending order.
    pub(crate) duplicates: Vec<ValueId>,
    pub(crate) attributes: Vec<AttributeRecord>,
    pub(crate) tensors: Vec<TensorRecord>,
    pub(crate) ints: Vec<i64>,
    pub(crate) floats: Vec<f32>,
    pub(crate) strings: Vec<Span>,
    /// The spelling of each name that is not UTF-8, by where it starts.
    pub(crate) escaped: FxHashMap<u32, String>,
    pub(crate) faults: Vec<Fault>,
    pub(crate) data_files: Vec<(External, Span)>,
    pub(crate) detached: detached::Detached,
}

impl Model {
    /// The bytes that it was read from. A model made from a draft keeps its weights apart: see [`Self::encode`].
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The IR version, or zero if the model states none.
    pub fn ir_version(&self) -> i64 {
        self.ir_version
    }

    /// The versions that the main graph uses.
    pub fn opsets(&self) -> &[Opset] {
        &self.opsets
    }

    /// Every operator that a node calls, by [`OperatorId`].
    #[inline]
    pub fn operators(&self) -> &[Operator] {
        &self.operators
    }

    /// The model's functions, by [`FunctionId`].
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The ways in which the model is ill-formed.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// For each file of external data, the sound reference that reaches furthest into it, and its tensor's name.
    pub fn data_files(&self) -> impl Iterator<Item = (&External, &str)> {
        self.data_files.iter().map(|(data, name)| (data, self.text(*name)))
    }

    /// Whether a caller may feed an input that has an initializer. Before IR version 4, every initializer was an input.
    pub fn has_overridable_initializers(&self) -> bool {
        self.ir_version >= INITIALIZERS_ALONE
    }

    /// The graph that the model runs.
    pub fn main_graph(&self) -> GraphId {
        GraphId::from_index(0)
    }

    /// The number of graphs, with subgraphs and function bodies.
    pub fn graph_count(&self) -> usize {
        self.graphs.len()
    }

    /// The number of nodes in all graphs.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The number of values in all graphs.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// The number of stored tensors.
    pub fn tensor_count(&self) -> usize {
        self.tensors.len()
    }

    /// A graph's interface and nodes.
    #[inline]
    pub fn graph(&self, graph: GraphId) -> &Graph {
        &self.graphs[graph.index()].graph
    }

    /// What a node calls.
    #[inline]
    pub fn node_operator(&self, node: NodeId) -> OperatorId {
        self.nodes[node.index()].operator
    }

    /// The same, by name.
    #[inline]
    pub fn operator_of(&self, node: NodeId) -> &Operator {
        &self.operators[self.node_operator(node).index()]
    }

    /// A node's name, which may be empty.
    pub fn node_name(&self, node: NodeId) -> &str {
        self.text_field(self.nodes[node.index()].encoded, tag::node::NAME)
    }

    /// The graph that holds a node.
    #[inline]
    pub fn node_graph(&self, node: NodeId) -> GraphId {
        GraphId::from_index(self.graphs.partition_point(|graph| graph.first_node as usize <= node.index()) - 1)
    }

    /// A node's inputs, with None for one that is skipped.
    #[inline]
    pub fn node_inputs(&self, node: NodeId) -> &[Option<ValueId>] {
        self.nodes[node.index()].inputs.of(&self.edges)
    }

    /// A node's outputs, with None for one that is skipped.
    #[inline]
    pub fn node_outputs(&self, node: NodeId) -> &[Option<ValueId>] {
        let node = &self.nodes[node.index()];
        Span { start: node.inputs.end, end: node.outputs_end }.of(&self.edges)
    }

    /// A node's attributes, in file order.
    #[inline]
    pub fn node_attributes(&self, node: NodeId) -> impl ExactSizeIterator<Item = AttributeId> + Clone + use<> {
        self.nodes[node.index()].attributes.range().map(AttributeId::from_index)
    }

    /// A node's `metadata_props`. A string that is not UTF-8 reads as empty.
    pub fn node_metadata(&self, node: NodeId) -> Vec<(&str, &str)> {
        Fields::new(&self.bytes, self.nodes[node.index()].encoded)
            .tagged(tag::node::METADATA)
            .map(|entry| (self.text_field(entry, tag::entry::KEY), self.text_field(entry, tag::entry::VALUE)))
            .collect()
    }

    /// A node's `doc_string`. One that is not UTF-8 reads as empty.
    pub fn node_doc(&self, node: NodeId) -> &str {
        self.text_field(self.nodes[node.index()].encoded, tag::node::DOC)
    }

    /// In a model read from text, the number and the text of the line on which a node starts.
    pub fn node_line(&self, node: NodeId) -> Option<(u32, &str)> {
        let source = self.source.as_ref()?;
        let (number, line) = *source.lines.get(node.index())?;
        Some((number, &source.text[line.range()]))
    }

    /// An attribute's name.
    #[inline]
    pub fn attribute_name(&self, attribute: AttributeId) -> &str {
        self.text(self.attributes[attribute.index()].name)
    }

    /// An attribute's name as bytes, which is quicker to get where it is only compared.
    #[inline]
    pub fn attribute_key(&self, attribute: AttributeId) -> &[u8] {
        self.attributes[attribute.index()].name.of(&self.bytes)
    }

    /// A node's attribute of that name. Quicker than comparing each [`Self::attribute_name`].
    #[inline]
    pub fn find_attribute(&self, node: NodeId, name: &str) -> Option<AttributeId> {
        self.node_attributes(node).find(|id| self.attributes[id.index()].name.of(&self.bytes) == name.as_bytes())
    }

    /// An attribute's value.
    #[inline]
    pub fn attribute(&self, attribute: AttributeId) -> Attribute<'_> {
        let bytes = &self.bytes[..];
        match self.attributes[attribute.index()].value {
            AttributeValue::Int(value) => Attribute::Int(i64::from_ne_bytes(value)),
            AttributeValue::Float(value) => Attribute::Float(value),
            AttributeValue::String(span) => Attribute::String(span.of(bytes)),
            AttributeValue::Ints(span) => Attribute::Ints(span.of(&self.ints)),
            AttributeValue::Floats(span) => Attribute::Floats(span.of(&self.floats)),
            AttributeValue::Strings(span) => Attribute::Strings(Strings { bytes, spans: span.of(&self.strings) }),
            AttributeValue::Tensor(tensor) => Attribute::Tensor(tensor),
            AttributeValue::SparseTensor(tensor) => Attribute::SparseTensor(tensor),
            AttributeValue::Graph(graph) => Attribute::Graph(graph),
            AttributeValue::Type(span) => Attribute::Type(span.of(bytes)),
            AttributeValue::Reference(span) => Attribute::Reference(self.text(span)),
            AttributeValue::Other => Attribute::Other,
        }
    }

    /// A value's name.
    #[inline]
    pub fn value_name(&self, value: ValueId) -> &str {
        self.text(self.values[value.index()].name)
    }

    /// The graph that defines a value or, for an undefined one, first uses it.
    #[inline]
    pub fn value_graph(&self, value: ValueId) -> GraphId {
        GraphId::from_index(self.graphs.partition_point(|graph| graph.values.end as usize <= value.index()))
    }

    /// What defines a value.
    #[inline]
    pub fn value_source(&self, value: ValueId) -> Source {
        self.values[value.index()].source
    }

    /// The encoded `TypeProto` that a value's own graph declares for it.
    ///
    /// An input entry comes first; then an output entry, unless only the value_info entry has a shape.
    #[inline]
    pub fn declared_type(&self, value: ValueId) -> Option<&[u8]> {
        self.declared.get(&value).map(|span| span.of(&self.bytes))
    }

    /// Every value that has a [declared type](Self::declared_type), with that type, in no particular order.
    pub fn declared_types(&self) -> impl Iterator<Item = (ValueId, &[u8])> {
        self.declared.iter().map(|(&value, span)| (value, span.of(&self.bytes)))
    }

    /// The encoded `TypeProto` in a graph's output entry. A function body has no such entries.
    pub fn declared_output_type(&self, graph: GraphId, position: usize) -> Option<&[u8]> {
        let span = self.graphs[graph.index()].output_types.get(position)?;
        (!span.is_empty()).then(|| span.of(&self.bytes))
    }

    /// A stored tensor.
    #[inline]
    pub fn tensor(&self, tensor: TensorId) -> StoredTensor<'_> {
        let TensorRecord { encoded, dims, raw, elem, sparse, external } = self.tensors[tensor.index()];
        if external && let Some(weight) = self.detached_weight(tensor) {
            let raw = detached::raw_data(weight);
            return StoredTensor { elem, dims: dims.of(&self.ints), sparse, external: false, raw, encoded: weight };
        }
        StoredTensor {
            elem,
            dims: dims.of(&self.ints),
            sparse,
            external,
            raw: (raw.start != 0).then(|| raw.of(&self.bytes)),
            encoded: encoded.of(&self.bytes),
        }
    }

    /// Text that is neither UTF-8 nor a name reads as empty.
    #[inline]
    pub(crate) fn text(&self, span: Span) -> &str {
        str::from_utf8(span.of(&self.bytes)).unwrap_or_else(|_| self.escaped.get(&span.start).map_or("", |it| it))
    }

    fn text_field(&self, message: Span, tag: u32) -> &str {
        self.text(Fields::new(&self.bytes, message).tagged(tag).last().unwrap_or_default())
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("path", &self.path()).field("nodes", &self.nodes.len()).finish_non_exhaustive()
    }
}
