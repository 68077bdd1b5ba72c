//! Reading the tensors that kernels work on, and holding few of them at a time.

use rustc_hash::FxHashMap;
use shapecheck_onnx::edit::MAX_CONSTANT_SIZE;
use shapecheck_onnx::tensor::TensorError;
use shapecheck_onnx::{Model, Tensor, TensorId, ValueId};
use shapecheck_types::Error;
use shapecheck_types::internal::*;

use crate::changes::Replacement;

/// The bytes that may be kept decoded for later nodes, beside the last node's operands.
const KEPT_BYTES: usize = 32 << 20;

/// The most elements of a sparse tensor that is made dense.
const MAX_SPARSE_ELEMENTS: usize = 1 << 20;

/// Where a constant's elements are.
#[derive(Clone, Copy)]
pub(crate) enum TensorSource<'a> {
    Stored(TensorId),
    Folded(&'a Replacement),
}

impl TensorSource<'_> {
    /// About the bytes that it takes in a file. Nothing is read for this.
    pub fn size(self, model: &Model) -> usize {
        match self {
            Self::Stored(id) => {
                let stored = model.tensor(id);
                match stored.elem.and_then(|elem| elem.bits()).filter(|_| !stored.sparse) {
                    Some(bits) => {
                        let bits =
                            stored.dims.iter().fold(bits.into(), |bits: u64, &size| bits.saturating_mul(size as u64));
                        (bits / 8).try_into().unwrap_or(usize::MAX)
                    }
                    None => stored.encoded.len(),
                }
            }
            Self::Folded(Replacement::Proved(tensor)) => tensor.stored_size(),
            Self::Folded(Replacement::Computed(encoded)) => encoded.len(),
            Self::Folded(Replacement::Value(_)) => 0,
        }
    }
}

#[derive(Default)]
pub(crate) struct Operands {
    decoded: FxHashMap<ValueId, Tensor>,
    bytes: usize,
    pub read_external_data: bool,
}

impl Operands {
    /// Forgets all but these values, if too much is held.
    pub fn make_room(&mut self, wanted: &[Option<ValueId>]) {
        if self.bytes > KEPT_BYTES {
            let kept = wanted.iter().flatten().filter_map(|value| self.decoded.remove_entry(value));
            self.decoded = kept.collect();
            self.bytes = self.decoded.values().map(Tensor::stored_size).sum();
        }
    }

    pub fn forget(&mut self, value: ValueId) {
        self.bytes -= self.decoded.remove(&value).map_or(0, |tensor| tensor.stored_size());
    }

    /// A value's tensor, which is kept for its next reader.
    pub fn get(&mut self, model: &Model, value: ValueId, operand: TensorSource) -> Result<Option<Tensor>, Error> {
        if let Some(tensor) = self.decoded.get(&value) {
            return Ok(Some(tensor.clone()));
        }
        let Some(tensor) = self.read(model, model.value_name(value), operand)? else { return Ok(None) };
        self.bytes += tensor.stored_size();
        self.decoded.insert(value, tensor.clone());
        Ok(Some(tensor))
    }

    /// The tensor, unless its file is missing or it is too large.
    pub fn read(&mut self, model: &Model, name: &str, operand: TensorSource) -> Result<Option<Tensor>, Error> {
        let read = match operand {
            _ if operand.size(model) > MAX_CONSTANT_SIZE => return Ok(None),
            TensorSource::Folded(Replacement::Value(_)) => return Ok(None),
            TensorSource::Folded(Replacement::Proved(tensor)) => Ok(tensor.clone()),
            TensorSource::Folded(Replacement::Computed(encoded)) => Tensor::decode(encoded.clone(), None),
            TensorSource::Stored(id) if model.tensor(id).sparse => {
                Tensor::decode_sparse(model.tensor_bytes(id), model.path(), MAX_SPARSE_ELEMENTS)
            }
            TensorSource::Stored(id) => Tensor::decode(model.tensor_bytes(id), model.path()),
        };
        self.read_external_data |=
            read.is_ok() && matches!(operand, TensorSource::Stored(id) if model.tensor(id).external);
        match read {
            Ok(tensor) => Ok(Some(tensor)),
            Err(error) if error.is_missing() || matches!(error, TensorError::TooLarge { .. }) => Ok(None),
            Err(error) => {
                Err(Error::unreadable(model.path(), format_args!("the tensor `{name}` cannot be read: {error}")))
            }
        }
    }
}
