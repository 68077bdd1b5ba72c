//! Conversions between element types.

use std::str::FromStr;

use shapecheck_onnx::tensor::Overflow;
use shapecheck_onnx::{ElemType, Tensor};

use crate::EvalError::Undefined;
use crate::number::{floats, from_bools, from_floats, from_integers, from_truncated, integers, unsupported};
use crate::{Call, OrInvalid, Result, invalid};

pub fn cast(call: &Call) -> Result<Tensor> {
    let to = match call.string("to") {
        Ok(Some(name)) => ElemType::from_name(&String::from_utf8_lossy(name).to_lowercase()),
        _ => call.elem("to")?,
    };
    convert(call, call.operand()?, to.or_invalid("the attribute to should name an element type")?)
}

pub fn cast_like(call: &Call) -> Result<Tensor> {
    convert(call, call.operand()?, call.input(1)?.elem())
}

fn convert(call: &Call, x: &Tensor, to: ElemType) -> Result<Tensor> {
    match x.elem() {
        from if from == to => Ok(x.clone()),
        from if from.is_float() => from_float(call, x, to),
        ElemType::String => from_string(call, x, to),
        _ => from_integer(call, x, to),
    }
}

fn from_integer(call: &Call, x: &Tensor, to: ElemType) -> Result<Tensor> {
    let values = integers(x)?;
    match to {
        ElemType::String if x.elem().is_integer() => {
            let strings = values.map(|value| value.to_string().into_bytes()).collect();
            Tensor::from_strings(x.shape(), strings).ok_or_else(|| unsupported(to))
        }
        ElemType::String => Err(Undefined("a bool has no standard spelling")),
        // Through a double, a large value would be rounded twice.
        ElemType::Float => from_floats(to, x.shape(), values.map(|value| f64::from(value as f32))),
        _ if to.is_float() => to_float(call, to, x.shape(), values.map(|value| value as f64)),
        _ => from_integers(to, x.shape(), values),
    }
}

fn from_float(call: &Call, x: &Tensor, to: ElemType) -> Result<Tensor> {
    let values = floats(x)?;
    match to {
        ElemType::String => Err(Undefined("a float has no standard spelling")),
        ElemType::Bool => from_bools(x.shape(), values.map(|value| value != 0.0)),
        _ if to.is_float() => to_float(call, to, x.shape(), values),
        _ if to.bits() < Some(8) && values.clone().any(|value| value.fract() != 0.0) => {
            Err(Undefined("runtimes differ on whether a cast to a 2- or 4-bit integer rounds or truncates"))
        }
        _ => from_truncated(to, x.shape(), values),
    }
}

fn from_string(call: &Call, x: &Tensor, to: ElemType) -> Result<Tensor> {
    fn parsed<T: FromStr>(x: &Tensor, accept: impl Fn(&T) -> bool) -> Result<Vec<T>> {
        let parse = |text| str::from_utf8(text).ok()?.parse().ok().filter(&accept);
        let values: Option<_> = x.strings().into_iter().flatten().map(parse).collect();
        values.ok_or(Undefined("a string is not a number of the target type"))
    }
    if to.is_float() {
        return to_float(call, to, x.shape(), parsed(x, |_| true)?.into_iter());
    }
    let (least, greatest) = to.integer_range().ok_or_else(|| unsupported(to))?;
    from_integers(to, x.shape(), parsed(x, |value| (least..=greatest).contains(value))?.into_iter())
}

/// Rounds to a float type, as the attributes `saturate` and `round_mode` say.
pub fn to_float(
    call: &Call,
    to: ElemType,
    shape: &[usize],
    values: impl Iterator<Item = f64> + Clone,
) -> Result<Tensor> {
    let saturate = match call.operator {
        "QuantizeLinear" => call.on_unless_zero("saturate", true)?,
        _ => call.on_if_one("saturate", true)?,
    };
    let overflow = if saturate { Overflow::Saturate } else { Overflow::NonFinite };
    let one_zero = matches!(to, ElemType::Float8E4M3Fnuz | ElemType::Float8E5M2Fnuz);
    if one_zero && saturate && call.opset < 24 && values.clone().any(f64::is_infinite) {
        return Err(Undefined("before opset 24, runtimes differ on whether an infinity saturates"));
    }
    let tensor = if to == ElemType::Float8E8M0 {
        let round = power_of_two_rounding(call)?;
        let outside = |value: f64| value >= 0.0 && !(2f64.powi(-127)..=2f64.powi(127)).contains(&value);
        let powers = values.map(|value| if outside(value) && !saturate { f64::NAN } else { round(value) });
        Tensor::from_rounded(to, shape, powers, overflow)
    } else {
        Tensor::from_rounded(to, shape, values, overflow)
    };
    tensor.ok_or(Undefined("the target type has no NaN or no sign"))
}

fn power_of_two_rounding(call: &Call) -> Result<impl Fn(f64) -> f64> {
    const MANTISSA: u64 = (1 << 52) - 1;
    let carry = match call.string("round_mode")?.unwrap_or(b"up") {
        b"up" => MANTISSA,
        b"nearest" => 1 << 51,
        b"down" => 0,
        _ => return Err(invalid("the round_mode should be up, down or nearest")),
    };
    Ok(move |value: f64| if value.is_finite() { f64::from_bits((value.to_bits() + carry) & !MANTISSA) } else { value })
}
