//! Replacing some fields of a message that has a buffer of its own.

use bytes::Bytes;

use super::{Field, Fields, Pieces, Span};

/// The fields of a whole buffer, up to the first error.
pub(crate) fn fields_of(message: &[u8]) -> impl Iterator<Item = Field> + '_ {
    Fields::new(message, Span::new(0, message.len())).flatten()
}

/// The payloads with that tag, sharing the message's buffer.
pub(crate) fn payloads(message: &Bytes, tag: u32) -> impl Iterator<Item = Bytes> + '_ {
    fields_of(message).filter(move |field| field.tag == tag).map(|field| message.slice(field.payload.range()))
}

/// The payload that protobuf would read for a field that does not repeat.
pub(crate) fn last_field(message: &[u8], tag: u32) -> Option<&[u8]> {
    fields_of(message).filter(|field| field.tag == tag).last().map(|field| field.payload.of(message))
}

/// A copy of `message` in which what `put` appends for each of `tags`, which ascend, replaces the fields of that tag.
///
/// Fields that were in order of their numbers stay so.
pub(crate) fn rewrite(message: &Bytes, tags: &[u32], mut put: impl FnMut(u32, &mut Pieces)) -> Pieces {
    let mut out = Pieces::default();
    let mut waiting = tags.iter().peekable();
    for field in fields_of(message) {
        while let Some(&tag) = waiting.next_if(|&&tag| tag <= field.tag) {
            put(tag, &mut out);
        }
        if !tags.contains(&field.tag) {
            out.push_span(message, Span { start: field.start, end: field.payload.end });
        }
    }
    waiting.for_each(|&tag| put(tag, &mut out));
    out
}

/// A copy of `message` with that payload in one field.
pub(crate) fn with_field(message: &Bytes, tag: u32, payload: &Bytes) -> Pieces {
    if last_field(message, tag) == Some(payload) {
        return message.clone().into();
    }
    rewrite(message, &[tag], |tag, out| out.push_field(tag, payload))
}
