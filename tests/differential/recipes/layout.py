"""Operators that make, cut, join and rearrange tensors."""

import math

import numpy as np
from onnx import numpy_helper

from ..arithmetic import combine, condition, formula, recast, size
from ..builder import INT32_MAX, INT64_MAX, INT64_MIN, Builder
from ..draft import Size, Value
from .registry import recipe


@recipe("Shape", weight=2)
def shape(g: Builder, op: str) -> Value:
    return g.op(op, g.pick(dtype=None), start=g.maybe(g.between(-5, 5), 0.3), end=g.maybe(g.between(-5, 5), 0.3))


@recipe("Size", weight=0.5)
def element_count(g: Builder, op: str) -> Value:
    return g.op("Range", 0, g.op(op, g.pick(dtype=None)), g.between(1, 4))


def shape_vector(g: Builder) -> Value:
    """A shape, computed element by element or as a whole."""
    if g.chance():
        return g.operand([size(g, 0, 12) for _ in range(g.between(0, 3))])
    vector = g.op("Shape", g.pick(1, dtype=None))
    match g.one("whole", "arithmetic", "reversed", "gathered", "scattered", "matrix", "pooled"):
        case "arithmetic":
            return g.op(g.one("Add", "Sub", "Div", "Mul", "Min", "Max", "Mod"), vector, g.between(1, 3))
        case "reversed":
            return g.op("Slice", vector, starts=[-1], ends=[INT64_MIN], axes=[0], steps=[g.one(-1, -2)])
        case "gathered":
            return g.op("Gather", vector, g.several(g.between(1, 3), -1, 0))
        case "scattered":
            return g.op("ScatterND", vector, [[g.one(0, -1)]], formula(g, 1))
        case "matrix":
            rows = g.op("Reshape", g.op("Concat", vector, g.op("Add", vector, 1), axis=0), [2, -1])
            return g.op("Slice", g.op("Reshape", g.op("Transpose", rows), [-1]), starts=[0], ends=[3])
        case "pooled":
            return g.op("Abs", g.pick(1, 1, np.int64)) if g.chance(0.2) else g.op("CumSum", vector, 0)
        case _:
            return vector


@recipe("ConstantOfShape", weight=6)
def constant_of_shape(g: Builder, op: str) -> Value:
    fill = numpy_helper.from_array(np.ones(1, g.one(np.float32, np.int64, np.bool_)))
    return g.op(op, g.loose_shape(shape_vector(g)), value=g.maybe(fill))


@recipe("Range", ms="Range", weight=4)
def number_range(g: Builder, op: str) -> Value:
    bounds = [g.operand(each) for each in (g.one(0, size(g, -8)), size(g, -8), g.one(1, 1, 2, 3, -1, -2))]
    if g.chance(0.1):
        bounds[2] = g.operand(size(g, -3, 4))
    if g.chance(0.25):
        bounds = [g.cast(bounds[0], np.float32), g.cast(bounds[1], np.float32), g.constant(g.one(1.0, 0.5, 0.3, -1.5))]
    return g.op(op, *bounds)


@recipe("RandomNormal RandomUniform", weight=0.2)
def random_tensor(g: Builder, op: str) -> Value:
    drawn = g.op(op, shape=g.several(g.between(1, 3), 0, 3), seed=1.0)
    return g.op("Sub", drawn, drawn)


@recipe("Reshape", weight=10)
def reshape(g: Builder, op: str) -> Value:
    x = g.pick(dtype=None)
    target, at = x.shape, g.between(0, x.rank - 1)
    match g.one("merge", "split", "shuffle", "insert", "static", "head") if target else "insert":
        case "merge" if at + 1 < x.rank:
            target[at : at + 2] = [combine(g, "Mul", *target[at : at + 2]) if g.chance() else -1]
        case "split":
            factor = g.one(*(f for f in (1, 2, 2, 3, 4) if target[at] % f == 0))
            target[at : at + 1] = g.draw.sample(
                [factor, combine(g, "Div", target[at], factor) if g.chance() else -1], 2
            )
        case "shuffle":
            g.draw.shuffle(target)
        case "static":
            target[at] = int(target[at])
        case "head":
            target = [*target[:at], -1]
        case _:
            target.insert(at, 1)
    if -1 not in target and g.chance(0.4):
        index = g.between(0, len(target) - 1)
        target[index] = -1 if g.chance(0.8) else size(g, -1, 0)
    allowzero = g.one(None, None, 0, g.spelled(1))
    copied = [i for i, (a, b) in enumerate(zip(x.shape, target, strict=False)) if a == b and not allowzero]
    return g.op(op, x, [0 if i in copied and g.chance(0.4) else s for i, s in enumerate(target)], allowzero=allowzero)


@recipe("Expand", weight=4)
def expand(g: Builder, op: str) -> Value:
    x = g.pick(0, 3, None)
    target = [size(g) for _ in range(g.one(0, 1))] + [size(g) if s == 1 else g.one(s, s, 1) for s in x.shape]
    if g.chance(0.7):
        return g.op(op, x, g.loose_shape(target[g.one(0, 0, 1) :]))
    wanted = g.operand([-1 if g.chance(0.3) else each for each in target])
    ones = g.op("ConstantOfShape", g.op("Shape", wanted), value=numpy_helper.from_array(np.ones(1, np.int64)))
    return g.op(op, x, g.op("Where", g.op("Equal", wanted, g.op("Mul", ones, -1)), ones, wanted))


@recipe("Slice", weight=10)
def slice_(g: Builder, op: str) -> Value:
    def bound(usual: int) -> int:
        extreme = g.one(INT64_MAX, INT64_MIN, INT32_MAX, -INT32_MAX, INT64_MIN + 1, INT64_MAX - 1, 100, -100)
        if g.opset >= 12 and g.chance(0.06):
            end = g.constant([g.one(usual, extreme)])
            chosen = g.op("Where", condition(g), end, formula(g, 0)) if g.chance() else end
            return Size(0, recast(g, chosen))
        return size(g, -20) if g.chance(0.3) else g.one(usual, usual, g.between(-6, 6), g.between(-6, 6), extreme)

    x = g.pick(1, dtype=None)
    axes = g.axes(x.rank, g.one(1, 1, min(2, x.rank)))
    steps = [g.one(1, 1, 1, 2, 3, -1, -1, -2, -3, g.one(INT64_MAX, INT64_MIN, 7)) for _ in axes]
    if g.chance(0.05):
        steps[0] = size(g, -3, 3)
    starts = [bound(0 if step > 0 else -1) for step in steps]
    ends = [bound(INT64_MAX if step > 0 else INT64_MIN) for step in steps]
    return g.op(op, x, starts=starts, ends=ends, axes=g.maybe(axes, 0.9), steps=g.maybe(steps, 0.8))


@recipe("Concat", weight=6, reference=True)
def concat(g: Builder, op: str) -> Value:
    x = g.pick(1, dtype=None)
    axis, parts = g.axis(x.rank), [x]
    rest = np.delete(x.data.shape, axis).tolist()
    fitting = [v for v in g.pool if v.kind == x.kind and v.rank == x.rank]
    fitting = [v for v in fitting if np.delete(v.data.shape, axis).tolist() == rest]
    for _ in range(g.one(0, 1, 1, 1, 2)):
        other = x.shape
        other[axis] = size(g, 0, 8)
        parts.insert(g.one(0, 1), g.one(x, *fitting) if g.chance() else g.tensor(other, x.dtype))
    return g.op(op, *parts, axis=axis)


@recipe("Split", weight=4)
def split(g: Builder, op: str) -> list[Value]:
    x = g.pick(1, dtype=None)
    total, count = x.shape[axis := g.axis(x.rank)], g.between(1, 4)
    if g.chance():
        return g.ops(op, count, x, axis=axis, num_outputs=count)
    first = size(g, 0, total)
    return g.ops(
        op, 2, x, axis=axis, split=[first, combine(g, "Sub", total, first) if g.chance(0.8) else total - first]
    )


@recipe("Pad", weight=4)
def pad(g: Builder, op: str) -> Value:
    x = g.pick(1)
    axes = g.maybe(g.axes(x.rank)) if g.opset >= 18 else None
    pads = [size(g, -2, 4) if g.chance(0.15) else g.one(0, 0, 0, 1, 2, 3, -1, -2) for _ in 2 * (axes or x.shape)]
    mode = g.one(None, "constant", "reflect", "edge", "wrap" if g.opset >= 19 else None)
    return g.op(op, x, pads=g.loose_shape(pads) if g.opset >= 11 else pads, axes=axes, mode=mode)


@recipe(ms="Pad", weight=0.3)
def pad_contrib(g: Builder, op: str) -> Value:
    return g.op(op, x := g.pick(1), g.several(2 * x.rank, -1, 2))


@recipe("Tile", weight=2)
def tile(g: Builder, op: str) -> Value:
    x = g.pick(0, 3, None)
    return g.op(op, x, g.loose_shape([size(g, 0, 4) if g.chance(0.3) else g.one(1, 1, 2, 3) for _ in x.shape]))


@recipe("Squeeze", weight=3)
def squeeze(g: Builder, op: str) -> Value:
    x = g.pick(dtype=None)
    if 1 not in x.shape and g.chance(0.7):
        x = g.op("Slice", x, starts=[0], ends=[1], axes=[g.between(0, x.rank - 1)])
    axes = [axis for axis in g.axes(x.rank, x.rank) if x.shape[axis] == 1 and g.chance(0.8)]
    return g.op(op, x, axes=g.maybe(g.loose_axes(axes), 0.7))


@recipe("Unsqueeze", weight=2, reference=True)
def unsqueeze(g: Builder, op: str) -> Value:
    x, count = g.pick(0, 3, None), g.one(1, 1, 2)
    return g.op(op, x, axes=g.axes(x.rank + count, count))


@recipe(ms="ExpandDims", weight=0.3)
def expand_dims(g: Builder, op: str) -> Value:
    return g.op(op, x := g.pick(), np.int32(g.axis(x.rank + 1)))


@recipe("Transpose", weight=2, reference=True)
def transpose(g: Builder, op: str) -> Value:
    x = g.pick(1, 5, None)
    return g.op(op, x, perm=g.maybe(g.draw.sample(range(x.rank), x.rank), 0.8))


@recipe("Flatten", weight=2)
def flatten(g: Builder, op: str) -> Value:
    return g.op(op, x := g.pick(1, 5), axis=g.one(None, x.rank, g.axis(x.rank), g.axis(x.rank)))


@recipe("DepthToSpace SpaceToDepth", weight=1.5)
def blocks(g: Builder, op: str) -> Value:
    x, block = g.pick(4, 4), g.one(1, 2, 2, 3)
    needed = [1, block * block, 1, 1] if op == "DepthToSpace" else [1, 1, block, block]
    repeats = [need // math.gcd(need, have) for need, have in zip(needed, x.shape, strict=True)]
    return g.op(op, g.op("Tile", x, repeats) if max(repeats) > 1 else x, blocksize=block)


@recipe("CenterCropPad", weight=0.6)
def center_crop_pad(g: Builder, op: str) -> Value:
    x = g.pick(1)
    axes = g.maybe(g.axes(x.rank))
    return g.op(op, x, [size(g, 0, 9) for _ in axes or x.shape], axes=axes)


@recipe("Trilu", ms="Trilu", weight=0.6)
def trilu(g: Builder, op: str) -> Value:
    return g.op(op, g.pick(2), g.maybe(g.between(-2, 2)), upper=g.flag())


@recipe("EyeLike", weight=0.3)
def eye_like(g: Builder, op: str) -> Value:
    return g.op(op, g.pick(2, 2), k=g.between(-1, 1), dtype=g.one(None, 7, 11))


@recipe("ReverseSequence", weight=0.4)
def reverse_sequence(g: Builder, op: str) -> Value:
    x, batch = g.pick(2), g.one(0, 1)
    return g.op(op, x, g.tensor([x.shape[batch]], np.int64, 0, 2), batch_axis=batch, time_axis=1 - batch)


@recipe(ms="UnfoldTensor", weight=0.4)
def unfold(g: Builder, op: str) -> Value:
    return g.op(op, x := g.pick(1), dim=g.axis(x.rank), size=g.between(1, 3), step=g.between(1, 3))
