//! Softmax and LayerNormalization, which a decoder applies to its learned queries before it reads any input.

use shapecheck_onnx::{ElemType, Tensor};

use crate::EvalError::Undefined;
use crate::number::{doubles, from_floats};
use crate::{Call, Result, index};

/// From this opset on, Softmax works along one axis, and not along all from that one on.
const SOFTMAX_HAS_ONE_AXIS: i64 = 13;

pub fn softmax(call: &Call) -> Result<Tensor> {
    let x = call.operand()?;
    let normalize = |row: &mut [f64]| {
        let greatest = row.iter().copied().fold(f64::MIN, f64::max);
        row.iter_mut().for_each(|value| *value = libm::exp(*value - greatest));
        // A sum in single precision loses the small terms, so a clear winner gets exactly 1, as it does in a runtime.
        let is_double = x.elem() == ElemType::Double;
        let sum = if is_double { row.iter().sum() } else { f64::from(row.iter().sum::<f64>() as f32) };
        row.iter_mut().for_each(|value| *value /= sum);
    };
    if call.opset < SOFTMAX_HAS_ONE_AXIS {
        let values = by_rows(x, call.axis(1, x.rank())?, normalize)?;
        return from_floats(x.elem(), x.shape(), values.into_iter());
    }
    let (axis, last) = (call.axis(-1, x.rank())?, x.rank() - 1);
    let rows = index::moved_axis(x, axis, last)?;
    let values = by_rows(&rows, last, normalize)?;
    index::moved_axis(&from_floats(x.elem(), rows.shape(), values.into_iter())?, last, axis)
}

pub fn layer(call: &Call) -> Result<Tensor> {
    let (x, epsilon) = (call.operand()?, f64::from(call.float("epsilon")?.unwrap_or(1e-5)));
    let mut values = by_rows(x, call.axis(-1, x.rank())?, |row| {
        let mean = row.iter().sum::<f64>() / row.len() as f64;
        let variance = row.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / row.len() as f64;
        row.iter_mut().for_each(|value| *value = (*value - mean) / (variance + epsilon).sqrt());
    })?;
    let spread = |operand| doubles(&call.expanded(operand, x.shape())?);
    values.iter_mut().zip(spread(call.input(1)?)?).for_each(|(value, scale)| *value *= scale);
    values
        .iter_mut()
        .zip(call.optional(2).map(spread).transpose()?.unwrap_or_default())
        .for_each(|(value, bias)| *value += bias);
    from_floats(x.elem(), x.shape(), values.into_iter())
}

/// The elements after a change to each block of the axes from `axis` on.
fn by_rows(x: &Tensor, axis: usize, change: impl Fn(&mut [f64])) -> Result<Vec<f64>> {
    let mut values = doubles(x)?;
    // Runtimes compute in single precision, where squares of these overflow, and each treats what is not finite its own way.
    if values.iter().any(|value| value.is_nan() || value.abs() > f64::from(f32::MAX).sqrt() / x.len() as f64) {
        return Err(Undefined("runtimes differ on normalising numbers this large"));
    }
    values.chunks_mut(x.shape()[axis..].iter().product::<usize>().max(1)).for_each(change);
    Ok(values)
}
