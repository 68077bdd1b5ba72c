//! Tensors to and from `TensorProto`.

use std::path::Path;

use bytes::Bytes;

use super::{External, Tensor, TensorError, Words, element_count};
use crate::ElemType;
use crate::proto::{SparseTensorProto, TensorProto};

/// A stored tensor's type and shape, checked.
struct Header {
    elem: ElemType,
    shape: Vec<usize>,
    count: usize,
}

impl Header {
    fn of(tensor: &TensorProto) -> Result<Self, TensorError> {
        Self::new(tensor.data_type(), &tensor.dims)
    }

    fn new(code: i32, dims: &[i64]) -> Result<Self, TensorError> {
        let elem = ElemType::from_code(code.into()).ok_or(TensorError::ElemType(code))?;
        let shape: Option<Vec<usize>> = dims.iter().map(|&size| size.try_into().ok()).collect();
        let header = shape.and_then(|shape| Some(Self { elem, count: element_count(&shape)?, shape }));
        header.ok_or_else(|| TensorError::Shape(dims.to_vec()))
    }

    fn bits(&self) -> Result<u32, TensorError> {
        raw_bits(self.elem)
    }

    /// The number of bytes of raw data.
    fn raw_length(&self) -> Result<u64, TensorError> {
        let length = (self.count as u128 * u128::from(self.bits()?)).div_ceil(8);
        length.try_into().map_err(|_| TensorError::Shape(dims(&self.shape)))
    }

    fn tensor(&self, words: Words) -> Result<Tensor, TensorError> {
        Tensor::new(self.elem, &self.shape, words).ok_or_else(|| TensorError::Shape(dims(&self.shape)))
    }

    fn read_raw(&self, raw: &[u8]) -> Result<Words, TensorError> {
        expect_length("bytes", self.raw_length()?, raw.len())?;
        Ok(match self.bits()? {
            8 if self.elem == ElemType::Bool => Words::Bits8(raw.iter().map(|&byte| byte.min(1)).collect()),
            8 => Words::Bits8(raw.to_vec()),
            16 => Words::Bits16(from_bytes(raw, u16::from_le_bytes)),
            32 => Words::Bits32(from_bytes(raw, u32::from_le_bytes)),
            64 => Words::Bits64(from_bytes(raw, u64::from_le_bytes)),
            128 => Words::Bits128(from_bytes(raw, u128::from_le_bytes)),
            bits => Words::Bits8(unpack(raw, bits as usize, self.count)),
        })
    }

    /// The raw data that a tensor's typed field stands for.
    fn typed_as_raw(&self, tensor: &TensorProto) -> Result<Vec<u8>, TensorError> {
        use ElemType::*;
        let bits = self.bits()?;
        let (raw, entry_bytes): (Vec<u8>, usize) = match self.elem {
            Float | Complex64 => (tensor.float_data.iter().flat_map(|value| value.to_le_bytes()).collect(), 4),
            Double | Complex128 => (tensor.double_data.iter().flat_map(|value| value.to_le_bytes()).collect(), 8),
            Int64 => (tensor.int64_data.iter().flat_map(|value| value.to_le_bytes()).collect(), 8),
            Uint32 | Uint64 => (self.narrowed(&tensor.uint64_data, bits)?, bits as usize / 8),
            // Each entry is one element here, while the other narrow types have a packed byte to an entry.
            Float6E2M3 | Float6E3M2 => {
                expect_length("values", self.count as u64, tensor.int32_data.len())?;
                return Ok(pack(&self.narrowed(&tensor.int32_data, bits)?, bits as usize));
            }
            _ => (self.narrowed(&tensor.int32_data, bits.max(8))?, bits.div_ceil(8) as usize),
        };
        expect_length("values", self.raw_length()? / entry_bytes as u64, raw.len() / entry_bytes)?;
        Ok(raw)
    }

    /// The low bytes of each entry. Writers differ on its sign, and runtimes cut an integer down to its type.
    fn narrowed(&self, entries: &[impl Copy + Into<i128>], bits: u32) -> Result<Vec<u8>, TensorError> {
        let is_integer = self.elem.is_integer() && self.elem.bits() == Some(bits);
        let mut raw = Vec::new();
        for value in entries.iter().map(|&entry| entry.into()) {
            let value = if self.elem == ElemType::Bool { i128::from(value != 0) } else { value };
            if !is_integer && !(-(1 << (bits - 1))..1 << bits).contains(&value) {
                return Err(TensorError::Value { elem: self.elem, value });
            }
            raw.extend_from_slice(&(value & ((1 << bits) - 1)).to_le_bytes()[..bits.div_ceil(8) as usize]);
        }
        Ok(raw)
    }
}

impl Tensor {
    /// Reads an encoded `TensorProto`. External data is looked for beside `model_path`.
    pub fn decode(encoded: Bytes, model_path: Option<&Path>) -> Result<Self, TensorError> {
        Self::from_proto(&parse(encoded)?, model_path)
    }

    /// Reads a `TensorProto`. External data is looked for beside `model_path`.
    pub fn from_proto(tensor: &TensorProto, model_path: Option<&Path>) -> Result<Self, TensorError> {
        let header = Header::of(tensor)?;
        if tensor.segment.is_some() {
            return Err(TensorError::Malformed("a tensor that is stored in segments is not supported"));
        }
        let words = if let Some(external) = External::of(tensor)? {
            header.read_raw(&external.read(model_path)?)?
        } else if !tensor.raw_data().is_empty() {
            header.read_raw(tensor.raw_data())?
        } else if header.elem == ElemType::String {
            expect_length("strings", header.count as u64, tensor.string_data.len())?;
            Words::Text(tensor.string_data.iter().map(|string| string[..].into()).collect())
        } else {
            header.read_raw(&header.typed_as_raw(tensor)?)?
        };
        header.tensor(words)
    }

    /// Reads an encoded `SparseTensorProto` into a dense tensor of at most `max_elements`.
    pub fn decode_sparse(encoded: Bytes, model_path: Option<&Path>, max_elements: usize) -> Result<Self, TensorError> {
        let sparse: SparseTensorProto = parse(encoded)?;
        let values = sparse.values.ok_or(TensorError::Malformed("the sparse tensor has no values"))?;
        let Header { elem, shape, count } = Header::new(values.data_type(), &sparse.dims)?;
        if count > max_elements {
            return Err(TensorError::TooLarge { elements: count, limit: max_elements });
        }
        let values = Self::from_proto(&values, model_path)?;
        let positions = match sparse.indices {
            Some(indices) => sparse_positions(&Self::from_proto(&indices, model_path)?, &shape, count),
            None => Some(Vec::new()),
        };
        let dense = positions.filter(|positions| values.shape() == [positions.len()]).and_then(|positions| {
            let mut sources = vec![positions.len(); count];
            for (source, position) in positions.into_iter().enumerate() {
                (std::mem::replace(&mut sources[position], source) == values.len()).then_some(())?;
            }
            Self::concat(&[&values, &Self::zero(elem).reshaped(&[1])?], 0)?.take(&shape, &mut sources.into_iter())
        });
        dense.ok_or(TensorError::Malformed(
            "the sparse tensor's indices do not give each value its own place in the shape",
        ))
    }

    /// A `TensorProto` that holds the elements as raw data, or as strings. An empty name is left out.
    pub fn to_proto(&self, name: &str) -> TensorProto {
        let mut tensor = TensorProto {
            name: (!name.is_empty()).then(|| name.into()),
            data_type: Some(self.elem.code()),
            dims: dims(&self.shape),
            ..TensorProto::default()
        };
        let raw = match &*self.words {
            Words::Bits8(words) => match self.elem.bits() {
                Some(bits @ ..8) => pack(words, bits as usize),
                _ => words.clone(),
            },
            Words::Bits16(words) => words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            Words::Bits32(words) => words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            Words::Bits64(words) => words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            Words::Bits128(words) => words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            Words::Text(strings) => {
                tensor.string_data = strings.iter().map(|string| string.to_vec()).collect();
                return tensor;
            }
        };
        tensor.raw_data = Some(raw.into());
        tensor
    }
}

fn raw_bits(elem: ElemType) -> Result<u32, TensorError> {
    elem.bits().ok_or(TensorError::Malformed("strings cannot be stored as raw or external data"))
}

/// The number of bytes of a tensor's raw data. It takes no [`Header`], which is for what fits the address space.
pub(super) fn stated_length(tensor: &TensorProto) -> Result<u64, TensorError> {
    let elem = ElemType::from_code(tensor.data_type().into()).ok_or(TensorError::ElemType(tensor.data_type()))?;
    let bad_shape = || TensorError::Shape(tensor.dims.clone());
    let count = crate::read::element_count(&tensor.dims).map_err(|_| bad_shape())?;
    (u128::from(count) * u128::from(raw_bits(elem)?)).div_ceil(8).try_into().map_err(|_| bad_shape())
}

fn parse<M: crate::wire::Lenient>(encoded: Bytes) -> Result<M, TensorError> {
    M::read(encoded).map_err(|error| TensorError::Protobuf(error.to_string()))
}

fn dims(shape: &[usize]) -> Vec<i64> {
    shape.iter().map(|&size| size as i64).collect()
}

fn expect_length(unit: &'static str, expected: u64, found: usize) -> Result<(), TensorError> {
    let found = found as u64;
    if found == expected { Ok(()) } else { Err(TensorError::Length { unit, expected, found }) }
}

/// The row-major positions that a sparse tensor's indices give, either directly or as rows of coordinates.
fn sparse_positions(indices: &Tensor, shape: &[usize], count: usize) -> Option<Vec<usize>> {
    let sizes = match *indices.shape() {
        [_] => &[count],
        [_, rank] if rank == shape.len() && rank > 0 => shape,
        _ => return None,
    };
    let position = |row: &[i64]| {
        row.iter().zip(sizes).try_fold(0, |position, (&index, &size)| {
            Some(position * size + usize::try_from(index).ok().filter(|&index| index < size)?)
        })
    };
    indices.to_i64s()?.chunks(sizes.len()).map(position).collect()
}

fn from_bytes<const N: usize, T>(raw: &[u8], word: impl Fn([u8; N]) -> T) -> Vec<T> {
    raw.as_chunks().0.iter().map(|&bytes| word(bytes)).collect()
}

/// Splits a stream of bits, least significant first, into `count` elements.
fn unpack(raw: &[u8], bits: usize, count: usize) -> Vec<u8> {
    let element = |(byte, shift): (usize, usize)| {
        let pair = u16::from_le_bytes([raw[byte], raw.get(byte + 1).copied().unwrap_or(0)]);
        (pair >> shift) as u8 & ((1 << bits) - 1)
    };
    (0..count).map(|index| element(bit_place(index, bits))).collect()
}

/// The byte at which an element starts, and the bit in it. The bits before it may be too many for a `usize`.
fn bit_place(index: usize, bits: usize) -> (usize, usize) {
    (index / 8 * bits + index % 8 * bits / 8, index % 8 * bits % 8)
}

fn pack(elements: &[u8], bits: usize) -> Vec<u8> {
    let (whole_bytes, last_bits) = bit_place(elements.len(), bits);
    let mut raw = vec![0; whole_bytes + last_bits.min(1)];
    for (index, &element) in elements.iter().enumerate() {
        let (byte, shift) = bit_place(index, bits);
        let pair = (u16::from(element) << shift).to_le_bytes();
        raw[byte..].iter_mut().zip(pair).for_each(|(byte, part)| *byte |= part);
    }
    raw
}
