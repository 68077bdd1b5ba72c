//! Axes, indices and shapes, checked.

use shapecheck_onnx::{ElemType, Tensor};

use crate::call::same_type;
use crate::{EvalError, OrInvalid, Result, invalid, number};

fn from_front(index: i64, size: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + size as i64 } else { index }).ok().filter(|&index| index < size)
}

/// An index, counted from the front.
pub fn index(index: i64, size: usize) -> Result<usize> {
    from_front(index, size).ok_or(EvalError::Undefined("an index is out of range"))
}

/// An axis, counted from the front.
pub fn axis(axis: i64, rank: usize) -> Result<usize> {
    from_front(axis, rank).ok_or_else(|| invalid(format!("axis {axis} is out of range for rank {rank}")))
}

/// Distinct axes, counted from the front. Without a list, they are the first `count`.
pub fn distinct_axes(axes: Option<Vec<i64>>, count: usize, rank: usize) -> Result<Vec<usize>> {
    let mut seen = vec![false; rank];
    let distinct = |each| {
        let axis = axis(each, rank)?;
        (!std::mem::replace(&mut seen[axis], true)).then_some(axis).or_invalid("an axis is listed twice")
    };
    axes.unwrap_or_else(|| (0..count as i64).collect()).into_iter().map(distinct).collect()
}

/// For each axis, whether it is listed.
pub fn axis_mask(axes: &[i64], rank: usize) -> Result<Vec<bool>> {
    let mut mask = vec![false; rank];
    for &each in axes {
        mask[axis(each, rank)?] = true;
    }
    Ok(mask)
}

pub fn integers(tensor: &Tensor) -> Result<Vec<i64>> {
    tensor.to_i64s().ok_or_else(|| number::unsupported(tensor.elem()))
}

pub fn integer(tensor: &Tensor) -> Result<i64> {
    Ok(integers(&scalar(tensor)?)?[0])
}

pub fn scalar(tensor: &Tensor) -> Result<Tensor> {
    tensor.reshaped(&[]).or_invalid("an input should have exactly one element")
}

pub fn size(value: i64) -> Result<usize> {
    let size = u64::try_from(value).ok().or_invalid("a size is negative")?;
    size.try_into().map_err(|_| EvalError::TooLarge)
}

pub fn sizes(values: &[i64]) -> Result<Vec<usize>> {
    values.iter().map(|&value| size(value)).collect()
}

/// An `int64` tensor of sizes or indices.
pub fn int64s(shape: &[usize], values: &[usize]) -> Result<Tensor> {
    number::from_integers(ElemType::Int64, shape, values.iter().map(|&value| value as i128))
}

pub fn broadcast_shape(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = long.to_vec();
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *size == 1 {
            *size = other;
        } else if other != 1 && other != *size {
            return Err(invalid(format!("{a:?} and {b:?} do not broadcast")));
        }
    }
    Ok(shape)
}

pub fn reshaped(tensor: &Tensor, shape: &[usize]) -> Result<Tensor> {
    tensor.reshaped(shape).ok_or_else(|| invalid(format!("{:?} cannot be reshaped to {shape:?}", tensor.shape())))
}

pub fn permuted(tensor: &Tensor, order: &[usize]) -> Result<Tensor> {
    tensor.permuted(order).or_invalid("the permutation does not list each axis once")
}

/// The tensor with the axis `from` moved to `to`.
pub fn moved_axis(tensor: &Tensor, from: usize, to: usize) -> Result<Tensor> {
    let mut order: Vec<usize> = (0..tensor.rank()).filter(|&axis| axis != from).collect();
    order.insert(to, from);
    permuted(tensor, &order)
}

/// The elements at the given row-major positions.
pub fn take(tensor: &Tensor, shape: &[usize], mut positions: impl Iterator<Item = usize>) -> Result<Tensor> {
    tensor.take(shape, &mut positions).or_invalid("the inputs' shapes do not fit each other")
}

/// The elements of `a` and then of `b` in one vector, from which [`take`] can pick those of either.
pub fn pool(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    same_type(a, b)?;
    Tensor::concat(&[&reshaped(a, &[a.len()])?, &reshaped(b, &[b.len()])?], 0).ok_or(EvalError::TooLarge)
}

/// For each axis, the distance between neighbours in row-major order.
pub fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}
