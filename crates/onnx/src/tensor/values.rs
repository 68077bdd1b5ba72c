//! Elements as numbers and strings. Every constructor gives `None` unless there is one value for each element.

use std::sync::Arc;

use super::{Overflow, Tensor, Words, float};
use crate::ElemType;

impl Tensor {
    /// A tensor of an integer type or bool. `None` if a value does not fit.
    pub fn from_i64s(elem: ElemType, shape: &[usize], values: &[i64]) -> Option<Self> {
        let (least, greatest) = if elem == ElemType::Bool { (0, 1) } else { elem.integer_range()? };
        let values = values.iter().map(|&value| i128::from(value));
        values.clone().all(|value| (least..=greatest).contains(&value)).then_some(())?;
        Self::from_wrapped(elem, shape, values)
    }

    /// A tensor of an integer type, which keeps each value's low bits, or of bool, which is true for all but 0.
    pub fn from_wrapped(elem: ElemType, shape: &[usize], values: impl Iterator<Item = i128>) -> Option<Self> {
        (elem.is_integer() || elem == ElemType::Bool).then_some(())?;
        let mask = u64::MAX >> (64 - elem.bits()?);
        let bits = values.map(|value| if elem == ElemType::Bool { u64::from(value != 0) } else { value as u64 & mask });
        Self::from_bits(elem, shape, bits)
    }

    /// A tensor of type `float`.
    pub fn from_f32s(shape: &[usize], values: &[f32]) -> Option<Self> {
        Self::new(ElemType::Float, shape, Words::Bits32(values.iter().map(|value| value.to_bits()).collect()))
    }

    /// A tensor of a real float type, with the element nearest to each value.
    /// `None` for a NaN or a negative value in a type that has none.
    pub fn from_rounded(
        elem: ElemType,
        shape: &[usize],
        values: impl Iterator<Item = f64>,
        overflow: Overflow,
    ) -> Option<Self> {
        elem.is_float().then_some(())?;
        Self::from_bits(elem, shape, values.map_while(|value| float::encode(elem, value, overflow)))
    }

    /// A tensor of type `string`.
    pub fn from_strings(shape: &[usize], values: Vec<Vec<u8>>) -> Option<Self> {
        Self::new(ElemType::String, shape, Words::Text(values.into_iter().map(Arc::from).collect()))
    }

    /// A scalar whose bits are all zero, or the empty string.
    pub fn zero(elem: ElemType) -> Self {
        let words = match elem.bits() {
            None => Words::Text(vec![Arc::default()]),
            Some(128) => Words::Bits128(vec![0]),
            Some(bits) => Words::narrow(bits, [0].into_iter()),
        };
        Self { elem, shape: Vec::new(), words: Arc::new(words) }
    }

    /// The elements of an integer type or bool, in row-major order. `None` if a `uint64` does not fit.
    pub fn to_i64s(&self) -> Option<Vec<i64>> {
        self.integers()?.map(|value| value.try_into().ok()).collect()
    }

    /// The elements of a real float type, exactly, in row-major order.
    pub fn to_f64s(&self) -> Option<Vec<f64>> {
        Some(self.floats()?.collect())
    }

    /// The elements of an integer type or bool, in row-major order.
    pub fn integers(&self) -> Option<impl ExactSizeIterator<Item = i128> + Clone + '_> {
        let (least, _) = if self.elem == ElemType::Bool { (0, 1) } else { self.elem.integer_range()? };
        // The sign bit weighs as much as the least value.
        Some(self.bits().map(move |bits| (i128::from(bits) ^ -least) + least))
    }

    /// The elements of a real float type, exactly, in row-major order.
    pub fn floats(&self) -> Option<impl ExactSizeIterator<Item = f64> + Clone + '_> {
        self.elem.is_float().then(|| self.bits().map(|bits| float::decode(self.elem, bits)))
    }

    /// The elements of type `string`, in row-major order.
    pub fn strings(&self) -> Option<impl ExactSizeIterator<Item = &[u8]> + Clone> {
        let Words::Text(strings) = &*self.words else { return None };
        Some(strings.iter().map(|string| &**string))
    }

    fn from_bits(elem: ElemType, shape: &[usize], bits: impl Iterator<Item = u64>) -> Option<Self> {
        Self::new(elem, shape, Words::narrow(elem.bits()?, bits))
    }

    /// The bit patterns, for the types of at most 64 bits.
    fn bits(&self) -> impl ExactSizeIterator<Item = u64> + Clone + '_ {
        (0..self.len()).map(|i| match &*self.words {
            Words::Bits8(words) => words[i].into(),
            Words::Bits16(words) => words[i].into(),
            Words::Bits32(words) => words[i].into(),
            Words::Bits64(words) => words[i],
            Words::Bits128(_) | Words::Text(_) => 0,
        })
    }
}

impl Words {
    /// Stores bit patterns of a width of at most 64.
    fn narrow(width: u32, bits: impl Iterator<Item = u64>) -> Self {
        match width {
            ..=8 => Self::Bits8(bits.map(|bits| bits as u8).collect()),
            16 => Self::Bits16(bits.map(|bits| bits as u16).collect()),
            32 => Self::Bits32(bits.map(|bits| bits as u32).collect()),
            _ => Self::Bits64(bits.collect()),
        }
    }
}
