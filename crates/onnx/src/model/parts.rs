//! What a model's accessors return.

use super::{AttributeId, FunctionId, GraphId, NodeId, TensorId, ValueId};
use crate::{ElemType, wire::Span};

/// An imported version of a domain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opset {
    /// The domain, which is empty for the standard operators.
    pub domain: String,
    /// The version.
    pub version: i64,
}

/// What a node calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operator {
    /// The domain, which is empty for the standard operators.
    pub domain: String,
    /// The `op_type`.
    pub name: String,
    /// Which of several functions of that name is meant. Usually empty.
    pub overload: String,
}

/// An operator that the model defines.
#[derive(Clone, Debug)]
pub struct Function {
    /// The domain, which is empty for the standard operators.
    pub domain: String,
    /// The `op_type` that calls it.
    pub name: String,
    /// What tells it from other functions of that name.
    pub overload: String,
    /// The versions that its nodes use.
    pub opsets: Vec<Opset>,
    /// Its inputs, nodes and outputs.
    pub body: GraphId,
    /// The values of the attributes that a caller leaves out.
    pub defaults: Vec<AttributeId>,
}

/// The main graph, a subgraph or a function body.
#[derive(Clone, Debug)]
pub struct Graph {
    /// The inputs, with those that have a default.
    pub inputs: Vec<ValueId>,
    /// The outputs, which may be inputs, initializers or values of an enclosing graph.
    pub outputs: Vec<ValueId>,
    /// The values that have a stored tensor, with the inputs that have a default.
    pub initializers: Vec<ValueId>,
    /// Each node after those that it or its subgraphs read from. The file's order, if that is such an order.
    pub nodes: Vec<NodeId>,
    /// Where the graph is kept.
    pub owner: Owner,
}

/// Where a graph is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// It is the main graph.
    Model,
    /// It is the body of a function.
    Function(FunctionId),
    /// It is an attribute of a node.
    Attribute(NodeId, AttributeId),
    /// It is the default of a function's attribute, and sees no outer value.
    FunctionDefault(FunctionId),
}

/// What defines a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// An input of its graph.
    Input,
    /// A stored tensor.
    Initializer(TensorId),
    /// An input that has an initializer of the same name.
    DefaultedInput(TensorId),
    /// An output of that node.
    Node(NodeId),
    /// Nothing, which is a fault.
    Undefined,
}

/// The value of an attribute.
#[derive(Clone, Copy, Debug)]
pub enum Attribute<'m> {
    /// An integer.
    Int(i64),
    /// A float.
    Float(f32),
    /// A string, which need not be UTF-8.
    String(&'m [u8]),
    /// A list of integers.
    Ints(&'m [i64]),
    /// A list of floats.
    Floats(&'m [f32]),
    /// A list of strings.
    Strings(Strings<'m>),
    /// A dense tensor.
    Tensor(TensorId),
    /// A sparse tensor.
    SparseTensor(TensorId),
    /// A subgraph.
    Graph(GraphId),
    /// An encoded `TypeProto`.
    Type(&'m [u8]),
    /// The value of the enclosing function's attribute of that name.
    Reference(&'m str),
    /// A list of tensors, graphs or types, or no value at all.
    Other,
}

/// A list of strings, which need not be UTF-8.
#[derive(Clone, Copy)]
pub struct Strings<'m> {
    pub(super) bytes: &'m [u8],
    pub(super) spans: &'m [Span],
}

impl<'m> Strings<'m> {
    /// The number of strings.
    pub fn len(self) -> usize {
        self.spans.len()
    }

    /// Whether there is no string.
    pub fn is_empty(self) -> bool {
        self.spans.is_empty()
    }

    /// The strings in order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = &'m [u8]> + Clone {
        self.spans.iter().map(move |span| span.of(self.bytes))
    }
}

impl std::fmt::Debug for Strings<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.iter().map(String::from_utf8_lossy)).finish()
    }
}

/// A tensor as the file has it, with its elements still encoded.
#[derive(Clone, Copy, Debug)]
pub struct StoredTensor<'m> {
    /// The element type. None is a fault.
    pub elem: Option<ElemType>,
    /// The shape; for a sparse tensor, the dense shape.
    pub dims: &'m [i64],
    /// Whether `encoded` is a `SparseTensorProto`.
    pub sparse: bool,
    /// Whether some of its data is in another file.
    pub external: bool,
    /// The `raw_data` of a dense tensor, if that is where its elements are.
    pub raw: Option<&'m [u8]>,
    /// The whole `TensorProto` or `SparseTensorProto`.
    pub encoded: &'m [u8],
}

/// A way in which a readable model is ill-formed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Which rule is broken.
    pub kind: FaultKind,
    /// One line that names the place. The names in it are as the model has them.
    pub message: String,
    /// The node at fault, if there is one.
    pub node: Option<NodeId>,
}

/// The rules that the reader checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// A name is used and never defined.
    UndefinedName,
    /// A graph defines a name twice. Its users see the first definition.
    DuplicateName,
    /// Nodes depend on their own outputs.
    Cycle,
    /// A tensor's type, shape and data do not fit together.
    BadTensor,
    /// Two initializers have one name. onnxruntime takes the last, and so do we.
    RepeatedInitializer,
    /// The model has a clear meaning, but onnxruntime and onnx's checker both refuse it.
    Unloadable,
}

impl FaultKind {
    /// Whether nothing says what a model with this fault would compute.
    pub fn leaves_no_meaning(self) -> bool {
        !matches!(self, Self::RepeatedInitializer | Self::Unloadable)
    }
}
