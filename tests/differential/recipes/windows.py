"""Convolutions, pools, resizing and sampling."""

from typing import Any

import numpy as np

from ..arithmetic import SCALES, size
from ..builder import Builder
from ..draft import Value
from .registry import recipe


def window(g: Builder, axes: int, dilated: bool = True) -> dict[str, Any]:
    kernel = g.several(axes, 1, g.one(2, 3, 5))
    auto_pad = g.one(None, None, None, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    pads = g.maybe([g.between(0, each - 1) for each in 2 * kernel], 0.7) if auto_pad in (None, "NOTSET") else None
    named = {"kernel_shape": kernel, "auto_pad": auto_pad, "pads": pads, "strides": g.maybe(g.several(axes, 1, 3), 0.8)}
    return named | ({"dilations": g.maybe(g.several(axes, 1, 3), 0.3)} if dilated else {})


def filters(g: Builder, x: Value, dtype: type = np.float32) -> tuple[Value, dict[str, Any]]:
    """The weights and attributes of a convolution of `x`."""
    named, channels = window(g, x.rank - 2), x.shape[1]
    group = g.one(1, 1, max(1, channels), 2 - channels % 2)
    kernel = named["kernel_shape"] if g.chance() else named.pop("kernel_shape")
    shape = [group * g.between(1, 2), channels // group, *kernel]
    if group == 1 and g.chance(0.2):
        return g.fresh(
            None, channels, *(kernel if "kernel_shape" in named else [None] * len(kernel)), dtype=dtype
        ), named
    return g.weight(*shape, dtype=dtype), named | {"group": group}


@recipe("Conv", weight=5)
@recipe(ms="FusedConv", weight=0.5)
def conv(g: Builder, op: str) -> Value:
    weights, named = filters(g, x := g.pick(3, 5))
    fused = {} if op == "Conv" else {"activation": "Relu"}
    return g.op(op, x, weights, g.maybe(g.tensor(weights.shape[:1])), **named, **fused)


@recipe("ConvTranspose", weight=4)
@recipe(ms="ConvTransposeWithDynamicPads", weight=0.3)
def conv_transpose(g: Builder, op: str) -> Value:
    x = g.pick(3, 4)
    named, channels = window(g, x.rank - 2), x.shape[1]
    strides, group = named["strides"] or [1] * (x.rank - 2), g.one(1, 2 - channels % 2)
    weights = g.weight(channels, g.between(1, 2), *named["kernel_shape"])
    named["output_padding"] = g.maybe([g.between(0, stride - 1) for stride in strides], 0.4)
    if op != "ConvTranspose":
        named["Pads"] = named.pop("pads") or [0, 0] * len(strides)
    elif g.chance(0.2):
        named["output_shape"] = [n * stride + g.one(-1, 0, 1) for n, stride in zip(x.shape[2:], strides, strict=True)]
    return g.op(op, x, weights, group=group, **named)


@recipe("MaxPool AveragePool LpPool", weight=8)
def pool(g: Builder, op: str) -> list[Value]:
    x = g.pick(3, 5)
    named = window(g, x.rank - 2) | ({"count_include_pad": g.flag()} if op == "AveragePool" else {})
    return g.ops(op, g.one(1, 2) if op == "MaxPool" else 1, x, ceil_mode=g.flag(), **named)


@recipe("GlobalAveragePool GlobalMaxPool GlobalLpPool")
def global_pool(g: Builder, op: str) -> Value:
    return g.op(op, g.pick(3, 5))


@recipe("MaxUnpool", weight=0.7)
def max_unpool(g: Builder, op: str) -> Value:
    x = g.pick(3, 4)
    named = window(g, x.rank - 2, dilated=False)
    del named["auto_pad"]
    wanted = g.maybe([*x.shape[:2], *(3 * each + 4 for each in x.shape[2:])], 0.3)
    return g.op(op, x, g.tensor(x.shape, np.int64, 0, 1), wanted, **named)


@recipe("Resize", weight=6)
@recipe("Upsample", weight=1)
def resize(g: Builder, op: str) -> Value:
    x = g.pick(1)
    axes = g.maybe(g.axes(x.rank)) if g.opset >= 18 else None
    sizes = [x.shape[axis] for axis in axes or range(x.rank)]
    scales = [g.one(1.0, g.one(*(s for s in SCALES if op == "Resize" or s >= 1))) for _ in sizes]
    if g.opset < 11:
        return g.op(op, x, scales=scales)
    absent = np.zeros(0, np.float32) if g.opset < 13 or g.chance(0.1) else None
    crop = g.chance(0.1)
    named = {
        "axes": axes,
        "roi": [0.25] * len(sizes) + [0.75] * len(sizes) if crop else absent,
        "coordinate_transformation_mode": "tf_crop_and_resize" if crop else g.one(None, "asymmetric", "align_corners"),
        "mode": g.one(None, None, None, "linear"),
    }
    if g.chance():
        return g.op(op, x, scales=scales, **named)
    wanted = [g.one(each, size(g, 1, 12)) for each in sizes]
    if g.chance(0.15):
        return g.op(
            op,
            x,
            scales=g.op("Div", g.cast(g.operand(wanted), np.float32), g.cast(g.operand(sizes), np.float32)),
            **named,
        )
    policy = g.one(None, None, "not_larger", "not_smaller")
    return g.op(op, x, scales=absent, sizes=g.loose_shape(wanted), keep_aspect_ratio_policy=policy, **named)


@recipe("GridSample", ms="GridSample", weight=0.7)
def grid_sample(g: Builder, op: str) -> Value:
    x = g.pick(4, 5 if op == "GridSample" and g.opset >= 20 else 4)
    return g.op(op, x, g.fresh(x.shape[0], *[None] * (x.rank - 2), x.rank - 2))


@recipe("AffineGrid", weight=0.5)
def affine_grid(g: Builder, op: str) -> Value:
    x = g.pick(4, 5)
    return g.op(op, g.tensor([x.shape[0], x.rank - 2, x.rank - 1]), x.shape)


@recipe("RoiAlign MaxRoiPool", ms="CropAndResize")
def regions(g: Builder, op: str) -> Value:
    x, (height, width) = g.pick(4, 4), g.several(2, 1, 3)
    if op == "MaxRoiPool":
        return g.op(op, x, g.fresh(None, 5, low=0, high=1), pooled_shape=[height, width])
    boxes = g.fresh(None, 4, low=0, high=2)
    images = g.tensor(boxes.shape[:1], np.int64 if op == "RoiAlign" else np.int32, 0, 1)
    if op == "RoiAlign":
        return g.op(op, x, boxes, images, output_height=height, output_width=width)
    return g.op(op, x, boxes, images, np.array([height, width], np.int32))


def plain_window(g: Builder, image: list[int]) -> tuple[dict[str, Any], list[int], list[int]]:
    """The attributes, the kernel and the output sizes of a window with explicit padding."""
    kernel, strides, dilations, pads = (g.several(len(image), low, 2) for low in (1, 1, 1, 0))
    spans = zip(image, kernel, strides, dilations, pads, strict=True)
    counts = [max(0, (n + 2 * pad - d * (k - 1) - 1) // stride + 1) for n, k, stride, d, pad in spans]
    return {"strides": strides, "dilations": dilations, "pads": pads * 2}, kernel, counts


@recipe("Col2Im", weight=0.7)
def col_to_im(g: Builder, op: str) -> Value:
    named, kernel, counts = plain_window(g, image := [size(g, 2, 8) for _ in range(g.one(1, 2, 2))])
    columns = g.fresh(None, int(np.prod(kernel)) * g.between(1, 2), int(np.prod(counts)))
    return g.op(op, g.tensor(columns.shape), image, kernel, **named)


@recipe("DeformConv", weight=0.6)
def deform_conv(g: Builder, op: str) -> Value:
    x = g.pick(4, 4)
    named, kernel, counts = plain_window(g, x.shape[2:])
    offsets = g.fresh(x.shape[0], 2 * kernel[0] * kernel[1], *counts)
    return g.op(op, x, g.weight(2, x.shape[1], *kernel), g.tensor(offsets.shape), **named)


@recipe("CausalConvWithState", ms="CausalConvWithState", weight=0.8, reference=True)
def causal_conv(g: Builder, op: str) -> list[Value]:
    x, kernel = g.pick(3, 3), g.between(1, 4)
    batch, channels, _ = x.shape
    past = g.maybe(g.tensor([batch, channels, kernel - 1]))
    return g.ops(op, 2, x, g.tensor([channels, 1, kernel]), g.maybe(g.tensor([channels])), past)
