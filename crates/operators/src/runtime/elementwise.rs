//! Fused and quantised operators that work element by element.

use super::{MICROSOFT, rows_and_width, set_shapes_like, share, with_width};
use crate::elementwise::{broadcasting, identity, same_shape, softmax, triangle};
use crate::prelude::*;
use crate::{Entry, ONNX, quantization, reshape};

pub(crate) const RULES: &[Entry] = &[
    (ONNX, &["MemcpyFromHost", "MemcpyToHost"], identity),
    (ONNX, &["Affine", "ParametricSoftplus", "Scale", "ScaledTanh", "DisentangledAttention_TRT"], same_shape),
    (MICROSOFT, &["Gelu", "QuickGelu", "ScaledSiLU", "SampleOp"], same_shape),
    (MICROSOFT, &["BitmaskDropout", "BitmaskBiasDropout"], bitmask_dropout),
    (MICROSOFT, &["QOrderedGelu", "QuantizeWithOrder"], same_shape),
    (MICROSOFT, &["QLinearLeakyRelu", "QLinearSigmoid"], |node| broadcast_of(node, &[0])),
    (MICROSOFT, &["BiasSoftmax", "QLinearSoftmax"], softmax),
    (MICROSOFT, &["BiasDropout"], |node| set_shapes_like(node, &[(0, 0), (1, 0)])),
    (MICROSOFT, &["BiasGelu", "FastGelu"], biased),
    (MICROSOFT, &["BiasAdd"], |node| biased(node).and_then(|()| node.require_shape(2, node.shape(0)?))),
    (MICROSOFT, &["BiasSplitGelu"], |node| biased(node).and_then(|()| halved(node))),
    (MICROSOFT, &["SwiGLU"], swiglu),
    (MICROSOFT, &["GatedAdd"], gated_add),
    (MICROSOFT, &["ComplexMul", "ComplexMulConj"], complex_product),
    (MICROSOFT, &["MulInteger"], |node| broadcast_of(node, &[0, 2])),
    (MICROSOFT, &["QLinearAdd", "QLinearMul"], |node| broadcast_of(node, &[0, 3])),
    (MICROSOFT, &["QLinearWhere"], |node| broadcast_of(node, &[0, 1, 4])),
    (MICROSOFT, &["QuantizeLinear"], quantization::quantize),
    (MICROSOFT, &["DequantizeLinear"], quantization::dequantize),
    (MICROSOFT, &["DequantizeWithOrder"], |node| converted(node, node.elem_attribute("to")?)),
    (MICROSOFT, &["QuantizeBFP"], quantize_blocks),
    (MICROSOFT, &["DequantizeBFP"], dequantize_blocks),
    (MICROSOFT, &["MurmurHash3"], hash),
    (MICROSOFT, &["Trilu"], triangle),
];

/// An optional bias is added along the last axis.
fn biased(node: &Node) -> Outcome {
    same_shape(node)?;
    node.require_shape(1, [rows_and_width(node, 0)?.1])
}

/// The mask has one bit for each element, in words of 32.
fn bitmask_dropout(node: &Node) -> Outcome {
    same_shape(node)?;
    node.set_rank(1, 1)?;
    node.set_shape(1, [reshape::count(&node.shape(0)?).ceil_div(32)])
}

fn complex_product(node: &Node) -> Outcome {
    broadcasting(node)?;
    (0..2).try_for_each(|input| {
        node.require(rows_and_width(node, input)?.1.equals(2), "a real and an imaginary part on its last axis")
    })
}

/// One half of the last axis gates the other.
fn halved(node: &Node) -> Outcome {
    let (rows, width) = rows_and_width(node, 0)?;
    node.set_shape(0, with_width(&rows, width.floor_div(2)))?;
    share(node, width, 2, "halves").map(drop)
}

fn swiglu(node: &Node) -> Outcome {
    if !node.has_input(1) {
        return halved(node);
    }
    same_shape(node)?;
    node.require_shape(1, node.shape(0)?)
}

/// Each row has one gate, or a vector that is projected to one.
fn gated_add(node: &Node) -> Outcome {
    same_shape(node)?;
    node.require_shape(1, node.shape(0)?)?;
    let gates = if node.has_input(3) { node.dims::<2>(3)?[0] } else { 1.into() };
    node.require_shape(2, with_width(&rows_and_width(node, 0)?.0, gates))
}

/// These inputs broadcast together. The others are their scales and zero points, one for a whole tensor.
fn broadcast_of(node: &Node, operands: &[usize]) -> Outcome {
    let shape = operands.iter().try_fold(Shape::new(), |shape, &input| node.broadcast(&shape, &node.shape(input)?))?;
    node.set_shape(0, shape)?;
    let mut parameters = (0..node.input_count()).filter(|input| !operands.contains(input));
    parameters.try_for_each(|input| node.require_one_element(input))
}

fn converted(node: &Node, elem: impl Into<Option<ElemType>>) -> Outcome {
    node.set_elem(0, elem);
    same_shape(node)
}

/// The result is a blob, with the input's shape and strides beside it.
fn quantize_blocks(node: &Node) -> Outcome {
    (0..3).try_for_each(|output| node.set_rank(output, 1))?;
    let input = node.shape(0)?;
    (1..3).try_for_each(|output| node.set_shape(output, shape![input.rank() as i64]))?;
    node.set_elements(1, input)
}

fn dequantize_blocks(node: &Node) -> Outcome {
    node.set_elem(0, node.elem_attribute("dtype")?);
    node.set_shape(0, node.sizes(1)?)
}

fn hash(node: &Node) -> Outcome {
    converted(node, if node.on_if_one("positive") { ElemType::Uint32 } else { ElemType::Int32 })
}
