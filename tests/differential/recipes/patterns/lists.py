"""Sequences that are built and read at constant places: the pass sequences."""

from ...arithmetic import size
from ...builder import Builder
from ...draft import Value
from ..registry import pattern
from .parts import numeric, source


@pattern("SequenceInsert/built", weight=1.5, since=11)
def built_sequence(g: Builder, op: str) -> Value:
    x, length = source(g, 0, 3), g.between(0, 3)

    def item() -> Value:
        return g.op("Add", x, g.constant(g.between(0, 9), x.dtype))

    items = g.op("SequenceConstruct", *(item() for _ in range(length))) if length else g.op("SequenceEmpty")
    for _ in range(g.between(int(not length), 3)):
        if length > 1 and g.chance(0.3):
            items, length = g.op("SequenceErase", items, g.maybe(g.between(-length, length - 1))), length - 1
        else:
            items, length = g.op(op, items, item(), g.maybe(g.between(-length, length))), length + 1
    if g.chance():
        return g.op("SequenceAt", items, g.between(-length, length - 1) if g.chance(0.8) else size(g, 0, length - 1))
    stacks = not x.rank or g.chance()
    return g.op("ConcatFromSequence", items, axis=g.axis(x.rank + stacks), new_axis=g.spelled(int(stacks)))


@pattern("SplitToSequence/read", weight=1.5, since=11)
def read_parts(g: Builder, op: str) -> list[Value]:
    x = source(g, 1, 3, numeric(g))
    axis = g.axis(x.rank)
    first = g.between(0, x.shape[axis])
    parts = g.op(op, x, g.one(None, None, 1, 2, 3, [first, x.shape[axis] - first]), axis=axis, keepdims=g.flag())
    if g.chance(0.1):
        g.op("SequenceLength", parts)
    count = len(parts.data)
    return [g.op("SequenceAt", parts, g.between(-count, count - 1)) for _ in range(g.between(1, 3))]
