//! Operators that cut, join, repeat or reorder a tensor.

use ndarray::Slice;
use shapecheck_onnx::Tensor;

use crate::index::{self, broadcast_shape};
use crate::{Call, EvalError, OrInvalid, Result, invalid};

pub fn transpose(call: &Call) -> Result<Tensor> {
    let x = call.operand()?;
    let order = call.ints("perm")?.map_or_else(|| Ok((0..x.rank()).rev().collect()), index::sizes)?;
    index::permuted(x, &order)
}

pub fn expand(call: &Call) -> Result<Tensor> {
    let (x, shape) = (call.input(0)?, index::sizes(&call.required_list("shape", 1)?)?);
    call.expanded(x, &broadcast_shape(x.shape(), &shape)?)
}

pub fn concat(call: &Call) -> Result<Tensor> {
    let parts: Vec<&Tensor> = (0..call.inputs.len()).map(|input| call.input(input)).collect::<Result<_>>()?;
    let axis = call.int("axis")?.or((call.opset < 4).then_some(1)).or_invalid("axis is missing")?;
    let axis = index::axis(axis, call.input(0)?.rank())?;
    call.afford(&[parts.iter().fold(0, |total, part| part.len().saturating_add(total))])?;
    Tensor::concat(&parts, axis).or_invalid("the inputs should agree on their type and on every other axis")
}

pub fn tile(call: &Call) -> Result<Tensor> {
    let x = call.input(0)?;
    let repeats = if call.opset < 6 {
        let (count, axis) = (whole_number(call.input(1)?)?, index::axis(whole_number(call.input(2)?)?, x.rank())?);
        (0..x.rank()).map(|each| if each == axis { count } else { 1 }).collect()
    } else {
        call.required_list("repeats", 1)?
    };
    if repeats.len() != x.rank() {
        return Err(invalid("repeats should have an entry for each axis"));
    }
    let pairs: Vec<[usize; 2]> =
        index::sizes(&repeats)?.into_iter().zip(x.shape()).map(|(n, &size)| [n, size]).collect();
    let shape: Vec<usize> = pairs.iter().map(|[count, size]| count.saturating_mul(*size)).collect();
    call.afford(&shape)?;
    // Each axis gets one of size 1 in front of it, along which the tensor is broadcast.
    let spaced: Vec<usize> = x.shape().iter().flat_map(|&size| [1, size]).collect();
    let tiled = index::reshaped(x, &spaced)?.broadcast(pairs.as_flattened()).ok_or(EvalError::TooLarge)?;
    index::reshaped(&tiled, &shape)
}

/// The first version of Tile takes its count and axis in the type of the data.
fn whole_number(tensor: &Tensor) -> Result<i64> {
    let value = crate::number::doubles(&index::scalar(tensor)?)?[0];
    (value.fract() == 0.0).then_some(value as i64).or_invalid("a count or an axis is not a whole number")
}

pub fn slice(call: &Call) -> Result<Tensor> {
    let (x, starts, ends) = (call.input(0)?, call.required_list("starts", 1)?, call.required_list("ends", 2)?);
    let axes = index::distinct_axes(call.list("axes", 3)?, starts.len(), x.rank())?;
    let steps = call.list("steps", 4)?.unwrap_or_else(|| vec![1; starts.len()]);
    if [ends.len(), axes.len(), steps.len()] != [starts.len(); 3] || steps.contains(&0) {
        return Err(invalid("starts, ends, axes and steps should have one length, and no step should be 0"));
    }
    let mut slices = vec![Slice::from(..); x.rank()];
    for (i, axis) in axes.into_iter().enumerate() {
        slices[axis] = clamped(starts[i], ends[i], steps[i], x.shape()[axis] as i64);
    }
    sliced(call, x, &slices)
}

fn clamped(start: i64, end: i64, step: i64, size: i64) -> Slice {
    let from_front = |bound: i64| if bound < 0 { bound + size } else { bound };
    let (low, high) = if step > 0 || size == 0 {
        (from_front(start).clamp(0, size), from_front(end).clamp(0, size))
    } else {
        // To onnxruntime, these ends mean as far as the axis goes, in either direction.
        let end = if end == i64::MAX || end == i64::from(i32::MAX) { -1 } else { from_front(end) };
        (end.clamp(-1, size - 1) + 1, from_front(start).clamp(0, size - 1) + 1)
    };
    Slice::new(low.min(high) as isize, Some(high as isize), step.clamp(-size.max(1), size.max(1)) as isize)
}

fn sliced(call: &Call, x: &Tensor, slices: &[Slice]) -> Result<Tensor> {
    let length = |(slice, &size): (&Slice, &usize)| {
        slice.end.map_or(size, |end| end.abs_diff(slice.start)).div_ceil(slice.step.unsigned_abs())
    };
    call.afford(&slices.iter().zip(x.shape()).map(length).collect::<Vec<_>>())?;
    x.sliced(slices).or_invalid("a slice is out of range")
}

/// Without sizes, the parts are equal. From opset 18, the last one may then be smaller.
pub fn split(call: &Call) -> Result<Vec<Tensor>> {
    let x = call.input(0)?;
    let axis = call.axis(0, x.rank())?;
    let (size, parts) = (x.shape()[axis], call.outputs);
    if parts == 0 || call.int("num_outputs")?.is_some_and(|stated| stated != parts as i64) {
        return Err(invalid("num_outputs should be the number of outputs, and at least 1"));
    }
    let sizes = match call.list("split", 1)?.filter(|sizes| !sizes.is_empty()) {
        Some(sizes) => index::sizes(&sizes)?,
        None if call.opset < 18 => vec![size / parts; parts],
        None => {
            let mut sizes = vec![size.div_ceil(parts); parts - 1];
            sizes.push(size.saturating_sub(sizes.iter().sum()));
            sizes
        }
    };
    if sizes.iter().try_fold(0, |total, part| part.checked_add(total)) != Some(size) {
        return Err(invalid(format!("the parts do not add up to {size}")));
    }
    let (mut slices, mut end) = (vec![Slice::from(..); x.rank()], 0);
    let part = |size: usize| {
        end += size;
        slices[axis] = Slice::from(end - size..end);
        sliced(call, x, &slices)
    };
    sizes.into_iter().map(part).collect()
}
