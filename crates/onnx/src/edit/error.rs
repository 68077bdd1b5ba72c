//! Why an edit is refused.

use crate::{ElemType, MAX_GRAPH_DEPTH, ReadError};

/// Why an edit is refused, or a draft cannot be encoded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum EditError {
    #[error("the {0} is not in this draft, or has been removed")]
    Gone(&'static str),
    #[error("no value named `{0}` is visible in this graph")]
    UnknownName(String),
    #[error("the graph already has a value named `{0}`")]
    NameTaken(String),
    #[error("`{0}` is used, but no input, initializer or node defines it")]
    Undefined(String),
    #[error("`{0}` belongs to a graph that does not enclose this use")]
    OutOfScope(String),
    #[error("`{0}` must keep its name, since an annotation, training info or a list of graphs refers to it")]
    Pinned(String),
    #[error("`{name}` is not {role}")]
    WrongRole { name: String, role: &'static str },
    #[error("there is no position {position} among {count}")]
    Position { position: usize, count: usize },
    #[error("the graph has a cycle through a {0} node")]
    Cycle(String),
    #[error("fusing these nodes would make a cycle: a {0} node outside the set lies between two of them")]
    FusionCycle(String),
    #[error("a function cannot hold a constant of type {0} at its opset version")]
    NoPlace(ElemType),
    #[error("the tensor takes {0} bytes, which is over protobuf's limit of 2 GiB")]
    TensorTooLarge(usize),
    #[error("graphs would be nested past the limit of {MAX_GRAPH_DEPTH} levels")]
    TooDeep,
    #[error("{0}")]
    Invalid(&'static str),
    #[error(transparent)]
    Read(#[from] ReadError),
}
