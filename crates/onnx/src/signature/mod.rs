//! What each version of an operator accepts: its inputs, outputs, attributes and types.

mod table;
#[cfg(test)]
mod tests;

use std::fmt;

use crate::ElemType;
pub use table::{all, lookup, newest_opset, versions};

/// One version of an operator.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    /// Empty for `ai.onnx`.
    pub domain: &'static str,
    /// The operator's name.
    pub name: &'static str,
    /// The opset that introduced this version.
    pub since: i64,
    /// Whether this version withdraws the operator.
    pub deprecated: bool,
    /// Whether onnx defines it, rather than onnxruntime.
    pub standard: bool,
    /// The formal inputs. Only the last can be variadic.
    pub inputs: Vec<Parameter>,
    /// The formal outputs. Only the last can be variadic.
    pub outputs: Vec<Parameter>,
    /// The fewest inputs that a node can list.
    pub min_inputs: usize,
    /// The most inputs that a node can list; `usize::MAX` if there is no limit.
    pub max_inputs: usize,
    /// The fewest outputs that a node can list.
    pub min_outputs: usize,
    /// The most outputs that a node can list; `usize::MAX` if there is no limit.
    pub max_outputs: usize,
    /// Sorted by name.
    pub attributes: Vec<AttributeSpec>,
    /// The type variables, which parameters refer to by index.
    pub constraints: Vec<Constraint>,
}

/// A formal input or output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// The name in the schema.
    pub name: &'static str,
    /// An index into the constraints. A fixed type, such as `tensor(int64)`, has a constraint of that name.
    pub constraint: usize,
    /// How many values it stands for.
    pub arity: Arity,
}

/// How many values a parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// Exactly one.
    Single,
    /// One or none.
    Optional,
    /// Several of one type.
    Variadic,
    /// Several, each of its own type.
    Heterogeneous,
}

/// The types that a type variable can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constraint {
    /// The name in the schema, such as `T`.
    pub name: &'static str,
    /// The elements of a `tensor`.
    pub tensor: ElemSet,
    /// The elements of a `seq(tensor)`.
    pub sequence: ElemSet,
    /// The elements of an `optional(tensor)`.
    pub optional: ElemSet,
    /// The elements of an `optional(seq(tensor))`.
    pub optional_sequence: ElemSet,
    /// The elements of a `sparse_tensor`.
    pub sparse: ElemSet,
    /// Whether some `map` or `seq(map)` is allowed.
    pub maps: bool,
}

/// A set of element types.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ElemSet(u64);

impl ElemSet {
    /// Whether `elem` is a member.
    pub const fn contains(self, elem: ElemType) -> bool {
        self.0 >> elem.code() & 1 == 1
    }

    /// Whether there is no member.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The member, if there is exactly one.
    pub fn only(self) -> Option<ElemType> {
        ElemType::from_code(self.0.trailing_zeros().into()).filter(|_| self.0.is_power_of_two())
    }

    /// The members, in the order of their codes.
    pub fn iter(self) -> impl Iterator<Item = ElemType> + Clone {
        ElemType::ALL.iter().copied().filter(move |&elem| self.contains(elem))
    }
}

impl fmt::Debug for ElemSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// An attribute that an operator accepts.
#[derive(Clone, Debug, PartialEq)]
pub struct AttributeSpec {
    /// The attribute's name.
    pub name: &'static str,
    /// The type of its value.
    pub kind: AttributeKind,
    /// Whether every node must set it.
    pub required: bool,
    /// Its value where a node does not set it.
    pub default: Option<Default>,
}

/// The type of an attribute's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum AttributeKind {
    Int,
    Float,
    String,
    Ints,
    Floats,
    Strings,
    Tensor,
    SparseTensor,
    Graph,
    Type,
    /// A list of tensors, graphs or types.
    Other,
}

impl fmt::Display for AttributeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Int => "int",
            Self::Float => "float",
            Self::String => "string",
            Self::Ints => "ints",
            Self::Floats => "floats",
            Self::Strings => "strings",
            Self::Tensor => "tensor",
            Self::SparseTensor => "sparse_tensor",
            Self::Graph => "graph",
            Self::Type => "type_proto",
            Self::Other => "other",
        })
    }
}

/// The default value of an attribute.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Default {
    Int(i64),
    Float(f32),
    String(&'static str),
    Ints(Vec<i64>),
    Floats(Vec<f32>),
    Strings(Vec<&'static str>),
}
