//! Visiting every `TensorProto` of a model, also those that the reader skips.

use bytes::Bytes;

use super::messages::{DEEPEST_MESSAGE, Message};
use super::{Pieces, Span, Splice, fields_of};

/// A copy of a model in which `replace` may give another encoding for each tensor.
pub(crate) fn replace_tensors<E>(
    model: &Bytes,
    mut replace: impl FnMut(&Bytes) -> Result<Option<Pieces>, E>,
) -> Result<Pieces, E> {
    Ok(walk(model, Message::Model, 0, &mut replace)?.unwrap_or_else(|| model.clone().into()))
}

/// None if nothing changes.
fn walk<E>(
    message: &Bytes,
    kind: Message,
    depth: usize,
    replace: &mut impl FnMut(&Bytes) -> Result<Option<Pieces>, E>,
) -> Result<Option<Pieces>, E> {
    if kind == Message::Tensor {
        return replace(message);
    }
    let mut splice = None;
    for field in fields_of(message) {
        if let Some(child) =
            kind.child(field.tag).filter(|&child| child != Message::ValueInfo && depth < DEEPEST_MESSAGE)
            && let Some(new) = walk(&message.slice(field.payload.range()), child, depth + 1, replace)?
        {
            let splice = splice.get_or_insert_with(|| Splice::new(message, Span::new(0, message.len())));
            splice.replace(&field).push_message(field.tag, new);
        }
    }
    Ok(splice.map(Splice::finish))
}
