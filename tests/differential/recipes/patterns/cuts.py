"""Tensors that are cut and joined: the passes slices, splits and concats."""

import itertools

from ...arithmetic import size
from ...builder import INT64_MAX, INT64_MIN, Builder
from ...draft import Value
from ..registry import pattern
from .orders import rearranged
from .parts import link, numeric, source


def cut(g: Builder, x: Value) -> Value:
    axes = g.axes(x.rank, g.one(1, 1, min(2, x.rank)))
    steps = [g.one(1, 1, 1, 1, 2, -1, -2) if g.opset >= 10 else 1 for _ in axes]
    starts = [g.one(0, 0, 1, 1, 2, -1, -3, -9) if step > 0 else g.one(-1, 3, INT64_MAX) for step in steps]
    ends = [g.one(INT64_MAX, INT64_MAX, -1, 0, 2, 3, 5, 9) if step > 0 else g.one(INT64_MIN, 0, -4) for step in steps]
    if g.opset >= 10 and g.chance(0.3):
        g.one(starts, ends, ends)[0] = size(g, -2, 6)
    named = None if axes == list(range(len(axes))) and g.chance() else axes
    return g.op(
        "Slice", x, starts=starts, ends=ends, axes=named, steps=None if set(steps) == {1} and g.chance() else steps
    )


@pattern("Slice/chain", weight=3)
def slice_chain(g: Builder, _: str) -> Value:
    x = source(g, 1, 3, numeric(g))
    for _step in range(g.between(2, 3)):
        x = cut(g, link(g, x))
    return x


@pattern("Slice/shares", weight=3)
def shared_axis(g: Builder, op: str) -> list[Value]:
    """Now and then the shares overlap, leave a gap, or are of an axis whose size is no number."""
    rank, length = g.between(1, 3), g.between(1, 6)
    axis = g.axis(rank)
    shape = [g.maybe(length, 0.9) if at == axis % rank else None for at in range(rank)]
    x, parts = g.op("Neg", g.fresh(*shape, dtype=numeric(g))), []
    edges = sorted({0, length, *g.several(g.between(1, 5), 0, length)})
    for start, end in g.draw.sample(list(itertools.pairwise(edges)), len(edges) - 1):
        first = g.one(start, start, start - length) + g.chance(0.04)
        if end == start + 1 and g.chance(0.6):
            part = g.op("Gather", x, g.one(first, first, [first], [[first]]), axis=axis)
        else:
            last = g.one(end, INT64_MAX) if end == length else g.one(end, end - length) + g.chance(0.04)
            part = g.op(op, x, starts=[first], ends=[last], axes=[axis], steps=g.one(None, None, [1], [1], [2]))
        parts.append(rearranged(g, link(g, part)) if g.chance(0.4) else part)
    return parts


@pattern("Concat/nested", weight=1.5)
def nested_concat(g: Builder, op: str) -> Value:
    x = source(g, 1, 3, numeric(g))
    axis = g.axis(x.rank)

    def joined(depth: int) -> Value:
        shape = x.shape
        shape[axis] = g.one(0, 0, 1, 2)
        if depth == 0 or g.chance(0.3):
            return g.one(x, g.op("Neg", x)) if g.chance() else g.tensor(shape, x.dtype)
        parts = [link(g, joined(depth - 1)) for _ in range(g.between(1, 3))]
        return g.op(op, *parts, *parts[:1] * g.chance(0.1), axis=g.one(axis, axis % x.rank))

    inner = joined(2)
    return (
        g.op(op, inner, g.op("Neg", inner), axis=g.axis(x.rank))
        if g.chance(0.3)
        else g.op(op, inner, joined(1), axis=axis)
    )


@pattern("Split/rejoined", weight=0.7)
def rejoined_split(g: Builder, op: str) -> Value:
    x, count = source(g, 1, 3, numeric(g)), g.between(1, 3)
    axis = g.axis(x.rank)
    parts = g.ops(op, count, x, axis=axis, num_outputs=count)
    parts = g.one(parts, parts, parts, parts[::-1], parts[:1] * count, parts + parts[:1])
    return g.op("Neg", g.op("Concat", *(link(g, part) for part in parts), axis=g.one(axis, axis, g.axis(x.rank))))
