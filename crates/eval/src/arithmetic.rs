//! Arithmetic on broadcast operands.

use shapecheck_onnx::{ElemType, Tensor};

use crate::call::same_type;
use crate::number::{
    EXACT_IN_DOUBLE, Number, doubles, floats, from_floats, from_integers, from_truncated, integers, with_number,
};
use crate::{Call, EvalError, Result, index};

/// An operation that has a result for all operands.
#[derive(Clone, Copy)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Max,
    Min,
}

impl Operation {
    pub fn apply<N: Number>(self, a: N, b: N) -> N {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Max if b > a || b.is_nan() => b,
            Self::Min if b < a || b.is_nan() => b,
            Self::Max | Self::Min => a,
        }
    }
}

/// Combines all inputs, from left to right.
pub fn fold(call: &Call, operation: Operation) -> Result<Tensor> {
    let mut result = call.operand()?.clone();
    for input in 1..call.inputs.len() {
        call.afford_work(result.len(), input)?;
        result = combine(call, operation, &result, call.input(input)?)?;
    }
    Ok(result)
}

fn combine(call: &Call, operation: Operation, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let elem = same_type(a, b)?;
    let [a, b] = call.aligned(a, b)?;
    with_number!(elem, N => {
        let mut values = N::read(&a)?;
        values.iter_mut().zip(N::read(&b)?).for_each(|(a, b)| *a = operation.apply(*a, b));
        N::write(elem, a.shape(), values)
    })
}

pub fn mean(call: &Call) -> Result<Tensor> {
    let sum = fold(call, Operation::Add)?;
    from_floats(sum.elem(), sum.shape(), floats(&sum)?.map(|value| value / call.inputs.len() as f64))
}

/// The upper bound wins where the bounds cross. A bound that is left out is the type's last finite value.
pub fn clip(call: &Call) -> Result<Tensor> {
    let mut x = call.operand()?.clone();
    let largest = match x.elem() {
        ElemType::Float16 => 65504.0,
        ElemType::Bfloat16 => f32::from_bits(0x7f7f_0000).into(),
        ElemType::Double if call.opset >= 11 => f64::MAX,
        _ => f32::MAX.into(),
    };
    for (name, input, default, operation) in [("min", 1, -largest, Operation::Max), ("max", 2, largest, Operation::Min)]
    {
        let bound = match call.optional(input) {
            Some(bound) => index::scalar(bound)?,
            None if x.elem().is_integer() => continue,
            None => from_floats(x.elem(), &[], [call.float(name)?.map_or(default, f64::from)].into_iter())?,
        };
        if doubles(&bound)?[0].is_nan() {
            return Err(EvalError::Undefined("a bound is NaN"));
        }
        x = combine(call, operation, &x, &bound)?;
    }
    Ok(x)
}

/// Integer quotients are rounded towards zero.
pub fn divide(call: &Call) -> Result<Tensor> {
    division(call, |a, b| a / b, |a, b| a / b)
}

/// The remainder has the sign of the divisor or, with `fmod`, of the dividend.
pub fn modulo(call: &Call) -> Result<Tensor> {
    if call.strict_flag("fmod")? {
        return division(call, |a, b| a % b, |a, b| a % b);
    }
    let on_floats = |a: f64, b: f64| match a % b {
        0.0 => 0f64.copysign(b),
        rest if (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    };
    division(call, |a, b| (a % b + b) % b, on_floats)
}

fn division(call: &Call, on_integers: fn(i128, i128) -> i128, on_floats: fn(f64, f64) -> f64) -> Result<Tensor> {
    let [a, b] = call.operands()?;
    if a.elem().is_float() {
        return from_floats(a.elem(), a.shape(), floats(&a)?.zip(floats(&b)?).map(|(a, b)| on_floats(a, b)));
    }
    if integers(&b)?.any(|divisor| divisor == 0) {
        return Err(EvalError::Undefined("an integer is divided by zero"));
    }
    from_integers(a.elem(), a.shape(), integers(&a)?.zip(integers(&b)?).map(|(a, b)| on_integers(a, b)))
}

/// The result has the type of the base. onnxruntime raises integers in double precision, so they must be exact in it.
pub fn power(call: &Call) -> Result<Tensor> {
    let [base, exponent] = call.aligned(call.input(0)?, call.input(1)?)?;
    let (bases, exponents) = (doubles(&base)?, doubles(&exponent)?);
    let powers: Vec<f64> = bases.iter().zip(&exponents).map(|(&base, &exponent)| libm::pow(base, exponent)).collect();
    if base.elem().is_float() {
        return f64::write(base.elem(), base.shape(), powers);
    }
    if powers.iter().chain(&exponents).any(|value| value.abs() >= EXACT_IN_DOUBLE) {
        return Err(EvalError::Undefined("an integer power is too large to be exact"));
    }
    from_truncated(base.elem(), base.shape(), powers.into_iter())
}
