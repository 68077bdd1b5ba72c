//! The value of a node's attribute.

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
