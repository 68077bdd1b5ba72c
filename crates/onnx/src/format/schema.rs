//! Models as messages that know their own fields, which is what the parsers and printers of prost-reflect work on.

use std::{slice, sync::LazyLock};

use bytes::Bytes;
use prost_reflect::{DescriptorPool, DynamicMessage, Kind, MessageDescriptor, ReflectMessage, Value};

use crate::{
    MAX_GRAPH_DEPTH, ReadError,
    text::{MAX_TYPE_DEPTH, SyntaxError},
};

/// The most messages in one another: three for each graph, two for each level of a type, and a few around those.
/// The parsers recurse without a limit of their own.
pub(super) const MAX_DEPTH: usize = 3 * MAX_GRAPH_DEPTH + 2 * MAX_TYPE_DEPTH + 12;

/// Describes `ModelProto`. It is decoded on first use, so a binary model never pays for it.
pub(super) fn model() -> MessageDescriptor {
    static MODEL: LazyLock<MessageDescriptor> = LazyLock::new(|| {
        let pool = DescriptorPool::decode(&include_bytes!("../proto/onnx.binpb")[..]).expect("a test generates it");
        pool.get_message_by_name("onnx.ModelProto").expect("onnx.proto defines it")
    });
    MODEL.clone()
}

/// Decodes a model, or says what in it has no spelling as text.
pub(super) fn decode(encoded: Bytes) -> Result<DynamicMessage, String> {
    let message = DynamicMessage::decode(model(), encoded).map_err(|error| {
        // prost keeps the kind of its error private.
        match error.to_string() {
            words if words.contains("recursion limit") => "it is nested past protobuf's limit of 100 messages".into(),
            words if words.contains("UTF-8") => "it has a name or a description that is not UTF-8".into(),
            words => words,
        }
    })?;
    match unknown_part(&message) {
        Some(part) => Err(format!("{part} is unknown to this version of shapecheck, and would be lost")),
        None => Ok(message),
    }
}

/// The first field, or value of an enum, that `onnx.proto` has no name for.
fn unknown_part(message: &DynamicMessage) -> Option<String> {
    if let Some(field) = message.unknown_fields().next() {
        return Some(format!("field {} of a {}", field.number(), message.descriptor().name()));
    }
    message.fields().find_map(|(field, value)| {
        value.as_list().unwrap_or(slice::from_ref(value)).iter().find_map(|item| match item {
            Value::Message(inner) => unknown_part(inner),
            Value::EnumNumber(number) => match field.kind() {
                Kind::Enum(names) if names.get_value(*number).is_none() => Some(format!("{} {number}", names.name())),
                _ => None,
            },
            _ => None,
        })
    })
}

/// A parser's complaint about this place. It may quote a whole tensor, so it is cut short.
pub(super) fn error_at(text: &str, offset: usize, complaint: &str) -> ReadError {
    const LONGEST: usize = 200;
    let ellipsis = if complaint.chars().nth(LONGEST).is_some() { "..." } else { "" };
    SyntaxError::at(text, text.floor_char_boundary(offset), format!("{complaint:.LONGEST$}{ellipsis}")).into()
}

/// The error for the bracket that goes past [`MAX_DEPTH`].
pub(super) fn too_deep(text: &str, offset: usize) -> ReadError {
    error_at(text, offset, &format!("messages are nested past the limit of {MAX_DEPTH} levels"))
}

/// The offset after the string that opens at `start`, or the end of the text.
pub(super) fn string_end(text: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while at < text.len() && text[at] != text[start] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}
