"""A Conv, a pool or a product with its neighbours: the passes weights, zeros, gemms and pads."""

import numpy as np

from ...builder import Builder
from ...draft import Value
from ..registry import pattern
from .parts import FACTORS, affine, beside, either_way, link, numbers, real, source


def image(g: Builder, channels: int) -> Value:
    return g.fresh(
        g.one(1, None),
        channels,
        *(g.one(None, 4, 5) for _ in range(g.one(1, 2, 2))),
        dtype=g.one(*[np.float32] * 6, np.float16),
    )


def quantized(g: Builder, x: Value) -> Value:
    """Now and then by way of a QuantizeLinear and a DequantizeLinear, whose neighbours must stay as they are."""
    if g.opset < 10 or x.dtype != np.float32 or g.chance(0.93):
        return x
    grid = g.constant(0.25, np.float32), g.constant(0, np.int8)
    return g.op("DequantizeLinear", g.op("QuantizeLinear", x, *grid), *grid)


def normalized(g: Builder, x: Value) -> Value:
    """Each variance plus epsilon is a power of four, so that the result is exact."""
    gain, bias, mean = (numbers(g, [x.shape[1]], x.dtype) for _ in range(3))
    variance = numbers(g, [x.shape[1]], x.dtype, [0, 0.75, 3.75])
    return g.op("BatchNormalization", link(g, x), gain, bias, mean, variance, epsilon=0.25)


def after_layer(g: Builder, y: Value, axis: int) -> Value:
    """Steps that mostly have one number for each channel, which `axis` holds."""
    y = quantized(g, y)
    if g.chance(0.15):
        return either_way(g, "Add", link(g, y), beside(g, y, [0.0, -0.0]))
    for _ in range(g.between(1, 3)):
        channels = [y.shape[axis], *[1] * len(y.shape[axis:][1:])] if y.rank else []
        shape = g.one(channels, channels, [*[1] * (y.rank - len(channels)), *channels], None)
        y = (
            normalized(g, y)
            if y.rank > 1 and g.chance(0.25)
            else affine(g, y, g.one("Add", "Sub", "Mul", "Div"), shape)
        )
    return y


@pattern("Conv/affine", weight=3)
def scaled_convolution(g: Builder, op: str) -> list[Value]:
    op, groups, ins, outs = g.one(op, "ConvTranspose"), g.one(1, 1, 2, 3), g.between(1, 3), g.between(1, 3)
    x = image(g, groups * ins)
    front = [groups * outs, ins] if op == "Conv" else [groups * ins, outs]
    weights = quantized(g, numbers(g, [*front, *g.several(x.rank - 2, 1, 2)], x.dtype))
    bias = g.maybe(numbers(g, [groups * outs], x.dtype))
    inputs = [x, g.op("Relu", x)] if g.chance(0.2) else [x]
    return [after_layer(g, g.op(op, each, weights, bias, group=groups), 1) for each in inputs]


@pattern("MatMul/affine", weight=2)
def scaled_product(g: Builder, op: str) -> list[Value]:
    inner, columns = g.between(1, 4), g.between(1, 4)
    x = g.fresh(
        *(g.one(None, columns) for _ in range(g.one(0, 1, 1, 2))), inner, dtype=real(g) if g.chance(0.9) else np.int32
    )
    weights = quantized(g, numbers(g, g.one(*[[inner, columns]] * 6, [inner], [1, inner, columns]), x.dtype))
    inputs = [x, g.op("Neg", x)] if g.chance(0.2) else [x]
    return [after_layer(g, g.op(op, each, weights), -1) for each in inputs]


@pattern("Gemm/parts", weight=2.5)
def matrix_product(g: Builder, op: str) -> Value:
    x = source(g, 2, 2, real(g) if g.chance(0.9) else np.int32)
    (rows, inner), columns, is_gemm = x.shape, g.between(1, 4), g.chance()
    flips = [is_gemm and g.chance(0.4) for _ in range(2)]
    a = link(g, g.op("Transpose", x)) if flips[0] else x
    if g.chance(0.3):
        a = link(g, g.op("Transpose", g.tensor(a.shape[::-1], x.dtype), perm=g.maybe([1, 0])))
    shape = [columns, inner] if flips[1] else [inner, columns]
    b = numbers(g, shape, x.dtype) if g.chance() else link(g, g.op("Transpose", g.tensor(shape[::-1], x.dtype)))

    def bias() -> Value:
        sizes = g.one([], [1], [columns], [columns], [1, columns], [rows, 1], [rows, columns])
        return numbers(g, sizes, x.dtype) if g.chance() else g.tensor(sizes, x.dtype)

    if is_gemm:
        alpha, beta = (g.maybe(float(g.one(0, *FACTORS))) for _ in range(2))
        y = g.op(
            op,
            a,
            b,
            bias() if g.opset < 11 or g.chance() else None,
            alpha=alpha,
            beta=beta,
            transA=int(flips[0]),
            transB=int(flips[1]),
        )
    else:
        y = g.op("MatMul", a, b)
    if g.chance(0.4):
        return after_layer(g, y, 1)
    return either_way(g, "Add", link(g, y), g.one(bias(), bias(), bias(), y, g.partner(y))) if g.chance(0.8) else y


@pattern("Pad/window", weight=3)
def padded_window(g: Builder, op: str) -> Value:
    x, reader = image(g, 2), g.one("Conv", "MaxPool", "AveragePool")
    x, spatial = g.op("Relu", x) if g.chance() else x, x.rank - 2
    sides = [g.several(spatial, -1 if g.chance(0.08) else 0, g.one(1, 1, 2)) for _ in range(2)]
    axes = [g.one(axis, axis - x.rank) for axis in range(2, x.rank)] if g.opset >= 18 and g.chance(0.4) else None
    pads = [*sides[0], *sides[1]] if axes else [int(g.chance(0.05)), 0, *sides[0], 0, 0, *sides[1]]
    fill = g.one(None, None, 0.0, 0.0, -0.0, 1.0, *[-np.inf] * 4 * (reader == "MaxPool"))
    filling = None if fill is None else np.array(fill, x.dtype)
    mode = g.one(*[None] * 6, "constant", "edge", "reflect")
    padded = link(g, quantized(g, g.op(op, x, pads=pads, axes=axes, mode=mode, value=fill, constant_value=filling)))
    kernel, auto_pad = g.several(spatial, g.one(1, 2, 3), 3), g.one(*[None] * 7, "NOTSET", "VALID", "SAME_UPPER")
    window = {
        "kernel_shape": kernel,
        "auto_pad": auto_pad,
        "pads": None if auto_pad else g.maybe(g.several(2 * spatial, 0, 1), 0.4),
        "strides": g.maybe(g.several(spatial, 1, 3)),
        "dilations": None if auto_pad else g.maybe(g.several(spatial, 1, 2), 0.2),
    }
    if reader == "Conv":
        return g.op(reader, padded, numbers(g, [g.between(1, 2), 2, *kernel], x.dtype), **window)
    if reader == "MaxPool":
        return g.ops(reader, g.one(1, 1, 1, 2), padded, ceil_mode=g.maybe(1, 0.15), **window)[0]
    return g.op(reader, padded, ceil_mode=g.maybe(1, 0.15), count_include_pad=g.flag(), **window)
