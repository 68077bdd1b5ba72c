//! Protobuf at the level of bytes: walking the fields of a message, and splicing new ones in.

mod fields;
mod messages;
mod pieces;
mod rewrite;
pub mod tag;
mod tensors;
mod unusual;

pub use fields::{Field, Fields, Span, WireError, put_header, put_varint, varint_len};
pub use pieces::{Pieces, Splice};
pub(crate) use rewrite::{fields_of, last_field, payloads, rewrite, with_field};
pub(crate) use tensors::replace_tensors;
pub use unusual::Lenient;
pub(crate) use unusual::{readable, with_parts_joined};
