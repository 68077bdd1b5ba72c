//! Quantising and dequantising, and packing small codes into words.

use super::reshape::count;
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["QuantizeLinear"], quantize),
    (ONNX, &["DequantizeLinear"], dequantize),
    (ONNX, &["DynamicQuantizeLinear"], dynamic_quantize),
    (ONNX, &["DequantizePacked"], dequantize_packed),
    (ONNX, &["Pack"], pack),
    (ONNX, &["Unpack"], unpack),
];

const SCALE: usize = 1;
const ZERO_POINT: usize = 2;

/// The result has the zero point's type, or `output_dtype`, or else is uint8.
pub(super) fn quantize(node: &Node) -> Outcome {
    let (stated, implied) = (node.elem_attribute("output_dtype")?, node.elem(ZERO_POINT));
    node.set_elem(0, implied.or(stated).or((!node.has_input(ZERO_POINT)).then_some(ElemType::Uint8)));
    node.set_shape_like(0, 0);
    match stated.zip(implied) {
        Some((stated, implied)) if stated != implied => {
            Err(node.bad_attribute("output_dtype", format_args!("{implied}, like its zero point"), stated))
        }
        _ => require_parameters(node),
    }
}

/// The result has the scale's type, unless `output_dtype` gives another.
pub(super) fn dequantize(node: &Node) -> Outcome {
    node.set_elem(0, node.elem_attribute("output_dtype")?.or(node.elem(SCALE)));
    node.set_shape_like(0, 0);
    require_parameters(node)
}

/// There is one scale and one zero point for the tensor, for each entry of `axis`, or for each block along it.
fn require_parameters(node: &Node) -> Outcome {
    let (mut shape, axis) = (node.shape(0)?, node.try_int("axis").unwrap_or(1));
    if node.flag("block_size") {
        let axis = node.axis(axis, shape.rank())?;
        shape[axis] = shape[axis].ceil_div(node.positive("block_size")?);
        return [SCALE, ZERO_POINT].into_iter().try_for_each(|input| node.require_shape(input, &shape));
    }
    let scale = node.shape(SCALE)?;
    if let Some(points) = node.try_shape(ZERO_POINT).filter(|_| scale.rank() <= 1) {
        if points.rank() > 1 {
            return Err(node.wrong_rank(ZERO_POINT, "0 or 1", points.rank()));
        }
        node.require_equal(count(&scale), count(&points), "numbers of scales and zero points")?;
    }
    match scale[..] {
        [scales] if !scales.is(1) => match node.axis(axis, shape.rank()) {
            Ok(axis) => node.require_broadcasts_to(SCALE, &[shape[axis]]),
            Err(stop) => node.require(scales.equals(1), "one scale, since its axis is out of range").or(Err(stop)),
        },
        [] | [_] => Ok(()),
        ref sizes => Err(node.wrong_rank(SCALE, "0 or 1", sizes.len())),
    }
}

/// Each of these scales and zero points serves a whole tensor. Some operators allow more, but not their kernels.
pub(super) fn require_per_tensor(node: &Node, inputs: &[usize]) -> Outcome {
    for (input, shape) in inputs.iter().filter_map(|&input| Some((input, node.try_shape(input)?))) {
        let what = format_args!("its input {} to be a scalar or a vector of one element", node.input_name(input));
        node.require_in_kernel(count(&shape).equals(1) & (shape.rank() <= 1).into(), what)?;
    }
    Ok(())
}

/// Each of these scales and zero points serves all the matrices in the input `weights`, or one of their columns.
pub(super) fn require_per_column(node: &Node, weights: usize, inputs: &[usize]) -> Outcome {
    let Some(mut columns) = node.try_shape(weights) else { return Ok(()) };
    let rank = columns.rank();
    if rank >= 2 {
        columns[rank - 2] = 1.into();
    }
    for &input in inputs {
        match node.rank(input) {
            None | Some(0) => {}
            Some(1) if rank == 2 => node.require_broadcasts_to(input, &columns)?,
            Some(2..) if rank >= 2 => node.require_shape(input, &columns)?,
            Some(_) => require_per_tensor(node, &[input])?,
        }
    }
    Ok(())
}

fn dynamic_quantize(node: &Node) -> Outcome {
    node.set_shape_like(0, 0);
    node.set_shape(1, shape![])?;
    node.set_shape(2, shape![])
}

/// The elements and the bytes in one block of a format.
fn block_of(format: &str) -> Option<(i64, i64)> {
    Some(match format.strip_prefix("gguf:")? {
        "mxfp4" => (32, 17),
        "q4_0" | "iq4_nl" => (32, 18),
        "q4_1" => (32, 20),
        "q5_0" => (32, 22),
        "q5_1" => (32, 24),
        "q8_0" => (32, 34),
        "q8_1" => (32, 36),
        "q2_0" => (64, 18),
        "nvfp4" => (64, 36),
        "q1_0" => (128, 18),
        "iq1_s" => (256, 50),
        "tq1_0" => (256, 54),
        "iq1_m" => (256, 56),
        "iq2_xxs" | "tq2_0" => (256, 66),
        "iq2_xs" => (256, 74),
        "iq2_s" => (256, 82),
        "q2_k" => (256, 84),
        "iq3_xxs" => (256, 98),
        "q3_k" | "iq3_s" => (256, 110),
        "iq4_xs" => (256, 136),
        "q4_k" => (256, 144),
        "q5_k" => (256, 176),
        "q6_k" => (256, 210),
        "q8_k" => (256, 292),
        _ => return None,
    })
}

/// Decodes whole blocks into the stated shape.
fn dequantize_packed(node: &Node) -> Outcome {
    node.set_elem_by_attribute(0, "output_dtype")?;
    let mut shape: Shape = node.ints("shape").unwrap_or_default().iter().map(|&size| size.into()).collect();
    node.set_shape(0, &shape)?;
    let format = node.string("format").unwrap_or_default();
    let (elements, bytes) = block_of(format).ok_or_else(|| node.bad_attribute("format", "a known format", format))?;
    let row = shape.pop().ok_or_else(|| node.bad_attribute("shape", "of length 1 or more", "empty"))?;
    node.require(row.divisible_by(elements), format_args!("rows that blocks of {elements} divide"))?;
    shape.push(row.floor_div(elements) * bytes);
    node.require_shape(0, [shape.iter().copied().product::<Dim>()])
}

/// The words that hold so many codes. Each group of codes takes the fewest bits that can tell all its values apart.
fn words<'a>(node: &Node<'a>, codes: Dim<'a>, word: Option<ElemType>) -> Outcome<Dim<'a>> {
    let (group, bits) = match (node.try_int("bits"), node.try_int("radix"), node.try_int("group_size")) {
        (Some(bits @ 1..=8), None, None) => (1, bits),
        (None, Some(radix @ 2..=256), Some(group @ 1..=62)) if let Some(values) = radix.checked_pow(group as u32) => {
            (group, i64::from((values - 1).ilog2()) + 1)
        }
        _ => {
            let message =
                "needs either bits from 1 to 8, or a radix from 2 to 256 and a group_size whose values fit 63 bits";
            return Err(node.fail(Code::BadAttribute, message));
        }
    };
    let word_bits = |word| if word == ElemType::Uint8 { 8 } else { 32 };
    Ok(word.map_or(Dim::UNKNOWN, |word| (codes.ceil_div(group) * bits).ceil_div(word_bits(word))))
}

fn pack(node: &Node) -> Outcome {
    let word = node.set_elem_by_attribute(0, "output_type")?;
    words(node, 0.into(), Some(word))?;
    let mut shape = node.shape(0)?;
    let axis = node.axis_attribute("axis", shape.rank())?;
    shape[axis] = words(node, shape[axis], Some(word))?;
    node.set_shape(0, shape)
}

fn unpack(node: &Node) -> Outcome {
    node.shape_of_rank(1, 0)?;
    let count = node.scalar(1)?;
    let (needed, mut shape) = (words(node, count, node.elem(0))?, node.shape(0)?);
    let axis = node.axis_attribute("axis", shape.rank())?;
    let given = std::mem::replace(&mut shape[axis], count);
    node.set_shape(0, shape)?;
    node.require_equal(given, needed, "numbers of words in its input and for its count").map(drop)
}
