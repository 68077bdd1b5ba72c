"""Sizes as exporters compute them, anew for each use: the passes sizes and resizes."""

import numpy as np

from ...arithmetic import size
from ...builder import Builder
from ...draft import Size, Value
from ..registry import pattern
from .parts import numeric, source

MAPPINGS = (None, "asymmetric", "align_corners", "pytorch_half_pixel", "half_pixel_symmetric")


def traced(g: Builder, operator: str, a: int, b: int) -> Size:
    """Arithmetic on scalars, which then become a list of one."""
    value = g.op("Unsqueeze", g.op(operator, a, b), axes=[0])
    return Size(value.data[0], value)


def disguised(g: Builder, number: int, x: Value) -> int:
    """The same size by a longer way. Some of these give it back only for most sizes."""
    match g.one(*["plain"] * 5, "product", "sum", "quotient", "rounded", "clamped", "narrow"):
        case "product":
            return traced(g, "Div", traced(g, "Mul", number, 4), 4)
        case "sum":
            other = g.one(*x.shape, 3)
            return traced(g, "Add", traced(g, "Sub", number, other), other)
        case "quotient" if other := g.one(*x.shape):
            return traced(g, "Div", traced(g, "Mul", number, other), other)
        case "rounded":
            return traced(g, "Add", traced(g, "Mul", traced(g, "Div", number, 2), 2), traced(g, "Mod", number, 2))
        case "clamped" if g.opset >= 12:
            return traced(g, "Max", number, g.one(0, 1))
        case "narrow":
            return Size(number, g.cast(g.cast(g.operand([number]), np.int32), np.int64))
        case _:
            return number


def related(g: Builder, x: Value) -> int:
    """A size that follows from those of `x`. It may be negative at other sizes."""
    number = disguised(g, g.one(*x.shape), x)
    if g.chance(0.4):
        return number
    operator = g.one("Add", "Sub", "Sub", "Mul", "Div", "Mod")
    number = traced(g, operator, number, g.one(1, 2, 2, 3, g.one(*x.shape) or 1))
    return number if 0 <= number <= 30 else size(g, 0, 8)


def reshaped(g: Builder, x: Value) -> Value:
    shape, at = x.shape, g.between(0, x.rank - 1)
    match g.one("join", "split", "swap", "one"):
        case "join" if at:
            shape[at - 1 : at + 1] = [traced(g, "Mul", shape[at - 1], shape[at])]
        case "split" if shape[at] % 2 == 0:
            shape[at : at + 1] = [traced(g, "Div", shape[at], 2), 2]
        case "swap":
            g.draw.shuffle(shape)
        case _:
            shape.insert(at, 1)
    target = [disguised(g, each, x) for each in shape]
    if g.chance(0.3):
        target[g.between(0, len(target) - 1)] = -1
    return g.op("Reshape", x, target, allowzero=g.maybe(1, 0.3))


def bound(g: Builder, x: Value, axis: int) -> int:
    return related(g, x) if g.chance(0.4) else traced(g, g.one("Add", "Sub", "Sub"), x.shape[axis], g.between(0, 3))


def sized(g: Builder, x: Value) -> Value:
    """One use of computed sizes."""
    axis = g.between(0, x.rank - 1)
    match g.one("Reshape", "Reshape", "Reshape", "Expand", "Slice", "Slice", "Pad", "Range", "ConstantOfShape", "Tile"):
        case "Expand":
            kept = [related(g, x) if each == 1 else disguised(g, g.one(1, each, each), x) for each in x.shape]
            return g.op("Expand", x, [*[related(g, x)] * g.chance(), *kept])
        case "Slice" if g.opset >= 10:
            start, end = g.one(0, 1) if g.chance() else bound(g, x, axis), bound(g, x, axis)
            step = g.one(1, 1, 1, 2, -1)
            start, end = (start, end) if step > 0 else (end, start)
            return g.op("Slice", x, [start], [end], [g.one(axis, axis - x.rank)], [step])
        case "Pad" if g.opset >= 11:
            rest = traced(g, "Mod", traced(g, "Sub", 4, traced(g, "Mod", x.shape[axis], 4)), 4)
            return g.op(
                "Pad",
                x,
                [(rest if g.chance() else related(g, x)) if at == x.rank + axis else 0 for at in range(2 * x.rank)],
            )
        case "Range" if g.opset >= 11:
            start = related(g, x) if g.chance() else 0
            return g.op("Range", start, traced(g, "Add", start, related(g, x)), g.one(1, 1, 2))
        case "ConstantOfShape":
            return g.op("ConstantOfShape", [related(g, x) for _ in range(g.between(1, 3))])
        case "Tile":
            return g.op("Tile", x, [related(g, x) if at == axis else 1 for at in range(x.rank)])
        case _:
            return reshaped(g, x)


@pattern("Shape/traced", weight=7, since=9)
def traced_sizes(g: Builder, _: str) -> Value:
    values = [source(g, 1, 3, numeric(g))]
    for _step in range(g.between(1, 3)):
        x = g.one(values[-1], *values)
        values.append(sized(g, g.op("Neg", x) if g.chance(0.3) else x))
    return values[-1]


@pattern("Resize/traced", weight=2, since=11)
def traced_resize(g: Builder, op: str) -> Value:
    x = g.fresh(g.one(1, None), 2, None, None) if g.chance(0.7) else source(g, 4, 4)
    if g.chance(0.3):  # Now the sizes are even, so a half is exact.
        x = g.op("Tile", x, [1, 1, 2, 2])
    steps = [g.one(("Mul", 2), ("Mul", 2), ("Mul", 3), ("Mul", 1), ("Div", 2), ("Add", 1)) for _ in range(2)]
    sizes = [traced(g, operator, each, number) for (operator, number), each in zip(steps, x.shape[2:], strict=True)]
    axes = g.one([2, 3], [-2, -1], [3, 2]) if g.opset >= 18 and g.chance(0.3) else None
    empty, mode = (
        g.constant([], np.float32) if g.opset < 13 or g.chance(0.2) else None,
        g.one("nearest", "linear", "cubic"),
    )
    return g.op(
        op, x, empty, empty, sizes if axes else [*x.shape[:2], *sizes],
        axes=axes,
        mode=mode,
        nearest_mode=g.one(None, "floor", "ceil", "round_prefer_ceil"),
        coordinate_transformation_mode=g.one(*MAPPINGS),
        keep_aspect_ratio_policy=g.one(None, None, "stretch", "not_larger") if axes else None,
        antialias=g.maybe(1, 0.2) if mode != "nearest" else None,
    )  # fmt: skip
