//! Questions about an encoded `TypeProto` that are answered without decoding it.

use crate::wire::{Fields, Span, tag};

/// What an encoded type holds, through any sequences, optionals and maps.
#[derive(Default)]
pub(crate) struct TypeOutline {
    /// The shape of the innermost tensor.
    pub shape: Option<Span>,
    /// Whether one of the nested types has a denotation.
    denoted: bool,
}

impl TypeOutline {
    pub fn new(bytes: &[u8], ty: Span) -> Self {
        use tag::{container_type, tensor_type, type_proto};
        let mut outline = Self::default();
        let mut next = Some(ty);
        while let Some(ty) = next.take() {
            for field in Fields::new(bytes, ty).flatten() {
                let inner = |tag| Fields::new(bytes, field.payload).tagged(tag).last();
                match field.tag {
                    type_proto::TENSOR | type_proto::SPARSE_TENSOR => outline.shape = inner(tensor_type::SHAPE),
                    type_proto::SEQUENCE | type_proto::OPTIONAL => next = inner(container_type::ELEMENT),
                    type_proto::MAP => next = inner(container_type::MAP_VALUE),
                    type_proto::DENOTATION => outline.denoted = true,
                    _ => {}
                }
            }
        }
        outline
    }

    /// Whether the type or one of its dimensions has a denotation.
    pub fn has_denotation(&self, bytes: &[u8]) -> bool {
        let mut dims = self.shape.into_iter().flat_map(|shape| Fields::new(bytes, shape).tagged(tag::shape::DIM));
        self.denoted || dims.any(|dim| Fields::new(bytes, dim).tagged(tag::dim::DENOTATION).next().is_some())
    }
}
