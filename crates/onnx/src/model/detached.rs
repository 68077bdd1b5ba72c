//! Weights that a model keeps outside its own buffer.
//!
//! A model is spans into one buffer, so making one from a draft would copy every weight. Instead that buffer is a
//! skeleton: each large tensor in it is a stub with a name, type and shape, and the index of the real tensor, which
//! still lies wherever the draft had it. Stubs are put back whenever the model is encoded.

use std::{convert::Infallible, sync::Arc};

use bytes::Bytes;
use rustc_hash::FxHashMap;

use super::{Model, TensorId};
use crate::{
    ReadError,
    wire::{Pieces, Span, fields_of, last_field, payloads, put_varint, replace_tensors, tag::tensor, with_field},
};

/// A smaller tensor is cheaper to copy.
pub(crate) const SMALLEST_DETACHED: usize = 1024;

#[derive(Default)]
pub(crate) struct Detached {
    /// Whole `TensorProto`s, whose names may be out of date.
    pub weights: Vec<Bytes>,
    positions: FxHashMap<TensorId, usize>,
}

/// Adds a tensor to `weights` and gives its stub, unless it is small or has no data of its own.
pub(crate) fn detach(encoded: &Bytes, weights: &mut Vec<Bytes>) -> Option<Bytes> {
    if encoded.len() < SMALLEST_DETACHED {
        return None;
    }
    let mut stub = Vec::new();
    for field in fields_of(encoded) {
        match field.tag {
            tensor::DIMS | tensor::PACKED_DIMS | tensor::DATA_TYPE | tensor::NAME => {
                stub.extend_from_slice(Span { start: field.start, end: field.payload.end }.of(encoded));
            }
            tensor::LOCATION if field.varint == 1 => return None,
            tensor::SEGMENT => return None,
            _ => {}
        }
    }
    // Marked as external, so that the reader expects no data.
    for number in [tensor::LOCATION.into(), 1, tensor::DETACHED.into(), weights.len() as u64] {
        put_varint(&mut stub, number);
    }
    weights.push(encoded.clone());
    Some(stub.into())
}

pub(super) fn raw_data(encoded: &[u8]) -> Option<&[u8]> {
    last_field(encoded, tensor::RAW).filter(|raw| !raw.is_empty())
}

impl Detached {
    fn position(&self, stub: &[u8]) -> Option<usize> {
        if self.weights.is_empty() {
            return None;
        }
        let position = fields_of(stub).find(|field| field.tag == tensor::DETACHED)?.varint.try_into().ok()?;
        (position < self.weights.len()).then_some(position)
    }

    /// The tensor that a stub stands for, under the stub's name.
    pub fn restore(&self, stub: &Bytes) -> Option<Pieces> {
        let weight = &self.weights[self.position(stub)?];
        Some(match payloads(stub, tensor::NAME).last() {
            Some(name) => with_field(weight, tensor::NAME, &name),
            None => weight.clone().into(),
        })
    }

    /// The tensor that a stub stands for, under any name.
    pub fn weight(&self, stub: &[u8]) -> Option<&Bytes> {
        Some(&self.weights[self.position(stub)?])
    }
}

impl Model {
    /// The whole model in binary form.
    pub fn encode(&self) -> Pieces {
        self.restored(&self.bytes)
    }

    /// What [`super::StoredTensor::encoded`] borrows, as a shared buffer.
    pub fn tensor_bytes(&self, tensor: TensorId) -> Bytes {
        let inline = || self.bytes.slice(self.tensors[tensor.index()].encoded.range());
        self.detached_weight(tensor).cloned().unwrap_or_else(inline)
    }

    /// A copy of the model with further encoded fields, such as functions. This model's handles are valid in it.
    pub fn with_fields(&self, encoded: &[u8]) -> Result<Self, ReadError> {
        let mut skeleton = Pieces::from(self.bytes.clone());
        skeleton.tail().extend_from_slice(encoded);
        let model = Self::from_skeleton(&skeleton, self.detached.weights.clone(), self.home.clone())?;
        Ok(Self { source: self.source.clone(), ..model })
    }

    pub(crate) fn from_skeleton(
        skeleton: &Pieces,
        weights: Vec<Bytes>,
        home: Option<Arc<super::Home>>,
    ) -> Result<Self, ReadError> {
        let mut model = Self::from_bytes(skeleton.to_vec())?;
        (model.home, model.detached.weights) = (home, weights);
        for (index, record) in model.tensors.iter().enumerate().filter(|(_, record)| record.external) {
            if let Some(position) = model.detached.position(record.encoded.of(&model.bytes)) {
                model.detached.positions.insert(TensorId::from_index(index), position);
            }
        }
        Ok(model)
    }

    pub(super) fn detached_weight(&self, tensor: TensorId) -> Option<&Bytes> {
        Some(&self.detached.weights[*self.detached.positions.get(&tensor)?])
    }

    /// Puts the weights back into a changed copy of this model's bytes.
    pub(crate) fn with_weights(&self, skeleton: Pieces) -> Pieces {
        if self.detached.weights.is_empty() { skeleton } else { self.restored(&skeleton.to_vec().into()) }
    }

    fn restored(&self, skeleton: &Bytes) -> Pieces {
        let Ok(pieces) = replace_tensors(skeleton, |stub| Ok::<_, Infallible>(self.detached.restore(stub)));
        pieces
    }
}
