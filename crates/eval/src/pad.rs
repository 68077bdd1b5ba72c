//! Padding and cropping.

use shapecheck_onnx::Tensor;

use crate::number::from_floats;
use crate::{Call, EvalError, OrInvalid, Result, index, invalid};

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Constant,
    Edge,
    Reflect,
    Wrap,
}

/// What becomes of one axis. Negative pads crop it first, and what is kept is then padded.
#[derive(Clone, Copy)]
struct Extent {
    cropped: i128,
    kept: i128,
    before: i128,
    size: usize,
}

impl Extent {
    fn new(size: usize, before: i64, after: i64) -> Result<Self> {
        let (size, before, after) = (size as i128, i128::from(before), i128::from(after));
        let kept = size + before.min(0) + after.min(0);
        if size + before + after < 0 {
            return Err(invalid("the pads leave a negative size"));
        }
        let size = (size + before + after).try_into().map_err(|_| EvalError::TooLarge)?;
        Ok(Self { cropped: -before.min(0), kept, before: before.max(0), size })
    }

    fn suffices(self, mode: Mode) -> bool {
        let after = self.size as i128 - self.before - self.kept;
        match mode {
            Mode::Constant => true,
            Mode::Edge | Mode::Wrap => self.kept > 0,
            Mode::Reflect => self.kept > self.before.max(after).max(0),
        }
    }

    /// The input's index that an index of the output reads, if any.
    fn source(self, index: usize, mode: Mode) -> Option<usize> {
        let (index, last) = (index as i128 - self.before, self.kept - 1);
        let inside = match mode {
            _ if (0..=last).contains(&index) => index,
            Mode::Constant => return None,
            Mode::Edge => index.clamp(0, last),
            Mode::Reflect => last - (index.abs() - last).abs(),
            Mode::Wrap => index.rem_euclid(self.kept),
        };
        Some((self.cropped + inside) as usize)
    }
}

pub fn pad(call: &Call) -> Result<Tensor> {
    let x = call.input(0)?;
    let mode = match call.string("mode")?.unwrap_or(b"constant") {
        b"constant" => Mode::Constant,
        b"edge" => Mode::Edge,
        b"reflect" => Mode::Reflect,
        b"wrap" => Mode::Wrap,
        _ => return Err(invalid("the mode should be constant, edge, reflect or wrap")),
    };
    let extents = extents(call, x.shape())?;
    let shape: Vec<usize> = extents.iter().map(|extent| extent.size).collect();
    let count = call.afford(&shape)?;
    if count > 0 && !extents.iter().all(|extent| extent.suffices(mode)) {
        return Err(invalid("an axis has too few elements to pad it in this mode"));
    }
    let filler = match (call.optional(2), call.float("value")?) {
        (Some(value), _) => index::scalar(value)?,
        (_, Some(value)) => from_floats(x.elem(), &[], [value.into()].into_iter())?,
        _ => Tensor::zero(x.elem()),
    };
    let (from, to) = (index::strides(x.shape()), index::strides(&shape));
    let source = |i: usize| -> Option<usize> {
        (0..x.rank())
            .try_fold(0, |at, axis| Some(at + extents[axis].source(i / to[axis] % shape[axis], mode)? * from[axis]))
    };
    index::take(&index::pool(x, &filler)?, &shape, (0..count).map(|i| source(i).unwrap_or(x.len())))
}

fn extents(call: &Call, shape: &[usize]) -> Result<Vec<Extent>> {
    let pads = call.required_list(if call.opset < 2 { "paddings" } else { "pads" }, 1)?;
    let axes = index::distinct_axes(call.list("axes", 3)?, shape.len(), shape.len())?;
    (pads.len() == 2 * axes.len()).then_some(()).or_invalid("pads should have two entries for each axis")?;
    let extent = |(axis, &size): (usize, &usize)| match axes.iter().position(|&each| each == axis) {
        Some(i) => Extent::new(size, pads[i], pads[axes.len() + i]),
        None => Extent::new(size, 0, 0),
    };
    shape.iter().enumerate().map(extent).collect()
}
