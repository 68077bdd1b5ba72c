"""Gathers, scatters, and operators whose sizes depend on data."""

import numpy as np

from ..arithmetic import indices, size
from ..builder import Builder
from ..draft import Value
from .registry import recipe


@recipe("Gather", weight=6)
def gather(g: Builder, op: str) -> Value:
    x = g.pick(1, dtype=None)
    limit = x.shape[axis := g.axis(x.rank)]
    index = g.operand(size(g, -limit, limit - 1)) if g.chance(0.3) else indices(g, limit)
    return g.op(op, x, g.op("Unsqueeze", index, axes=[0]) if g.chance(0.2) else index, axis=axis)


@recipe("GatherElements ScatterElements Scatter", weight=2.5)
def elements(g: Builder, op: str) -> Value:
    x = g.pick(1)
    axis = g.axis(x.rank)
    shape = [each if g.chance(0.8) else size(g, 0, each) for each in x.shape]
    shape[axis] = 1
    along = [-1 if i == axis % x.rank else 1 for i in range(x.rank)]
    index = g.op("Expand", g.op("Reshape", indices(g, x.shape[axis]), along), shape)
    return g.op(op, x, index, None if op == "GatherElements" else g.tensor(index.shape), axis=axis)


def coordinates(g: Builder, limits: list[int]) -> Value:
    """Every combination of an index for each axis, joined on a last axis, as PyTorch exports write it."""
    count = len(limits)
    columns = [
        g.op("Reshape", g.cast(indices(g, limit), np.int64), [-1 if j == i else 1 for j in range(count + 1)])
        for i, limit in enumerate(limits)
    ]
    if count == 1:
        return columns[0]
    shape = g.op("Shape", g.op("Add", *columns))
    return g.op("Concat", *(g.op("Expand", column, shape) for column in columns), axis=-1)


@recipe("GatherND", ms="GatherND", weight=2.5)
def gather_nd(g: Builder, op: str) -> Value:
    x = g.pick(1)
    if op == "GatherND" and x.rank > 1 and g.opset >= 12 and g.chance(0.3):
        index = g.tensor([x.shape[0], *[size(g)] * g.one(0, 1), g.between(1, x.rank - 1)], np.int64, 0, 1)
        return g.op(op, x, index, batch_dims=1)
    return g.op(op, x, coordinates(g, x.shape[: g.one(1, 2)]))


@recipe("ScatterND", weight=1.5)
def scatter_nd(g: Builder, op: str) -> Value:
    x = g.pick(1)
    index = coordinates(g, x.shape[: g.one(1, 2)])
    return g.op(op, x, index, g.tensor(index.shape[:-1] + x.shape[index.shape[-1] :]))


@recipe("TensorScatter", weight=0.6)
def tensor_scatter(g: Builder, op: str) -> Value:
    x = g.pick(2)
    shape, axis = x.shape, g.between(1, x.rank - 1)
    shape[axis] = size(g, 0, shape[axis])
    start = g.maybe(g.tensor(shape[:1], np.int64, 0, 1))
    return g.op(op, x, g.tensor(shape), start, axis=axis, mode=g.one("linear", "circular"))


@recipe("OneHot")
def one_hot(g: Builder, op: str) -> Value:
    x, depth = g.pick(0, 3, np.int64), size(g, 1, 8)
    return g.op(op, x, g.one(depth, [depth], 2.5), [0.0, 1.0], axis=g.maybe(g.axis(x.rank + 1)))


@recipe("NonZero", weight=3)
def non_zero(g: Builder, op: str) -> Value:
    found = g.op(op, x := g.pick())
    return g.op("GatherND", x, g.op("Transpose", found)) if g.chance(0.3) else found


@recipe("Compress", weight=1.5)
def compress(g: Builder, op: str) -> Value:
    x = g.pick(1)
    axis = g.axis(x.rank)
    mask = g.tensor([x.shape[axis]], np.bool_) if g.chance(0.7) else g.constant([g.chance() for _ in range(3)])
    if g.chance(0.1):
        return g.op(op, x, g.tensor(x.shape, np.bool_))
    return g.op(op, x, mask, axis=g.maybe(axis, 0.7))


@recipe("Unique", ms="Unique", weight=1.5)
def unique(g: Builder, op: str) -> list[Value]:
    if op != "Unique":
        return g.ops(op, 3, g.pick(1, 1))
    return g.ops(op, g.between(1, 4), x := g.pick(1), axis=g.maybe(g.axis(x.rank)), sorted=g.flag())


@recipe("NonMaxSuppression", weight=0.7)
def non_max_suppression(g: Builder, op: str) -> Value:
    scores = g.pick(3, 3)
    return g.op(op, g.tensor([scores.shape[0], scores.shape[2], 4]), scores, g.maybe([size(g)], 0.9), g.maybe([0.5]))


@recipe("Multinomial", weight=0.2)
def multinomial(g: Builder, op: str) -> Value:
    drawn = g.op(op, g.pick(2, 2), sample_size=g.between(1, 3), dtype=g.one(None, 6, 7))
    return g.op("Sub", drawn, drawn)


@recipe("TfIdfVectorizer", weight=0.3)
def tf_idf(g: Builder, op: str) -> Value:
    grams = {"ngram_counts": [0], "ngram_indexes": [0, g.between(1, 4)], "pool_int64s": [1, 2]}
    return g.op(op, g.pick(1, 2, np.int64), mode="TF", min_gram_length=1, max_gram_length=1, max_skip_count=0, **grams)
