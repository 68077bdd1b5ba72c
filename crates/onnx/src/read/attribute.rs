//! Reading an attribute.

use super::{
    ReadError,
    reader::{Reader, Result, set_once},
};
use crate::{
    model::{records::*, *},
    proto::attribute_proto::AttributeType as Kind,
    wire::{Span, tag::attribute as tag},
};

/// The first IR version in which an attribute must state its type.
const TYPED_ATTRIBUTES: i64 = 2;

impl Reader<'_> {
    /// Also returns the attribute's graph, which the caller reads once its own names are known.
    pub fn read_attribute(&mut self, encoded: Span, node: Option<NodeId>) -> Result<(AttributeId, Option<Span>)> {
        let (ints, floats, strings) = (self.model.ints.len(), self.model.floats.len(), self.model.strings.len());
        let [mut name, mut string, mut reference] = [Span::default(); 3];
        let [mut tensor, mut sparse, mut graph, mut ty] = [None; 4];
        let (mut int, mut float) = (0, 0.0);
        // Early models state no kind, and then the field that is present decides.
        let (mut stated, mut present) = (0, Kind::Undefined);
        for field in self.fields(encoded) {
            let field = field?;
            let payload = field.payload;
            match field.tag {
                tag::NAME => name = self.name(payload),
                tag::REFERENCE => reference = self.name(payload),
                tag::KIND => stated = field.varint as i32,
                tag::INT => (int, present) = (field.varint, Kind::Int),
                tag::FLOAT => (float, present) = (first_float(payload.of(self.bytes)), Kind::Float),
                tag::STRING => (string, present) = (payload, Kind::String),
                tag::TENSOR => present = set_once(&mut tensor, &field).map(|()| Kind::Tensor)?,
                tag::SPARSE_TENSOR => present = set_once(&mut sparse, &field).map(|()| Kind::SparseTensor)?,
                tag::GRAPH => present = set_once(&mut graph, &field).map(|()| Kind::Graph)?,
                tag::TYPE_PROTO => present = set_once(&mut ty, &field).map(|()| Kind::TypeProto)?,
                tag::INTS | tag::PACKED_INTS => {
                    self.push_ints(payload)?;
                    present = Kind::Ints;
                }
                tag::FLOATS | tag::PACKED_FLOATS if payload.len() % 4 != 0 => {
                    return Err(ReadError::Damaged(field.start));
                }
                tag::FLOATS | tag::PACKED_FLOATS => {
                    self.model.floats.extend(payload.of(self.bytes).chunks_exact(4).map(first_float));
                    present = Kind::Floats;
                }
                tag::STRINGS => {
                    self.model.strings.push(payload);
                    present = Kind::Strings;
                }
                _ => {}
            }
        }

        let kind = if stated == 0 { present } else { Kind::try_from(stated).unwrap_or(Kind::Undefined) };
        if stated == 0 && self.model.ir_version >= TYPED_ATTRIBUTES && reference.is_empty() && node.is_some() {
            let message = format!("the attribute `{}` does not state its type", self.model.text(name));
            self.fault(FaultKind::Unloadable, node, message);
        }
        let place = Some((node, name));
        let value = match (kind, tensor, sparse) {
            _ if !reference.is_empty() => AttributeValue::Reference(reference),
            (Kind::Int, ..) => AttributeValue::Int(int.to_ne_bytes()),
            (Kind::Float, ..) => AttributeValue::Float(float),
            (Kind::String, ..) => AttributeValue::String(string),
            (Kind::Ints, ..) => AttributeValue::Ints(Span::new(ints, self.model.ints.len())),
            (Kind::Floats, ..) => AttributeValue::Floats(Span::new(floats, self.model.floats.len())),
            (Kind::Strings, ..) => AttributeValue::Strings(Span::new(strings, self.model.strings.len())),
            (Kind::Tensor, Some(tensor), _) => AttributeValue::Tensor(self.read_tensor(tensor, false, place)?.0),
            (Kind::SparseTensor, _, Some(sparse)) => {
                AttributeValue::SparseTensor(self.read_tensor(sparse, true, place)?.0)
            }
            (Kind::TypeProto, ..) => ty.map_or(AttributeValue::Other, AttributeValue::Type),
            _ => AttributeValue::Other,
        };
        let id = AttributeId::from_index(self.model.attributes.len());
        self.model.attributes.push(AttributeRecord { name, value });
        Ok((id, graph.filter(|_| kind == Kind::Graph && reference.is_empty())))
    }

    /// Appends the varints of a payload, which holds one if its field is not packed.
    #[inline]
    pub fn push_ints(&mut self, payload: Span) -> Result<()> {
        Ok(self.fields(payload).for_each_varint(|value| self.model.ints.push(value as i64))?)
    }
}

fn first_float(bytes: &[u8]) -> f32 {
    f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
}
