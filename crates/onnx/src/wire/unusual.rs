//! Valid protobuf that no ONNX tool writes, restated so that it can be read like any other.

use std::borrow::Cow;

use bytes::Bytes;

use super::messages::{DEEPEST_MESSAGE, Message};
use super::{Pieces, Span, Splice, fields_of, payloads};
use crate::proto::{SparseTensorProto, TensorProto, TypeProto};

/// A copy of a model in which each graph, tensor and type is in one piece.
///
/// Protobuf merges a message that occurs twice, and reading the two one after the other gives just that merge.
pub(crate) fn with_parts_joined(model: &Bytes) -> Bytes {
    join_parts(model, Message::Model, 0).to_vec().into()
}

fn join_parts(message: &Bytes, kind: Message, depth: usize) -> Pieces {
    let (mut splice, mut joined) = (Splice::new(message, Span::new(0, message.len())), Vec::new());
    for field in fields_of(message) {
        let Some(child) = kind.child(field.tag).filter(|_| depth < DEEPEST_MESSAGE) else { continue };
        let out = splice.replace(&field);
        if !kind.holds_one(field.tag) {
            out.push_message(field.tag, join_parts(&message.slice(field.payload.range()), child, depth + 1));
        } else if !joined.contains(&field.tag) {
            joined.push(field.tag);
            let whole = match &payloads(message, field.tag).collect::<Vec<_>>()[..] {
                [only] => only.clone(),
                parts => parts.concat().into(),
            };
            out.push_message(field.tag, join_parts(&whole, child, depth + 1));
        }
    }
    splice.finish()
}

/// A name as text. One that is not UTF-8 is spelled with escapes such as `\xff`, so that it stays distinct.
pub(crate) fn readable(name: &[u8]) -> Cow<'_, str> {
    str::from_utf8(name).map_or_else(|_| name.escape_ascii().to_string().into(), Cow::Borrowed)
}

/// A message that prost decodes. ONNX's protobuf lets a name hold any bytes, and prost wants UTF-8.
pub trait Lenient: prost::Message + Default {
    /// Decodes the message, with escapes in each name that is not UTF-8.
    fn read(encoded: impl bytes::Buf + Clone) -> Result<Self, prost::DecodeError>;
}

macro_rules! lenient {
    ($($proto:ty => $kind:ident),*) => {$(
        impl Lenient for $proto {
            fn read(mut encoded: impl bytes::Buf + Clone) -> Result<Self, prost::DecodeError> {
                use prost::Message as _;
                Self::decode(encoded.clone()).or_else(|_| {
                    let whole = encoded.copy_to_bytes(encoded.remaining());
                    Self::decode(Bytes::from(escape_text(&whole, Message::$kind, 0).to_vec()))
                })
            }
        }
    )*};
}

lenient!(TensorProto => Tensor, SparseTensorProto => SparseTensor, TypeProto => Type);

fn escape_text(message: &Bytes, kind: Message, depth: usize) -> Pieces {
    let mut splice = Splice::new(message, Span::new(0, message.len()));
    for field in fields_of(message) {
        let payload = message.slice(field.payload.range());
        if let Some(child) = kind.child(field.tag).filter(|_| depth < DEEPEST_MESSAGE) {
            splice.replace(&field).push_message(field.tag, escape_text(&payload, child, depth + 1));
        } else if kind.holds_text(field.tag) {
            splice.replace(&field).push_field(field.tag, &readable(&payload).into_owned().into());
        }
    }
    splice.finish()
}
