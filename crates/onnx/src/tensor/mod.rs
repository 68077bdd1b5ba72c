//! Concrete tensors of every element type.
//!
//! Elements are stored as bit patterns, grouped by width, so code that only moves them is compiled for six types and
//! never changes a value. Arithmetic reads and writes them as `i128` or `f64`, which hold every real element exactly.

mod codec;
mod error;
pub(crate) mod external;
mod float;
mod layout;
mod shelf;
#[cfg(test)]
mod tests;
mod values;

use std::sync::Arc;

use crate::ElemType;
pub use error::TensorError;
pub use external::External;
pub use float::Overflow;
pub use shelf::Shelf;

/// The most bytes in the tag and the length of a string.
const STRING_OVERHEAD: usize = 6;

/// An immutable array of one element type. A clone shares the elements.
///
/// Two tensors are equal when their types, shapes and bits are, so a NaN equals itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tensor {
    elem: ElemType,
    shape: Vec<usize>,
    words: Arc<Words>,
}

/// Elements in row-major order. One of fewer than 8 bits has a byte to itself, whose upper bits are zero.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Words {
    Bits8(Vec<u8>),
    Bits16(Vec<u16>),
    Bits32(Vec<u32>),
    Bits64(Vec<u64>),
    Bits128(Vec<u128>),
    Text(Vec<Arc<[u8]>>),
}

/// Evaluates `$body` on the vector of whichever width, with `$variant` as the constructor for that width.
macro_rules! with_words {
    ($words:expr, |$vector:pat_param, $variant:ident| $body:expr) => {
        with_words!($words, $vector, $variant, $body, Bits8 Bits16 Bits32 Bits64 Bits128 Text)
    };
    ($words:expr, $vector:pat_param, $variant:ident, $body:expr, $($width:ident)*) => {
        match $words {
            $(Words::$width($vector) => {
                #[allow(unused_imports)]
                use Words::$width as $variant;
                $body
            })*
        }
    };
}
use with_words;

/// The number of elements in a shape, unless the product of its sizes other than 0 exceeds `isize::MAX`.
pub fn element_count(shape: &[usize]) -> Option<usize> {
    let product = shape.iter().try_fold(1usize, |product, &size| product.checked_mul(size.max(1)))?;
    isize::try_from(product).ok()?;
    Some(if shape.contains(&0) { 0 } else { product })
}

impl Tensor {
    fn new(elem: ElemType, shape: &[usize], words: Words) -> Option<Self> {
        let len = with_words!(&words, |vector, _Variant| vector.len());
        (element_count(shape)? == len).then(|| Self { elem, shape: shape.to_vec(), words: Arc::new(words) })
    }

    /// The type of the elements.
    pub fn elem(&self) -> ElemType {
        self.elem
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        with_words!(&*self.words, |vector, _Variant| vector.len())
    }

    /// About the bytes that the elements take in a file.
    pub fn stored_size(&self) -> usize {
        match self.strings() {
            Some(strings) => strings.map(|string| string.len() + STRING_OVERHEAD).sum(),
            None => (self.len() as u64 * u64::from(self.elem.bits().unwrap_or(8))).div_ceil(8) as usize,
        }
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
