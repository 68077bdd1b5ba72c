//! The value of a node's attribute.

use shapecheck_onnx as onnx;

use crate::tensor::TensorInternals;
use crate::ty::wire::{self, Spelled};
use crate::{Formula, Tensor, Type};

/// The value of a node's attribute. Numbers, texts, arrays of numbers, tensors and types convert into one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Attribute {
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
    /// A tensor.
    Tensor(Tensor),
    /// A type.
    Type(Type),
    /// A subgraph, which `Editor::enter_subgraph` makes and opens.
    Graph,
    /// One that can be kept or removed but not read, such as a list of graphs.
    Other,
}

/// The methods that only the workspace may use.
#[easy_ext::ext(AttributeInternals)]
pub impl Attribute {
    /// The value of an attribute in a model. A tensor that `decode` cannot give is [`Attribute::Other`].
    fn of_stored(stored: onnx::Attribute, decode: impl FnOnce(onnx::TensorId) -> Option<onnx::Tensor>) -> Self {
        match stored {
            onnx::Attribute::Int(value) => Self::Int(value),
            onnx::Attribute::Float(value) => Self::Float(value),
            onnx::Attribute::String(value) => Self::String(value.into()),
            onnx::Attribute::Ints(values) => Self::Ints(values.into()),
            onnx::Attribute::Floats(values) => Self::Floats(values.into()),
            onnx::Attribute::Strings(values) => Self::Strings(values.iter().map(Into::into).collect()),
            onnx::Attribute::Tensor(id) | onnx::Attribute::SparseTensor(id) => {
                decode(id).map_or(Self::Other, |tensor| Self::Tensor(Tensor::of(tensor)))
            }
            onnx::Attribute::Type(bytes) => Self::of_encoded_type(bytes),
            onnx::Attribute::Graph(_) => Self::Graph,
            onnx::Attribute::Reference(_) | onnx::Attribute::Other => Self::Other,
        }
    }

    /// The value of an attribute that holds a `TypeProto`.
    fn of_encoded_type(bytes: &[u8]) -> Self {
        let formula = |size: &Spelled| size.to_string().parse().unwrap_or(Formula::UNKNOWN);
        wire::decode(bytes).map_or(Self::Other, |ty| Self::Type(ty.map_sizes(formula)))
    }
}

macro_rules! conversions {
    ($($(const $length:ident)? | $source:ty => $variant:ident,)*) => {$(
        impl$(<const $length: usize>)? From<$source> for Attribute {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions! {
    | i64 => Int,
    | f32 => Float,
    | &str => String,
    | Vec<i64> => Ints,
    | Vec<f32> => Floats,
    const N | [i64; N] => Ints,
    const N | [f32; N] => Floats,
    | Tensor => Tensor,
    | Type => Type,
}
