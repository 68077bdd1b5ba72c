//! Protobuf at the level of bytes: walking the fields of a message, and splicing new ones in.

mod fields;
mod pieces;
pub mod tag;

pub use fields::{Field, Fields, Span, WireError, put_header, put_varint, varint_len};
pub use pieces::{Pieces, Splice};
