"""Quantised operators."""

import numpy as np

from ..arithmetic import indices, size
from ..builder import Builder
from ..draft import Value
from .linear import right_factor
from .registry import recipe
from .windows import filters, window

UNIT = (1.0, np.uint8(0))
"""A scale and a zero point."""


@recipe("QuantizeLinear DequantizeLinear", ms="QuantizeLinear DequantizeLinear", weight=2)
def quantize(g: Builder, op: str) -> Value:
    integer = g.one(np.uint8, np.int8)
    x = g.pick(1, dtype=integer if "Dequantize" in op else np.float32)
    axis = g.axis(x.rank)
    shape, named = g.one([], [x.shape[axis]] if g.opset >= 13 else []), {}
    if "." not in op and g.opset >= 21 and g.chance(0.4):
        shape, named = x.shape, {"block_size": 2}
        shape[axis] = (shape[axis] + 1) // 2
    zero = g.maybe(g.tensor(shape, integer, 0, 1))
    return g.op(op, x, g.tensor(shape, low=1), zero, axis=axis if shape else None, **named)


@recipe("DynamicQuantizeLinear", weight=0.3)
def dynamic_quantize(g: Builder, op: str) -> list[Value]:
    return g.ops(op, 3, g.pick())


@recipe("MatMulInteger QLinearMatMul", ms="MatMulInteger16 MatMulIntegerToFloat DynamicQuantizeMatMul", weight=1.5)
def integer_matmul(g: Builder, op: str) -> Value:
    integer = np.int16 if op.endswith("16") else np.uint8
    a = g.pick(1, dtype=np.float32 if "Dynamic" in op else integer)
    b = right_factor(g, a, integer)
    if op == "QLinearMatMul":
        return g.op(op, a, *UNIT, b, *UNIT, *UNIT)
    return g.op(op, a, b, *[1.0] * (2 if op.endswith("Float") else "Dynamic" in op))


@recipe(ms="QGemm", weight=0.3)
def integer_gemm(g: Builder, op: str) -> Value:
    a, flip = g.pick(2, 2, np.uint8), g.one(0, 1)
    b = g.tensor([a.shape[1], size(g, 1, 8)][:: -1 if flip else 1], np.uint8)
    return g.op(op, a, *UNIT, b, *UNIT, None, *g.one(UNIT, ()), transB=flip)


@recipe(ms="MatMulNBits MatMulBnb4", weight=0.6)
def packed_matmul(g: Builder, op: str) -> Value:
    inner, columns = g.one(16, 32), g.between(1, 3)
    a, blocks = g.tensor([*g.pick(1, 2).shape, inner]), inner // 16
    named = {"K": inner, "N": columns, "block_size": 16}
    if op.endswith("Bnb4"):
        return g.op(
            op, a, g.weight(columns * blocks * 8, dtype=np.uint8), g.weight(columns * blocks), quant_type=1, **named
        )
    return g.op(op, a, g.weight(columns, blocks, 8, dtype=np.uint8), g.weight(columns, blocks), bits=4, **named)


@recipe(ms="GatherBlockQuantized", weight=0.3)
def packed_gather(g: Builder, op: str) -> Value:
    bits = g.one(4, 8)
    return g.op(op, g.weight(4, 2 * bits, dtype=np.uint8), indices(g, 4), g.weight(4, 1), bits=bits, block_size=16)


@recipe("ConvInteger QLinearConv", ms="QLinearConv", weight=1.5)
def integer_conv(g: Builder, op: str) -> Value:
    weights, named = filters(g, x := g.pick(3, 4, np.uint8), np.uint8)
    if op == "ConvInteger":
        return g.op(op, x, weights, **named)
    if "." in op and g.chance():
        x, named["channels_last"] = g.op("Transpose", x, perm=[0, *range(2, x.rank), 1]), 1
    return g.op(op, x, *UNIT, weights, *UNIT, *UNIT, **named)


@recipe(ms="QLinearAveragePool QLinearGlobalAveragePool NhwcMaxPool", weight=1.5)
def integer_pool(g: Builder, op: str) -> Value:
    x = g.pick(3, 4, np.uint8)
    if op.endswith("MaxPool"):
        return g.op(op, x, ceil_mode=g.flag(), **window(g, x.rank - 2))
    named = {} if "Global" in op else window(g, x.rank - 2, dilated=False) | {"ceil_mode": g.flag()}
    return g.op(op, x, *UNIT, *UNIT, channels_last=g.one(0, 1), **named)


@recipe(
    ms="QLinearAdd QLinearMul QLinearWhere QLinearConcat QLinearSigmoid QLinearLeakyRelu QLinearSoftmax", weight=1.5
)
def integer_elementwise(g: Builder, op: str) -> Value:
    x = g.pick(1, dtype=np.uint8)
    match op.rpartition("QLinear")[2]:
        case "Add" | "Mul":
            return g.op(op, x, *UNIT, g.partner(x), *UNIT, *UNIT)
        case "Where":
            return g.op(op, g.cast(g.partner(x), np.bool_), x, *UNIT, g.partner(x), *UNIT, *UNIT)
        case "Concat":
            return g.op(op, *UNIT, x, *UNIT, g.tensor(x.shape, np.uint8), *UNIT, axis=g.axis(x.rank))
        case "Softmax":
            return g.op(op, x, *UNIT, *UNIT, axis=g.axis(x.rank), opset=13)
        case _:
            return g.op(op, x, *UNIT, *UNIT)


@recipe("Pack Unpack", weight=0.8, reference=True)
def pack(g: Builder, op: str) -> Value:
    codes = g.tensor(g.pick(1).shape, np.uint8, 0, 2)
    axis, bits = g.axis(codes.rank), g.between(1, 7)
    packed = g.op("Pack", codes, bits=bits, axis=axis)
    return packed if op == "Pack" else g.op(op, packed, codes.shape[axis], bits=bits, axis=axis)
