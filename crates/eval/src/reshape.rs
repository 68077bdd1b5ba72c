//! Operators that read or change only a shape.

use shapecheck_onnx::Tensor;
use shapecheck_onnx::tensor::element_count;

use crate::index::{self, reshaped};
use crate::{Call, OrInvalid, Result, invalid};

pub fn shape(call: &Call) -> Result<Tensor> {
    let shape = call.input(0)?.shape();
    let rank = shape.len() as i64;
    let clamp = |bound: i64| (if bound < 0 { bound + rank } else { bound }).clamp(0, rank) as usize;
    let (start, end) = (clamp(call.int("start")?.unwrap_or(0)), clamp(call.int("end")?.unwrap_or(rank)));
    let sizes = &shape[start.min(end)..end];
    index::int64s(&[sizes.len()], sizes)
}

pub fn size(call: &Call) -> Result<Tensor> {
    index::int64s(&[], &[call.input(0)?.len()])
}

/// An entry of 0 copies the input's size, unless `allowzero` is set, and one of -1 takes what is left.
pub fn reshape(call: &Call) -> Result<Tensor> {
    let (x, target) = (call.input(0)?, call.required_list("shape", 1)?);
    let (copies, free) = (!call.on_if_one("allowzero", false)?, target.iter().position(|&entry| entry == -1));
    let size = |(axis, &entry): (usize, &i64)| match entry {
        0 if copies => x.shape().get(axis).copied().or_invalid("a 0 copies an axis that the input lacks"),
        _ if Some(axis) == free => Ok(1),
        _ => index::size(entry),
    };
    let mut shape: Vec<usize> = target.iter().enumerate().map(size).collect::<Result<_>>()?;
    if let Some(free) = free {
        let left = element_count(&shape).and_then(|others| x.len().checked_div(others));
        shape[free] = left.or_invalid("the other sizes do not determine the -1")?;
    }
    reshaped(x, &shape)
}

pub fn flatten(call: &Call) -> Result<Tensor> {
    let x = call.input(0)?;
    let axis = call.int("axis")?.unwrap_or(1);
    let (outer, inner) =
        x.shape().split_at(if axis == x.rank() as i64 { x.rank() } else { index::axis(axis, x.rank())? });
    reshaped(x, &[outer.iter().product(), inner.iter().product()])
}

/// As in onnxruntime, empty `axes` remove every axis of size 1, like absent ones.
pub fn squeeze(call: &Call) -> Result<Tensor> {
    let (x, axes) = (call.input(0)?, call.list("axes", 1)?.unwrap_or_default());
    let mut shape = Vec::new();
    for (&size, listed) in x.shape().iter().zip(index::axis_mask(&axes, x.rank())?) {
        if listed && size != 1 {
            return Err(invalid(format!("an axis of size {size} cannot be squeezed")));
        }
        if size != 1 || !(listed || axes.is_empty()) {
            shape.push(size);
        }
    }
    reshaped(x, &shape)
}

pub fn unsqueeze(call: &Call) -> Result<Tensor> {
    let (x, axes) = (call.input(0)?, call.required_list("axes", 1)?);
    let mut sizes = x.shape().iter().copied();
    let is_new = index::axis_mask(&axes, x.rank() + axes.len())?;
    let shape: Option<Vec<usize>> = is_new.into_iter().map(|new| if new { Some(1) } else { sizes.next() }).collect();
    reshaped(x, &shape.or_invalid("an axis is listed twice")?)
}
