"""Operands for patterns, and the ways to spoil one that all share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from ...builder import Builder
from ...draft import Value

FACTORS = (-2, -1, -0.5, 0.25, 0.5, 1, 2, 4)
"""Products and quotients of these are exact, so a later Floor or Equal does not show another order of rounding."""
TERMS = (-3, -1, -0.5, 0, 0.25, 1, 2, 3)


def real(g: Builder) -> DTypeLike:
    return g.one(*[np.float32] * 7, np.float16, np.float64)


def numeric(g: Builder) -> DTypeLike:
    return g.one(np.int32, np.int64) if g.chance(0.2) else real(g)


def source(g: Builder, least: int = 0, most: int = 4, dtype: DTypeLike = np.float32) -> Value:
    """An earlier value, or an input with more constant sizes than most, since many passes need those."""
    if g.chance(0.55):
        return g.pick(least, most, dtype)
    return g.fresh(*(g.one(None, None, 1, 2, 3, 4, 6) for _ in range(g.between(least, most))), dtype=dtype)


def numbers(g: Builder, shape: Sequence[int], dtype: DTypeLike, choices: Sequence[float] = TERMS) -> Value:
    """A constant whose elements differ, so that a wrong order of them shows. Now and then it is an input."""
    drawn = np.array(g.draw.choices(choices, k=int(np.prod(shape))))
    return g.operand(drawn.reshape([int(size) for size in shape]).astype(dtype))


def beside(g: Builder, x: Value, choices: Sequence[float] = TERMS) -> Value:
    """A constant that broadcasts with `x`, and now and then gives it more axes or longer ones."""
    shape = [size if g.chance(0.25) else 1 for size in x.shape[g.between(0, x.rank) :]] * g.chance(0.6)
    if g.chance(0.12):
        shape = [*[g.one(1, 2)] * g.one(0, 1), *(g.one(0, 1, 3, 3) if size == 1 else 1 for size in x.shape)]
    return numbers(g, shape, x.dtype, choices)


def link(g: Builder, x: Value) -> Value:
    """A value in the middle of a pattern. Now and then it gets a second reader, or is offered to later recipes."""
    if g.chance(0.05):
        g.op(g.one("Shape", "Identity", "Transpose"), x)
    elif g.chance(0.07):
        g.pool.append(x)
    return x


def either_way(g: Builder, operator: str, a: Value, b: Value) -> Value:
    return g.op(operator, a, b) if g.chance(0.75) else g.op(operator, b, a)


def affine(g: Builder, x: Value, operator: str, shape: Sequence[int] | None = None) -> Value:
    """An Add, Sub, Mul or Div with a constant."""
    choices = (FACTORS if x.dtype.kind == "f" else (-2, 1, 2, 3)) if operator in ("Mul", "Div") else TERMS
    constant = beside(g, x, choices) if shape is None else numbers(g, shape, x.dtype, choices)
    return either_way(g, operator, link(g, x), constant)


def shuffled(g: Builder, rank: int) -> list[int]:
    return g.draw.sample(range(rank), rank)


def truths(g: Builder, x: Value) -> Value:
    return g.cast(x, np.bool_)
