//! Linear quantisation, by tensor, by axis or by block.

use shapecheck_onnx::{ElemType, Tensor};

use crate::call::same_type;
use crate::number::{Number, doubles, from_floats, from_truncated};
use crate::{Call, EvalError, Result, cast, index, invalid};

/// `(x - zero_point) * scale`.
pub fn dequantize(call: &Call) -> Result<Tensor> {
    let x = call.operand()?;
    call.optional(2).map(|zero_point| same_type(x, zero_point)).transpose()?;
    let elem = call.elem("output_dtype")?.unwrap_or(call.input(1)?.elem());
    let values = doubles(x)?.into_iter().zip(spread(call, x, 1)?).zip(spread(call, x, 2)?);
    f32::write(elem, x.shape(), values.map(|((x, scale), zero)| (x - zero) as f32 * scale as f32).collect())
}

/// `x / scale + zero_point`, rounded and saturated.
pub fn quantize(call: &Call) -> Result<Tensor> {
    let x = call.operand()?;
    let elem = call.optional(2).map(Tensor::elem).or(call.elem("output_dtype")?).unwrap_or(ElemType::Uint8);
    let zeros = spread(call, x, 2)?;
    let quotients =
        doubles(x)?.into_iter().zip(spread(call, x, 1)?).map(|(x, scale)| f64::from(x as f32 / scale as f32));
    let quantized = |quotients: Vec<f64>| {
        let pairs = quotients.iter().zip(&zeros);
        let Some((least, greatest)) = elem.integer_range() else {
            // Adding a zero would lose the sign of -0.
            return cast::to_float(
                call,
                elem,
                x.shape(),
                pairs.map(|(&q, &zero)| if zero == 0.0 { q } else { q + zero }),
            );
        };
        let saturated = pairs.map(|(q, zero)| (q.round_ties_even() + zero).clamp(least as f64, greatest as f64));
        from_truncated(elem, x.shape(), saturated)
    };
    let result = quantized(quotients.clone().collect())?;
    // The standard divides in the scale's type, and onnxruntime in float.
    let precision = call.elem("precision")?.unwrap_or(call.input(1)?.elem());
    if precision != ElemType::Float && quantized(f64::read(&from_floats(precision, x.shape(), quotients)?)?)? != result
    {
        return Err(EvalError::Undefined("the result depends on the precision of the division"));
    }
    Ok(result)
}

/// The scale or zero point for each element of `x`, which is 0 if that input is left out.
fn spread(call: &Call, x: &Tensor, input: usize) -> Result<Vec<f64>> {
    let Some(parameter) = call.optional(input) else { return Ok(vec![0.0; x.len()]) };
    let (values, block) = (doubles(parameter)?, index::size(call.int("block_size")?.unwrap_or(0))?);
    if let ([value], ..=1) = (&values[..], parameter.rank()) {
        return Ok(vec![*value; x.len()]);
    }
    let axis = call.axis(1, x.rank())?;
    let (size, inner) = (x.shape()[axis], index::strides(x.shape())[axis]);
    if block == 0 && parameter.shape() == [size] {
        return Ok((0..x.len()).map(|i| values[i / inner % size]).collect());
    }
    let mut blocks = x.shape().to_vec();
    blocks[axis] = size.div_ceil(block.max(1));
    if block == 0 || parameter.shape() != blocks {
        return Err(invalid("the shape of the scale or zero point does not fit the input"));
    }
    let position = |i: usize| (i / inner / size * blocks[axis] + i / inner % size / block) * inner + i % inner;
    Ok((0..x.len()).map(|i| values[position(i)]).collect())
}
