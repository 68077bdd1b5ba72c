"""Sizes computed from other sizes, in the ways that exporters write."""

import numpy as np
from numpy.typing import DTypeLike

from .builder import Builder
from .draft import Size, UnfitError, Value

SCALES = [0.25, 0.5, 0.5, 0.7, 0.75, 1.0, 1.3, 1.5, 2.0, 2.0, 1 / 3, 0.6, 3.0]


def formula(g: Builder, depth: int) -> Value:
    """An int64 vector of one element, which may be negative."""
    if depth == 0:
        if g.chance(0.04):
            return g.fresh(1, dtype=np.int64, low=-3, high=9)
        return g.operand([g.draw.choice(g.pick(1, 6, None).shape)])
    a = formula(g, depth - 1)

    def other() -> Value:
        return formula(g, g.between(0, depth - 1)) if g.chance(0.4) else g.constant([g.one(-3, -2, -1, 1, 2, 2, 3, 4)])

    match g.one("ring", "ring", "ring", "divide", "divide", "extreme", "sign", "float", "where", "narrow", "count"):
        case "ring":
            return g.op(g.one("Add", "Sub", "Sub", "Mul"), *g.draw.sample([a, other()], 2))
        case "divide":
            return g.op("Div", a, other()) if g.chance(0.6) else g.op("Mod", a, other(), fmod=g.flag())
        case "extreme" if g.opset >= 12:
            if g.chance(0.2):
                return g.op("Clip", a, g.maybe(g.between(-1, 3)), g.maybe(g.between(2, 8)))
            return g.op(g.one("Min", "Max"), a, other())
        case "sign":
            return g.op(g.one("Neg", "Neg", "Abs", "Sign"), a) if g.chance(0.8) else g.op("Pow", a, [2])
        case "float":
            real = floats(g, a, g.one(np.float32, np.float32, np.float32, np.float64, np.float16), g.one(1, 1, 2, 3))
            return g.cast(g.op(g.one("Floor", "Floor", "Ceil", "Ceil", "Round", "Identity"), real), np.int64)
        case "where" if g.opset >= 9:
            return g.op("Where", compare(g, a, other()), *g.draw.sample([a, other()], 2))
        case "narrow":
            return g.cast(g.cast(a, g.one(np.int32, np.int32, np.uint8, np.int8, np.bool_, np.uint64)), np.int64)
        case _:
            reduce = g.one("ReduceProd", "ReduceProd", "ReduceSum", "ReduceMax", "ReduceMin")
            return g.op(reduce, g.op("Concat", a, other(), axis=0))


def floats(g: Builder, number: Value, dtype: DTypeLike, steps: int) -> Value:
    """An integer after some steps of float arithmetic, with constants, with itself, and with other sizes."""
    start = real = g.cast(number, dtype)
    for _ in range(steps):
        constant = g.constant([g.one(*SCALES, -0.5, 0.1, 5.0, 37.0)], dtype)
        match g.one(*["constant"] * 6, "reversed", "size", "itself", "clamp", "root", "cast"):
            case "constant":
                real = g.op(g.one("Mul", "Mul", "Div", "Div", "Add", "Sub"), real, constant)
            case "reversed":
                real = g.op(g.one("Mul", "Sub"), constant, real)
            case "size":
                real = g.op(
                    g.one("Mul", "Div", "Add"), real, g.op("Max", g.cast(formula(g, 0), dtype), g.constant([1], dtype))
                )
            case "itself":
                real = g.op(g.one("Mul", "Add", "Sub"), real, start)
            case "clamp":
                real = (
                    g.op(g.one("Min", "Max"), real, constant) if g.chance() else g.op(g.one("Relu", "Abs", "Neg"), real)
                )
            case "root":
                square = g.op("Mul", real, real)
                real = g.op("Sqrt", square) if g.chance() else g.op("Pow", square, g.constant([0.5], dtype))
            case _:
                real = g.cast(g.cast(real, g.one(np.float32, np.float64)), dtype)
    return real


def recast(g: Builder, number: Value) -> Value:
    """An int64 by way of a type that may not hold it."""
    return g.cast(g.cast(number, g.one(np.int32, np.int32, np.uint32, np.uint64, np.float32, np.float64)), np.int64)


def compare(g: Builder, a: Value, b: Value) -> Value:
    test = g.op(g.one("Equal", "Less", "Greater", *["LessOrEqual", "GreaterOrEqual"] * (g.opset >= 12)), a, b)
    return g.op("Not", test) if g.chance(0.2) else test


def condition(g: Builder) -> Value:
    """A bool vector of one element: a test of sizes, a constant, or an input."""
    if g.chance(0.3):
        return g.fresh(1, dtype=np.bool_, low=0, high=2) if g.chance(0.8) else g.constant([g.chance()])
    test = compare(g, formula(g, g.one(0, 0, 1)), formula(g, 0) if g.chance(0.3) else g.constant([g.between(0, 6)]))
    return g.op(g.one("And", "Or", "Xor"), test, condition(g)) if g.chance(0.2) else test


def size(g: Builder, low: int = 0, high: int = 24) -> int:
    """A constant or a computed size, which is from `low` to `high` in the concrete run."""
    for _ in range(2 if g.chance(0.7) else 0):
        try:
            with g.attempt():
                value = formula(g, g.one(0, 1, 1, 2, 3))
                if not low <= value.data[0] <= high:
                    raise UnfitError("out of range")
                return Size(value.data[0], value)
        except UnfitError:
            continue
    return g.between(low, min(high, max(low, 0) + 5))


def combine(g: Builder, operator: str, a: int, b: int) -> Size:
    value = g.op(operator, [a], [b])
    return Size(value.data[0], value)


def indices(g: Builder, limit: int) -> Value:
    """A vector of indices into an axis of size `limit`: a range, a constant or an input."""
    if g.opset < 11 or g.chance(0.3):
        if g.chance():
            return g.constant(g.several(g.between(0, 3), -limit if g.opset >= 11 else 0, limit - 1), np.int64)
        return g.fresh(None, dtype=g.one(np.int64, np.int64, np.int32), low=0, high=int(min(limit, 2)))
    count = limit if g.chance(0.3) else size(g, 0, limit)
    match g.one("up", "up", "down", "offset", "negative", "sliced", "floats"):
        case "up":
            return g.op("Range", g.one(0, 0, 1), count, g.one(1, 1, 2, 3))
        case "down":
            return g.op("Range", combine(g, "Sub", count, 1), -1, g.one(-1, -2))
        case "offset":
            return g.op("Add", g.op("Range", 0, count, 1), size(g, 0, limit - count))
        case "floats":
            real = g.cast(g.op("Range", 0, count, 1), np.float32)
            real = g.op(g.one("Mul", "Div"), real, g.constant(g.one(1, 2, 3, 0.5, 0.7, -1), np.float32))
            if g.chance():
                real = g.op(g.one("Add", "Sub"), *g.draw.sample([real, g.cast(formula(g, 0), np.float32)], 2))
            return g.cast(g.op(g.one("Floor", "Ceil", "Identity"), real), np.int64)
        case "negative":
            return g.op(g.one("Sub", "Mul"), -1, g.op("Range", 0, count, 1))
        case _:
            return g.op("Slice", g.constant(np.arange(limit + g.one(0, 2))), starts=[g.one(0, 1)], ends=[count])
