"""Nodes that only move or regroup axes: the passes on Transposes, Reshapes and reductions."""

import math

import numpy as np

from ...arithmetic import combine
from ...builder import Builder
from ...draft import Value
from ..registry import pattern
from .parts import affine, link, numbers, numeric, real, shuffled, source, truths

REDUCTIONS = ["Sum", "Sum", "Mean", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp"]


def reduced(g: Builder, x: Value, axes: list[int] | None, keepdims: int | None) -> Value:
    noop = g.maybe(1, 0.1 if axes else 0.4)
    return g.op(f"Reduce{g.one(*REDUCTIONS)}", x, axes=axes, keepdims=keepdims, noop_with_empty_axes=noop)


def in_any_order(g: Builder, x: Value, order: list[int], earlier: list[Value]) -> Value:
    """A node that could also run before the Transpose by `order`, or now and then one that could not."""
    match g.one("unary", "unary", "constant", "constant", "pair", "pair", "concat", "split", "pad", "reduce", "other"):
        case "unary":
            return g.op(g.one("Relu", "Neg", "Abs", "Sign", "Floor", "Sigmoid", "Tanh", "LeakyRelu", "Clip"), x)
        case "constant":
            return affine(g, x, g.one("Add", "Sub", "Mul", "Div"))
        case "pair":
            before = [x.shape[order.index(axis)] if g.chance(0.8) else 1 for axis in range(x.rank)]
            other = (
                g.op("Transpose", g.tensor(before, x.dtype), perm=order)
                if g.chance()
                else g.one(*earlier, g.partner(x))
            )
            if g.chance(0.2):
                return g.op("Where", truths(g, other), x, other)
            return g.op(g.one("Add", "Sub", "Mul", "Max", "Min", "Sum", "PRelu"), x, link(g, other))
        case "concat":
            axis = g.axis(x.rank)
            row = [1 if at == axis % x.rank else size for at, size in enumerate(x.shape)]
            return g.op("Concat", x, numbers(g, row, x.dtype) if g.chance(0.3) else g.one(x, *earlier), axis=axis)
        case "split":
            axis = g.axis(x.rank)
            if g.chance():
                return g.one(*g.ops("Split", 2, x, axis=g.maybe(axis, 0.8), num_outputs=2))
            return g.one(*g.ops("Split", 2, x, axis=axis, split=[1, int(x.shape[axis]) - 1]))
        case "pad":
            axes = g.axes(x.rank) if g.opset >= 18 and g.chance() else None
            pads = g.several(2 * (len(axes) if axes else x.rank), g.one(0, 0, -1), 1)
            return g.op("Pad", x, pads=pads, axes=axes, mode=g.one(None, None, "edge", "reflect"))
        case "reduce":
            return reduced(g, x, g.maybe(g.axes(x.rank), 0.8), g.one(None, 1))
        case _:
            return g.op(g.one("Softmax", "Hardmax"), x) if g.chance() else g.op("CumSum", x, 0)


@pattern("Transpose/region", weight=6)
def transposed_region(g: Builder, op: str) -> Value:
    x = source(g, 2, 4, numeric(g))
    order = shuffled(g, x.rank) if g.chance(0.9) else list(range(x.rank))[::-1]
    values = [g.op(op, x, perm=None if order == sorted(order, reverse=True) and g.chance() else order)]
    for _ in range(g.between(1, 4)):
        if values[-1].rank == x.rank:
            values.append(in_any_order(g, link(g, values[-1]), order, values))
    back = [order.index(axis) for axis in range(x.rank)]
    if g.chance(0.2):
        g.op(op, g.one(*values), perm=g.one(back, shuffled(g, x.rank)))
    return g.op(op, link(g, values[-1]), perm=back if g.chance(0.8) else shuffled(g, x.rank))


def regrouped(g: Builder, x: Value) -> Value:
    """A Reshape that joins two axes or splits one, with each kind of entry in its target."""
    shape, at = x.shape, g.between(0, x.rank - 1)
    if x.rank > 1 and at and g.chance():
        shape[at - 1 : at + 1] = [combine(g, "Mul", *shape[at - 1 : at + 1]) if g.chance() else -1]
    elif x.rank and g.chance(0.8):
        factor = g.one(*(each for each in (1, 2, 2, 3, 3) if shape[at] % each == 0))
        shape[at : at + 1] = g.draw.sample([factor, combine(g, "Div", shape[at], factor) if g.chance() else -1], 2)
    else:
        shape = g.draw.sample(shape, x.rank)
    allowzero = g.maybe(1, 0.25)
    copies = [not allowzero and at < x.rank and size == x.shape[at] and g.chance(0.4) for at, size in enumerate(shape)]
    target = [0 if copy else int(size) if g.chance(0.2) else size for size, copy in zip(shape, copies, strict=True)]
    return g.op("Reshape", x, target, allowzero=allowzero)


def rearranged(g: Builder, x: Value) -> Value:
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    match g.one("reshape", "reshape", "reshape", "transpose", "transpose", "unsqueeze", "squeeze", "flatten", "odd"):
        case "transpose" if x.rank:
            return g.op("Transpose", x, perm=g.maybe(shuffled(g, x.rank), 0.9))
        case "unsqueeze":
            return g.op("Unsqueeze", x, axes=g.axes(x.rank + 1, 1))
        case "squeeze" if ones:
            return g.op("Squeeze", x, axes=g.maybe([g.one(*ones)], 0.7))
        case "flatten":
            return g.op("Flatten", x, axis=g.between(-x.rank if g.opset >= 11 else 0, x.rank))
        case "odd" if ones and g.chance():
            return g.op("Gather", x, g.one(0, -1, [0], [[0]], [0, 0]), axis=g.one(*ones))
        case "odd":
            return g.op("Expand", x, [g.one(1, 1, 2), *[1] * x.rank])
        case _:
            return regrouped(g, x)


@pattern("Reshape/chain", weight=4)
def reshape_chain(g: Builder, _: str) -> Value:
    x = source(g, 1, 4, numeric(g))
    for _step in range(g.between(2, 6)):
        if g.chance(0.1):
            rearranged(g, x)
        x = rearranged(g, link(g, x))
    return x


@pattern("ReduceMean/transposed", weight=1)
def transposed_reduction(g: Builder, op: str) -> Value:
    """Its terms are not exact, so another order of them shows. That is why it returns its input."""
    x = source(g, 2, 4)
    order = shuffled(g, x.rank)
    turned = g.op("Transpose", g.op("Sin", x), perm=order)
    y = reduced(g, turned, g.axes(x.rank), 1) if g.chance() else g.op(op, turned, axes=g.axes(x.rank))
    y = g.op("Sub", turned, y) if g.chance() else y
    g.op("Transpose", y, perm=[order.index(axis) for axis in range(x.rank)])
    return x


@pattern("Reshape/detour", weight=2)
def detour(g: Builder, _: str) -> Value:
    x = source(g, 0, 3, numeric(g))
    values = [rearranged(g, x)]
    for _step in range(g.between(1, 4)):
        y = link(g, values[-1])
        match g.one("unary", "number", "number", "pair", "constant", "clip", "where"):
            case "unary":
                y = g.op(g.one("Relu", "Neg", "Abs", "Sigmoid"), y)
            case "number":
                y = affine(g, y, g.one("Add", "Sub", "Mul"), [1] * g.between(0, y.rank + 1))
            case "pair":
                y = g.op(g.one("Add", "Mul", "Max", "PRelu"), y, g.one(*values))
            case "constant":
                y = affine(g, y, "Add") if g.chance() else g.op("PRelu", y, numbers(g, [1] * g.one(0, 1, 2), y.dtype))
            case "clip":
                y = g.op("Clip", y, max=g.constant(1, y.dtype))
            case _:
                y = g.op("Where", truths(g, y), g.constant([3], y.dtype), g.one(*values))
        values.append(y)
    return g.op("Reshape", values[-1], x.shape) if g.chance(0.4) else rearranged(g, values[-1])


@pattern("Squeeze/bare", weight=0.6)
def bare_squeeze(g: Builder, op: str) -> Value:
    x = g.fresh(*(g.one(1, 1, 2, 3, None) for _ in range(g.between(1, 4))), dtype=numeric(g))
    if g.chance():
        x = g.op("Concat", x, x, axis=g.axis(x.rank))
    return g.op("Abs", g.op(op, g.op("Neg", x), axes=g.maybe([], 0.1)))


@pattern("ReduceSum/regrouped", weight=1.5)
def regrouped_reduction(g: Builder, _: str) -> Value:
    x = source(g, 1, 4, numeric(g))
    axes, keeps = g.axes(x.rank), g.one(0, 0, 1, None)
    y = link(g, reduced(g, x, g.one(axes, axes, axes, axes, None, []), keeps))
    if g.chance(0.3):
        return rearranged(g, y)
    return g.op("Unsqueeze" if keeps == 0 else "Squeeze", y, axes=axes if g.chance(0.8) else g.axes(x.rank, len(axes)))


@pattern("ReduceMean/single", weight=0.7)
def single_element(g: Builder, _: str) -> Value:
    x = source(g, 1, 3, real(g) if g.chance(0.9) else np.int32)
    if g.chance(0.3):
        return g.op("GlobalAveragePool", g.op("Reshape", x, [1, -1, 1, math.gcd(x.shape[-1], g.one(1, 1, 2))]))
    axis = g.axis(x.rank + 1)
    axes = g.one([axis], [axis], [axis], g.axes(x.rank + 1), None)
    return reduced(g, g.op("Unsqueeze", x, axes=[axis]), axes, g.one(0, 1, None))
