"""Several nodes together, as exporters write them: the same work twice, windows, and tensors of one number."""

import numpy as np

from ..arithmetic import combine, floats, formula, size
from ..builder import INT64_MAX, Builder
from ..draft import Size, UnfitError, Value
from .registry import recipe


def disguised(g: Builder, mask: Value) -> Value:
    """A mask with as many true elements, or with the opposite ones, or now and then with others."""
    match g.one("same", "same", "opposite", "flat", "turned", "number", "expanded", "other"):
        case "opposite":
            return g.op("Not", mask)
        case "flat":
            return g.op("Reshape", mask, shape=[-1])
        case "turned":
            return g.op("Transpose", mask)
        case "number":
            return g.cast(g.cast(mask, g.one(np.float32, np.int32)), np.bool_)
        case "expanded":
            return g.op("Expand", mask, [*[2] * g.chance(0.3), *mask.shape])
        case "other":
            return g.op("And", mask, g.tensor(mask.shape, np.bool_, 0, 2))
        case _:
            return mask


@recipe("NonZero/twice", weight=2, since=9)
def masks(g: Builder, op: str) -> list[Value]:
    x, found = g.pick(1, 3), []
    for _ in range(g.between(2, 4)):
        mask = g.op(g.one("Greater", "Greater", "Less"), x, g.constant(g.one(0, 0, 0, 1), np.float32))
        mask = disguised(g, disguised(g, mask))
        if mask.rank == 1 and g.chance():
            found.append(g.op("Compress", g.one(mask, x, g.pick(1)), mask, axis=g.maybe(0)))
        else:
            found.append(g.op(op, mask))
    return found


@recipe("Cast/twice", weight=1.5, since=11)
def one_number_twice(g: Builder, op: str) -> list[Value]:
    """A size that has no formula is computed twice, and then passes through floats."""
    x, source = g.pick(1), formula(g, 0)
    kind, results = g.one("root", "data", "count"), []
    for _ in range(2):
        if kind == "root":
            number = g.cast(g.op("Sqrt", g.op("Abs", g.cast(source, np.float32))), np.int64)
        elif kind == "data":
            number = g.op("ArgMax", g.op("Reshape", x, shape=[-1]), select_last_index=g.maybe(1, 0.2))
        else:
            number = g.op("Gather", g.op("Shape", g.op("Unique", x)), [0])
        results.append(g.op("ConstantOfShape", number))
    real = floats(g, g.op("Shape", results[0]), np.float32, g.between(1, 2))
    rounded = g.cast(g.op(g.one("Floor", "Ceil"), real), g.one(np.int64, np.int32))
    if not 0 <= rounded.data[0] <= 200:
        raise UnfitError("out of range")
    return [*results, g.op("ConstantOfShape", g.cast(rounded, np.int64))]


@recipe("Slice/window", weight=1, since=10)
def window(g: Builder, op: str) -> Value:
    """A cache that is cut to its last rows at each step, or a tensor that is cut into chunks and joined again."""
    x, rows = g.pick(1, 2), g.between(1, 5)
    if g.chance():
        edges = [rows * at + g.one(0, 0, 0, 1) for at in range(g.between(2, 5))]
        return g.op("Concat", *(g.op(op, x, starts=[at], ends=[at + rows]) for at in edges), axis=0)
    cache = g.fresh(None, *x.shape[1:])
    for _ in range(g.between(1, 5)):
        cache = g.op(op, g.op("Concat", cache, x, axis=0), starts=[g.one(-rows, -rows, 1)], ends=[INT64_MAX])
    return cache


@recipe("Reshape/windows", weight=1.5, since=10)
def windows(g: Builder, op: str) -> list[Value]:
    """An image is cut into windows beside a -1, and put together again."""
    side = g.one(1, 2, 2, 3)
    x = g.fresh(None, None, None)
    batch, height, width = x.shape
    down, across = (combine(g, "Div", each, side) for each in (height, width))
    allowzero = g.maybe(1) if g.opset >= 14 else None
    cut = g.op(op, x, shape=[g.one(-1, -1, batch), down, side, across, side], allowzero=allowzero)
    each = combine(g, "Div", cut.shape[0], batch) if g.chance() else 1
    back = g.op(op, cut, shape=[batch, each, down, across, side * side], allowzero=allowzero)
    return [cut, back, g.op(op, back, shape=[-1, g.one(side, side * side, width)])]


@recipe("Concat/counts", weight=1, since=10)
def equal_counts(g: Builder, op: str) -> list[Value]:
    """Two products are required to be equal, and each is then a divisor."""
    flat = [g.op("Reshape", g.fresh(None, None, factor), shape=[1, -1]) for factor in g.draw.sample([1, 2, 3, 4], 2)]
    joined, total = g.op(op, *flat, axis=0), combine(g, "Mul", size(g, 1, 9), 24)
    return [joined, *(g.op("Range", 0, combine(g, "Div", total, each.shape[1]), 1) for each in flat)]


@recipe("OneHot/repeats", weight=1, since=9)
def repeats(g: Builder, op: str) -> Value:
    x = g.pick(1, 3)
    index = g.constant([g.between(-x.rank - 1, x.rank)] * g.one(1, 1, 1, 2))
    hot = g.op(op, index, g.constant(x.rank), g.operand([1, size(g, 0, 3)]), axis=g.one(None, 0, 1))
    counts = g.op("Slice", g.op("Reshape", hot, shape=[-1]), starts=[0], ends=[x.rank])
    return g.op("Tile", x, counts)


@recipe("SplitToSequence/alike", weight=1, since=11)
def equal_parts(g: Builder, op: str) -> list[Value]:
    x, each = g.pick(1), g.one(1, 1, 2, size(g, 0, 3))
    count = combine(g, "Div", x.shape[0], each) if isinstance(each, Size) or each > 1 else x.shape[0]
    parts = g.op("Expand", g.operand([each]), [g.one(count, count, size(g, 0, 6))])
    rows, numbers = g.op(op, x, parts, axis=0), g.op(op, parts, g.maybe(1))
    return [rows, g.op("ConstantOfShape", g.op("SequenceAt", numbers, 0))] if g.chance() else [rows]


@recipe("Resize/fed", weight=0.7, since=11)
def fed_scale(g: Builder, op: str) -> Value:
    x = g.pick(3, 4)
    ratio = g.fed(np.array([g.one(0.5, 1.0, 1.5, 2.0)], np.float32))
    if g.chance():
        ratio = g.op(
            "Div", floats(g, g.operand([x.shape[-1]]), np.float32, 1), g.cast(g.operand([x.shape[-1]]), np.float32)
        )
        if not 0 < ratio.data[0] < 8:
            raise UnfitError("out of range")
    scales = g.op("Concat", g.constant([1.0] * (x.rank - 1)), ratio, axis=0)
    return g.op(op, x, g.constant([], np.float32), scales)
