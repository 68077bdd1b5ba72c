//! Operators that make a tensor from a description.

use std::iter::successors;

use shapecheck_onnx::{ElemType, Tensor};

use crate::call::same_type;
use crate::number::{Number, doubles, from_floats, from_integers, from_truncated, integers};
use crate::{Attribute, Call, EvalError, OrInvalid, Result, index, invalid};

pub fn constant(call: &Call) -> Result<Tensor> {
    let [(_, value)] = call.attributes else { return Err(invalid("a Constant should have exactly one attribute")) };
    let tensor = match value {
        Attribute::Int(value) => Tensor::from_i64s(ElemType::Int64, &[], &[*value]),
        Attribute::Ints(values) => Tensor::from_i64s(ElemType::Int64, &[values.len()], values),
        Attribute::Float(value) => Tensor::from_f32s(&[], &[*value]),
        Attribute::Floats(values) => Tensor::from_f32s(&[values.len()], values),
        Attribute::String(value) => Tensor::from_strings(&[], vec![value.to_vec()]),
        Attribute::Strings(values) => {
            Tensor::from_strings(&[values.len()], values.iter().map(|v| v.to_vec()).collect())
        }
        Attribute::Tensor(value) => Some(Tensor::clone(value)),
    };
    tensor.ok_or(EvalError::TooLarge)
}

pub fn constant_of_shape(call: &Call) -> Result<Tensor> {
    let value = call.tensor("value")?.map_or_else(|| Ok(Tensor::zero(ElemType::Float)), index::scalar)?;
    call.expanded(&value, &index::sizes(&index::integers(call.input(0)?)?)?)
}

pub fn eye_like(call: &Call) -> Result<Tensor> {
    let x = call.operand()?;
    let &[_, columns] = x.shape() else { return Err(invalid("the input should be a matrix")) };
    let (elem, diagonal) = (call.elem("dtype")?.unwrap_or(x.elem()), call.int("k")?.unwrap_or(0));
    let ones = (0..x.len()).map(|i| (i % columns) as i64 - (i / columns) as i64 == diagonal);
    if elem.is_float() {
        from_floats(elem, x.shape(), ones.map(f64::from))
    } else {
        from_integers(elem, x.shape(), ones.map(i128::from))
    }
}

/// As in onnxruntime, the length is computed in double precision, and each float is the one before it plus `delta`.
pub fn range(call: &Call) -> Result<Tensor> {
    let scalar = |input| index::scalar(call.input(input)?);
    let (start, limit, delta) = (scalar(0)?, scalar(1)?, scalar(2)?);
    let elem = same_type(&start, &limit).and(same_type(&start, &delta))?;
    let bounds = index::pool(&index::pool(&start, &limit)?, &delta)?;
    let &[start, limit, delta] = &doubles(&bounds)?[..] else { return Err(invalid("the inputs should be scalars")) };
    let length = ((limit - start) / delta).ceil();
    if !length.is_finite() {
        return Err(invalid("delta should not be 0, and the length should be finite"));
    }
    let count = call.afford(&[length as usize])?;
    match elem {
        ElemType::Double => f64::write(elem, &[count], steps(start, delta, count)),
        _ if elem.is_integer() => integer_range(&bounds, count),
        _ if elem == ElemType::Float || call.elem("stash_type")?.is_none_or(|stash| stash == ElemType::Float) => {
            f32::write(elem, &[count], steps(start as f32, delta as f32, count))
        }
        _ => Err(EvalError::NoKernel),
    }
}

fn integer_range(bounds: &Tensor, count: usize) -> Result<Tensor> {
    let values: Vec<i128> = integers(bounds)?.collect();
    let (start, span, delta) = (values[0], values[1] - values[0], values[2]);
    if ((span * delta.signum()).max(0) + delta.abs() - 1) / delta.abs() != count as i128 {
        return Err(EvalError::Undefined("the length is not exact in double precision"));
    }
    from_integers(bounds.elem(), &[count], (0..count).map(|i| start + i as i128 * delta))
}

fn steps<N: Number>(start: N, delta: N, count: usize) -> Vec<N> {
    successors(Some(start), |&value| Some(value + delta)).take(count).collect()
}

/// A negative index counts from the back, and one out of range marks nothing.
pub fn one_hot(call: &Call) -> Result<Tensor> {
    let (indices, values) = (call.input(0)?, call.input(2)?);
    let depth = index::size(index::integer(&truncated(call.input(1)?)?)?)?;
    (values.len() == 2 && depth > 0).then_some(()).or_invalid("there should be two values and a positive depth")?;
    let axis = call.axis(-1, indices.rank() + 1)?;
    let mut shape = indices.shape().to_vec();
    shape.insert(axis, depth);
    let (count, inner) = (call.afford(&shape)?, index::strides(&shape)[axis]);
    let hot: Vec<_> = index::integers(&truncated(indices)?)?.into_iter().map(|i| index::index(i, depth).ok()).collect();
    let is_hot = |i: usize| hot[i / inner / depth * inner + i % inner] == Some(i / inner % depth);
    index::take(values, &shape, (0..count).map(|i| is_hot(i).into()))
}

fn truncated(tensor: &Tensor) -> Result<Tensor> {
    tensor.floats().map_or_else(|| Ok(tensor.clone()), |values| from_truncated(ElemType::Int64, tensor.shape(), values))
}
