//! Encoding one `ValueInfoProto`.

use prost::Message;

use crate::{
    proto::{TensorShapeProto, TypeProto, type_proto::Value},
    type_outline::TypeOutline,
    wire::{Field, Fields, Span, put_header, tag::value_info, varint_len},
};

/// Appends a new entry as a field with that tag.
#[inline]
pub(super) fn put_entry(out: &mut Vec<u8>, tag: u32, name: &[u8], ty: &[u8]) {
    put_header(out, tag, field_len(name) + field_len(ty));
    put_field(out, value_info::NAME, name);
    put_field(out, value_info::TYPE, ty);
}

/// Appends a copy of the field `entry` with another type, or with none.
pub(crate) fn put_retyped(out: &mut Vec<u8>, bytes: &[u8], entry: &Field, ty: Option<&[u8]>) {
    let Span { start, end } = entry.payload;
    let old = Fields::new(bytes, entry.payload).flatten().find(|field| field.tag == value_info::TYPE);
    let (cut_start, cut_end) = old.map_or((end, end), |old| (old.start, old.payload.end));
    let (before, after) = (Span { start, end: cut_start }, Span { start: cut_end, end });

    let denoted = old.zip(ty).and_then(|(old, ty)| with_denotations(bytes, old.payload, ty));
    let ty = denoted.as_deref().or(ty);
    put_header(out, entry.tag, before.len() + ty.map_or(0, field_len) + after.len());
    out.extend_from_slice(before.of(bytes));
    if let Some(ty) = ty {
        put_field(out, value_info::TYPE, ty);
    }
    out.extend_from_slice(after.of(bytes));
}

/// The length of a field whose tag is one byte.
#[inline]
fn field_len(payload: &[u8]) -> usize {
    1 + varint_len(payload.len()) + payload.len()
}

#[inline]
fn put_field(out: &mut Vec<u8>, tag: u32, payload: &[u8]) {
    put_header(out, tag, payload.len());
    out.extend_from_slice(payload);
}

/// The new type with the denotations of the old one, if that has any.
fn with_denotations(bytes: &[u8], old: Span, new: &[u8]) -> Option<Vec<u8>> {
    if old.of(bytes) == new || !TypeOutline::new(bytes, old).has_denotation(bytes) {
        return None;
    }
    let mut merged = TypeProto::decode(new).ok()?;
    copy_denotations(TypeProto::decode(old.of(bytes)).ok()?, &mut merged);
    Some(merged.encode_to_vec())
}

fn copy_denotations(old: TypeProto, new: &mut TypeProto) {
    let nested = |old: Option<Box<TypeProto>>, new: &mut Option<Box<TypeProto>>| {
        if let (Some(old), Some(new)) = (old, new) {
            copy_denotations(*old, new);
        }
    };
    let mut same_rank = true;
    match (old.value, &mut new.value) {
        (Some(Value::TensorType(old)), Some(Value::TensorType(new))) => {
            same_rank = copy_dims(old.shape, &mut new.shape)
        }
        (Some(Value::SparseTensorType(old)), Some(Value::SparseTensorType(new))) => {
            same_rank = copy_dims(old.shape, &mut new.shape);
        }
        (Some(Value::SequenceType(old)), Some(Value::SequenceType(new))) => nested(old.elem_type, &mut new.elem_type),
        (Some(Value::OptionalType(old)), Some(Value::OptionalType(new))) => nested(old.elem_type, &mut new.elem_type),
        (Some(Value::MapType(old)), Some(Value::MapType(new))) => nested(old.value_type, &mut new.value_type),
        _ => {}
    }
    if same_rank {
        new.denotation = new.denotation.take().or(old.denotation);
    }
}

/// Returns false, and copies nothing, if the ranks are known to differ.
fn copy_dims(old: Option<TensorShapeProto>, new: &mut Option<TensorShapeProto>) -> bool {
    let (Some(old), Some(new)) = (old, new) else { return true };
    if old.dim.len() != new.dim.len() {
        return false;
    }
    for (old, new) in old.dim.into_iter().zip(&mut new.dim) {
        new.denotation = new.denotation.take().or(old.denotation);
    }
    true
}
