"""An Expand before a node that broadcasts: the pass expands."""

import numpy as np

from ...builder import Builder
from ...draft import Value
from ..registry import pattern
from .parts import either_way, link, numbers, numeric, source, truths


def stretched(g: Builder, like: Value, kept: int = 0) -> Value:
    """A smaller tensor, expanded towards the shape of `like`. Its last `kept` axes are mostly whole already."""
    first = g.between(0, like.rank - kept)
    sizes = [size if g.chance(0.9 if at >= like.rank - kept else 0.4) else 1 for at, size in enumerate(like.shape)]
    small = g.tensor(sizes[first:], like.dtype, low=1, high=5)
    if g.chance(0.15):
        operator, neutral = g.one(("Mul", 1), ("Add", 0), ("Sub", 0))
        return link(g, g.op(operator, small, numbers(g, like.shape, like.dtype, [neutral])))
    target = [g.one(size, size, size, 1) if size != 1 else g.one(size, 1, 3) for size in like.shape]
    shape = g.op("Shape", like) if g.chance(0.4) else [*[g.one(1, 2)] * g.chance(0.15), *target]
    return link(g, g.op("Expand", small, shape))


@pattern("Expand/needless", weight=2, since=8)
def needless_expand(g: Builder, op: str) -> Value:
    x = source(g, 1, 4, numeric(g))
    wide, other = stretched(g, x), stretched(g, x) if g.chance(0.3) else x
    match g.one("arithmetic", "arithmetic", "test", "logic", "where", "again"):
        case "arithmetic":
            return either_way(g, g.one("Add", "Sub", "Mul", "Div", "Max", "Pow"), other, wide)
        case "test":
            return either_way(g, g.one("Equal", "Less", "Greater", "LessOrEqual", "BitwiseAnd"), wide, other)
        case "logic":
            mask = truths(g, x)
            return either_way(g, g.one("And", "Or", "Xor"), stretched(g, mask), mask)
        case "where":
            mask = truths(g, x)
            return g.op("Where", g.one(mask, stretched(g, mask)), *g.draw.sample([wide, other], 2))
        case _:
            return g.op(op, wide, [*[2] * g.chance(0.3), *(g.one(size, size, 1) for size in x.shape)])


@pattern("MatMul/expanded", since=8)
def expanded_product(g: Builder, op: str) -> Value:
    x = source(g, 2, 4, g.one(np.float32, np.float32, np.float64, np.int32))
    other = g.op("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
    if g.chance(0.2):
        other = g.tensor([x.shape[-1]], x.dtype)
    elif g.chance(0.3):
        other = g.op("Sin", other) if x.dtype.kind == "f" else other  # A sum of these shows its order.
    return either_way(g, op, stretched(g, x, 2), other)
