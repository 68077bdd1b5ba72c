//! The three types in which arithmetic is done.
//!
//! Integers are computed in `i128` and keep their low bits, which is wrapping arithmetic for every width. Floats of
//! up to 32 bits are computed in `f32`. A lone operation may use `f64`: for the basic ones, one more rounding then
//! gives exactly the narrower type's result.

use std::num::Wrapping;

use ndarray::LinalgScalar;
use shapecheck_onnx::tensor::Overflow;
use shapecheck_onnx::{ElemType, Tensor};

use crate::{EvalError, Result, invalid};

pub type Integer = Wrapping<i128>;

/// Up to here, a double holds every integer.
pub const EXACT_IN_DOUBLE: f64 = (1u64 << 53) as f64;

pub trait Number: LinalgScalar + PartialOrd {
    fn read(tensor: &Tensor) -> Result<Vec<Self>>;
    fn write(elem: ElemType, shape: &[usize], values: Vec<Self>) -> Result<Tensor>;

    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }
}

/// Evaluates `$body` with `$number` as the type in which to compute on `$elem`.
macro_rules! with_number {
    ($elem:expr, $number:ident => $body:expr) => {
        match $elem {
            shapecheck_onnx::ElemType::Double => {
                type $number = f64;
                $body
            }
            elem if elem.is_float() => {
                type $number = f32;
                $body
            }
            _ => {
                type $number = $crate::number::Integer;
                $body
            }
        }
    };
}
pub(crate) use with_number;

impl Number for Integer {
    fn read(tensor: &Tensor) -> Result<Vec<Self>> {
        Ok(integers(tensor)?.map(Wrapping).collect())
    }

    fn write(elem: ElemType, shape: &[usize], values: Vec<Self>) -> Result<Tensor> {
        from_integers(elem, shape, values.into_iter().map(|value| value.0))
    }
}

impl Number for f32 {
    fn read(tensor: &Tensor) -> Result<Vec<Self>> {
        Ok(floats(tensor)?.map(|value| value as f32).collect())
    }

    fn write(elem: ElemType, shape: &[usize], values: Vec<Self>) -> Result<Tensor> {
        from_floats(elem, shape, values.into_iter().map(f64::from))
    }
}

impl Number for f64 {
    fn read(tensor: &Tensor) -> Result<Vec<Self>> {
        Ok(floats(tensor)?.collect())
    }

    fn write(elem: ElemType, shape: &[usize], values: Vec<Self>) -> Result<Tensor> {
        from_floats(elem, shape, values.into_iter())
    }
}

pub fn unsupported(elem: ElemType) -> EvalError {
    invalid(format!("the operator does not apply to these values of type {elem}"))
}

pub fn integers(tensor: &Tensor) -> Result<impl ExactSizeIterator<Item = i128> + Clone> {
    tensor.integers().ok_or_else(|| unsupported(tensor.elem()))
}

pub fn floats(tensor: &Tensor) -> Result<impl ExactSizeIterator<Item = f64> + Clone> {
    tensor.floats().ok_or_else(|| unsupported(tensor.elem()))
}

/// Integers or floats as doubles.
pub fn doubles(tensor: &Tensor) -> Result<Vec<f64>> {
    tensor.integers().map_or_else(|| f64::read(tensor), |values| Ok(values.map(|value| value as f64).collect()))
}

/// Keeps each value's low bits.
pub fn from_integers(elem: ElemType, shape: &[usize], mut values: impl Iterator<Item = i128>) -> Result<Tensor> {
    let values: &mut dyn Iterator<Item = i128> = &mut values;
    Tensor::from_wrapped(elem, shape, values).ok_or_else(|| unsupported(elem))
}

/// Rounds each value to the nearest.
pub fn from_floats(elem: ElemType, shape: &[usize], mut values: impl Iterator<Item = f64>) -> Result<Tensor> {
    let values: &mut dyn Iterator<Item = f64> = &mut values;
    Tensor::from_rounded(elem, shape, values, Overflow::NonFinite).ok_or_else(|| unsupported(elem))
}

pub fn from_bools(shape: &[usize], values: impl Iterator<Item = bool>) -> Result<Tensor> {
    from_integers(ElemType::Bool, shape, values.map(i128::from))
}

/// Rounds each value towards zero. One that the type cannot hold is undefined.
pub fn from_truncated(elem: ElemType, shape: &[usize], values: impl Iterator<Item = f64> + Clone) -> Result<Tensor> {
    let (least, greatest) = elem.integer_range().ok_or_else(|| unsupported(elem))?;
    if values.clone().any(|value| value.is_nan() || !(least..=greatest).contains(&(value as i128))) {
        return Err(EvalError::Undefined("a value is outside the range of its integer type"));
    }
    from_integers(elem, shape, values.map(|value| value as i128))
}
