//! Why a tensor cannot be read.

use std::io;

use crate::ElemType;

/// Why a tensor cannot be read. The caller names the tensor.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum TensorError {
    #[error("the tensor is not valid protobuf: {0}")]
    Protobuf(String),
    #[error("ONNX defines no element type {0}")]
    ElemType(i32),
    #[error("the shape {0:?} has a negative size or too many elements")]
    Shape(Vec<i64>),
    #[error("the type and shape need {expected} {unit}, but the tensor has {found}")]
    Length { unit: &'static str, expected: u64, found: u64 },
    #[error("the stored value {value} does not fit {elem}")]
    Value { elem: ElemType, value: i128 },
    #[error("{0}")]
    Malformed(&'static str),
    #[error("the dense tensor has {elements} elements, over the limit of {limit}")]
    TooLarge { elements: usize, limit: usize },
    #[error("the external data's {key} is {value:?}, which is not a number of bytes")]
    ExternalEntry { key: &'static str, value: String },
    #[error("the external data location {location:?} is not allowed: {reason}")]
    Forbidden { location: String, reason: &'static str },
    #[error("the external data file {location:?} is missing")]
    Missing { location: String },
    #[error("the external data file {location:?} cannot be found, since the model was not read from a file")]
    NoFolder { location: String },
    #[error("the external data file {location:?} has {size} bytes, too few for {length} at offset {offset}")]
    OutOfFile { location: String, offset: u64, length: u64, size: u64 },
    #[error("the external data file {location:?} cannot be read: {cause}")]
    Io { location: String, cause: io::Error },
}

impl TensorError {
    /// Whether the tensor is sound as far as can be told, but its external file is not at hand.
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Missing { .. } | Self::NoFolder { .. })
    }
}
