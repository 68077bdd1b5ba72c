"""Sequences and optionals."""

import numpy as np
from onnx import TensorProto

from ..arithmetic import combine, size
from ..builder import Builder
from ..draft import UnfitError, Value, type_proto
from .registry import recipe

FLOATS = "seq(tensor(float))"


def sequence(g: Builder) -> Value:
    """A sequence of float tensors that is not empty."""
    existing = [value for value in g.pool if value.kind == FLOATS and value.data]
    if existing and g.chance(0.8):
        return existing[-1]
    made = construct(g, "SequenceConstruct") if g.chance() else split(g, "SplitToSequence")
    if not made.data:
        raise UnfitError("an empty sequence")
    return made


def sibling(g: Builder, x: Value) -> Value:
    """A tensor like `x`, which may differ in one axis or in everything."""
    shape = x.shape
    if shape and g.chance():
        shape[g.axis(x.rank)] = size(g, 0, 8)
    return g.one(x, g.tensor(shape, x.dtype)) if g.chance(0.85) else g.pick(dtype=x.dtype)


def position(g: Builder, items: Value) -> int:
    return size(g, -len(items.data), len(items.data) - 1)


@recipe("SequenceConstruct")
def construct(g: Builder, op: str) -> Value:
    return g.op(op, x := g.pick(), *(sibling(g, x) for _ in range(g.between(0, 2))))


@recipe("SplitToSequence", weight=1.5)
def split(g: Builder, op: str) -> Value:
    x = g.pick(1)
    total = x.shape[axis := g.axis(x.rank)]
    parts = g.one(None, size(g, 1, 4), [first := size(g, 0, total), combine(g, "Sub", total, first)])
    return g.op(op, x, parts, axis=axis, keepdims=g.flag())


@recipe("SequenceEmpty", weight=0.4)
def empty(g: Builder, op: str) -> Value:
    return g.op("SequenceInsert", g.op(op, dtype=g.maybe(TensorProto.FLOAT)), g.pick())


@recipe("SequenceInsert")
def insert(g: Builder, op: str) -> Value:
    items = sequence(g)
    return g.op(op, items, sibling(g, g.op("SequenceAt", items, 0)), g.maybe(position(g, items)))


@recipe("SequenceAt SequenceErase", weight=2.5)
def at(g: Builder, op: str) -> Value:
    items = sequence(g)
    return g.op(op, items, g.maybe(position(g, items), 1 if op == "SequenceAt" else 0.6))


@recipe("SequenceLength")
def length(g: Builder, op: str) -> Value:
    return g.op("Range", 0, g.op(op, sequence(g)), 1)


@recipe("ConcatFromSequence", weight=2)
def concat(g: Builder, op: str) -> Value:
    items, stack = sequence(g), g.one(0, 1)
    return g.op(op, items, axis=g.axis(max(1, items.data[0].ndim + stack)), new_axis=g.spelled(stack))


@recipe("Optional OptionalGetElement OptionalHasElement", weight=1.2)
def optional(g: Builder, op: str) -> Value:
    held = g.pick() if g.chance(0.7) else sequence(g)
    if op != "OptionalGetElement" and g.chance(0.3):
        held = g.op("Optional", type=type_proto(held.kind))
    elif op == "Optional" or g.opset < 18 or g.chance(0.8):
        held = g.op("Optional", held)
    if op == "OptionalHasElement":
        return g.op("Range", 0, g.cast(g.op(op, held), np.int64), 1)
    return held if op == "Optional" else g.op(op, held)
