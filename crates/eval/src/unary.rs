//! Functions of one element.

use shapecheck_onnx::Tensor;

use crate::number::{floats, from_bools, from_floats, from_integers, integers};
use crate::{Call, Result};

pub fn float(call: &Call, function: fn(f64) -> f64) -> Result<Tensor> {
    let x = call.operand()?;
    from_floats(x.elem(), x.shape(), floats(x)?.map(function))
}

pub fn integer(call: &Call, function: fn(i128) -> i128) -> Result<Tensor> {
    let x = call.operand()?;
    from_integers(x.elem(), x.shape(), integers(x)?.map(function))
}

pub fn numeric(call: &Call, on_integer: fn(i128) -> i128, on_float: fn(f64) -> f64) -> Result<Tensor> {
    if call.input(0)?.elem().is_float() { float(call, on_float) } else { integer(call, on_integer) }
}

pub fn predicate(call: &Call, holds: &dyn Fn(f64) -> bool) -> Result<Tensor> {
    let x = call.operand()?;
    from_bools(x.shape(), floats(x)?.map(holds))
}

pub fn is_inf(call: &Call) -> Result<Tensor> {
    let (negative, positive) =
        (call.on_unless_zero("detect_negative", true)?, call.on_unless_zero("detect_positive", true)?);
    predicate(call, &|x| x.is_infinite() && if x < 0.0 { negative } else { positive })
}
