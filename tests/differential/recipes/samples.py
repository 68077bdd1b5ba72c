"""Recipes that work on the axis of the samples: as models of one sample do, and as those of a batch do.

The second kind is often built with a slip that hands one sample another's elements, and leaves the shapes right.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from ..arithmetic import combine
from ..builder import INT64_MAX, INT64_MIN, Builder
from ..draft import UnfitError, Value
from .control import body, graph
from .registry import batch_recipe


def filled(g: Builder, least: int = 1, most: int = 4) -> Value:
    if not (x := g.pick(least, most)).data.size:
        raise UnfitError("empty")
    return x


def table(g: Builder, shape: Sequence[int], dtype: DTypeLike = np.float32, low: int = -2, high: int = 3) -> Value:
    """A constant whose elements differ, so that their order shows."""
    if math.prod(shape) > 600:
        raise UnfitError("too large")
    return g.constant(np.reshape(g.several(math.prod(shape), low, high - 1), shape), dtype)


def own(g: Builder, shape: Sequence[int], dtype: DTypeLike = np.float32, low: int = -2, high: int = 3) -> Value:
    """A tensor of this shape that differs from sample to sample, even if it has no axis for them."""
    if shape and shape[0] == max(g.batch, 1) and g.chance(0.8):
        return g.samples(*shape[1:], dtype=dtype, low=low, high=high)
    x = g.samples(*shape, dtype=dtype, low=low, high=high)
    return g.op("Squeeze", x, axes=[0]) if x.shape[0] == 1 and g.chance() else g.op("Gather", x, g.constant(0))


def either(g: Builder, shape: Sequence[int], dtype: DTypeLike = np.float32, low: int = -2, high: int = 3) -> Value:
    return g.one(own, table)(g, shape, dtype, low, high)


def places(g: Builder, shape: Sequence[int], limit: int) -> Value:
    """Indices into an axis of this size. Those from the end must not reach into the sample before."""
    low = -limit if g.opset >= 11 and g.chance() else 0
    return g.one(own, own, table)(g, shape, np.int64, int(low), int(limit))


@batch_recipe("Squeeze/batch", weight=3)
def drop_batch(g: Builder, op: str) -> Value:
    x = filled(g)
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    if ones and g.chance(0.7):
        return g.op(op, x, axes=g.maybe(ones[: g.one(1, 1, 4)], 0.7))
    return g.op("Gather", x, g.constant(g.one(0, -1) if g.opset >= 11 else 0), axis=ones[0] if ones else 0)


@batch_recipe("Reshape/constant", weight=4)
def regroup(g: Builder, op: str) -> Value:
    """A target of numbers, which need not keep any axis."""
    x = filled(g, 0)
    target, left = [1] * g.between(1, 4), x.data.size
    for factor in (2, 2, 2, 3, 3, 5, 7):
        if left % factor == 0:
            target[g.between(0, len(target) - 1)] *= factor
            left //= factor
    target[-1] *= left
    target = [1, *target] if len(target) < 4 and g.chance(0.4) else target
    if g.chance(0.4):
        target[g.between(0, len(target) - 1)] = -1
    return g.op(op, x, target)


@batch_recipe("ReduceSum/whole", weight=2)
def standardize(g: Builder, op: str) -> Value:
    x = filled(g)
    axes = g.one(None, None, [0], [0, x.rank - 1][: x.rank])
    whole = g.op(g.one(op, op, "ReduceMax", "ReduceMin", "ReduceL1"), x, axes=axes, keepdims=g.one(0, 1))
    return g.op(g.one("Sub", "Mul"), x, whole) if g.chance(0.7) else whole


@batch_recipe("Gather/samples", weight=3)
def look_up(g: Builder, op: str) -> Value:
    x = filled(g) if g.chance(0.75) else table(g, g.several(g.between(1, 3), 1, 4))
    axis = g.axis(x.rank)
    if g.chance(0.3):
        return g.op(op, x, g.op("ArgMax", x, axis=axis % x.rank, keepdims=g.one(0, 1)), axis=axis)
    return g.op(op, x, places(g, [g.one(1, 1, 2, 3) for _ in range(g.between(0, 2))], x.shape[axis]), axis=axis)


@batch_recipe("GatherElements/samples", since=11)
@batch_recipe("ScatterElements/samples", weight=1.5, since=11)
def elements(g: Builder, op: str) -> Value:
    x = filled(g) if g.chance(0.75) else table(g, g.several(g.between(1, 3), 1, 4))
    axis, shape = g.axis(x.rank), [each if g.chance(0.8) else g.between(1, each) for each in x.shape]
    is_summed = op == "ScatterElements" and g.opset >= 16 and g.chance()
    # The order in which a scatter writes one place twice is not defined.
    shape[axis] = g.between(1, 3) if op == "GatherElements" or is_summed else 1
    index = places(g, shape, x.shape[axis])
    if op == "GatherElements":
        return g.op(op, x, index, axis=axis)
    return g.op(op, x, index, either(g, shape), axis=axis, reduction="add" if is_summed else None)


@batch_recipe("GatherND/samples", weight=1.5, since=12)
@batch_recipe("ScatterND/samples", weight=1.5, since=11)
def coordinates(g: Builder, op: str) -> Value:
    x = filled(g) if g.chance(0.75) else table(g, g.several(g.between(1, 3), 1, 4))
    skipped = g.between(0, x.rank - 1) if op == "GatherND" and g.chance() else 0
    depth, is_summed = g.between(1, x.rank - skipped), op == "ScatterND" and g.opset >= 16 and g.chance()
    rows = [*x.shape[:skipped], *g.several(g.between(0, 2), 1, 3 if op == "GatherND" or is_summed else 1)]
    columns = [places(g, [*rows, 1], limit) for limit in x.shape[skipped : skipped + depth]]
    index = g.op("Concat", *columns, axis=-1) if depth > 1 else columns[0]
    if op == "GatherND":
        return g.op(op, x, index, batch_dims=skipped)
    return g.op(op, x, index, either(g, [*rows, *x.shape[depth:]]), reduction="add" if is_summed else None)


@batch_recipe("Concat/constant", weight=2)
def join(g: Builder, op: str) -> Value:
    x = filled(g)
    axis, shape = g.one(0, g.axis(x.rank)), x.shape
    shape[axis] = g.between(1, 3)
    parts = [x, table(g, shape), *([own(g, shape)] if g.chance(0.3) else [])]
    return g.op(op, *g.draw.sample(parts, len(parts)), axis=axis)


@batch_recipe("MatMul/samples", weight=3)
def product(g: Builder, op: str) -> Value:
    x, is_left = filled(g), g.chance(0.6)
    if x.rank > 1 and g.chance(0.15):
        return g.op(op, x, g.op("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2]))
    inner = x.shape[-1 if is_left else -min(2, x.rank)]
    stack = [*[g.one(1, 2)] * g.one(0, 0, 1), *(g.between(1, 3) if s == 1 else g.one(s, 1) for s in x.shape[:-2])]
    matrix = [inner, g.between(1, 3)][:: 1 if is_left else -1]
    other = either(g, [inner] if g.chance(0.2) else [*stack[g.between(0, len(stack)) :], *matrix])
    return g.op(op, x, other) if is_left else g.op(op, other, x)


@batch_recipe("Gemm/samples", weight=1.5)
def gemm(g: Builder, op: str) -> Value:
    rows, inner, columns = (g.one(1, 1, 2, 3) for _ in range(3))
    flip_a, flip_b, a = g.one(0, 1), g.one(0, 1), g.maybe(filled(g, 2, 2), 0.6)
    rows, inner = a.shape[:: -1 if flip_a else 1] if a else (rows, inner)
    a = a or either(g, [rows, inner][:: -1 if flip_a else 1])
    b = either(g, [inner, columns][:: -1 if flip_b else 1])
    c = either(g, g.one([], [columns], [rows, 1], [1, columns], [rows, columns]))
    scales = {"alpha": g.maybe(0.5), "beta": g.maybe(2.0)}
    return g.op(op, a, b, c if g.opset < 11 else g.maybe(c), transA=flip_a, transB=flip_b, **scales)


@batch_recipe("Einsum/samples", weight=1.5, since=12)
def einsum(g: Builder, op: str) -> Value:
    x = filled(g)
    sizes = dict(zip(g.draw.sample("abcnB", x.rank), x.shape, strict=True))
    terms = ["".join(sizes)]
    sizes["z"] = g.between(1, 3)
    terms.append("".join(g.draw.sample(list(sizes), g.between(1, min(3, len(sizes))))))
    used = sorted(set("".join(terms)))
    result = "->" + "".join(g.draw.sample(used, g.between(0, len(used)))) if g.chance(0.8) else ""
    return g.op(op, x, either(g, [sizes[letter] for letter in terms[1]]), equation=",".join(terms) + result)


@batch_recipe("Add/samples", weight=2)
def broadcast(g: Builder, op: str) -> Value:
    """The other operand may stretch the axis that holds the samples, or have more axes."""
    x = filled(g, 0, 3)
    shape = [*g.several(g.one(0, 0, 1), 1, 3), *(g.between(1, 3) if s == 1 else g.one(s, 1) for s in x.shape)]
    return g.op(g.one(op, "Mul", "Sub"), *g.draw.sample([x, either(g, shape[g.between(0, len(shape)) :])], 2))


@batch_recipe("Conv/samples", weight=0.7)
def convolution(g: Builder, op: str) -> Value:
    """The kernel or the bias may come from the sample, as in a tracker that correlates two images."""
    x, maps = filled(g, 3, 4), g.between(1, 3)
    kernel = [g.between(1, min(2, size)) for size in x.shape[2:]]
    if g.chance(0.3):
        return g.op("ConvTranspose", x, either(g, [x.shape[1], maps, *kernel]), g.maybe(table(g, [maps])))
    return g.op(op, x, either(g, [maps, x.shape[1], *kernel]), g.maybe(either(g, [maps])))


@batch_recipe("Clip/samples", since=11)
def scalar_operand(g: Builder, op: str) -> Value:
    """An operand that the operator takes only as one number differs from sample to sample."""
    x = filled(g)
    match g.one(op, op, "Pad", "Where", "Trilu", "Slice"):
        case "Pad":
            return g.op("Pad", x, g.several(2 * x.rank, 0, 1), own(g, []))
        case "Where":
            return g.op("Where", own(g, [], np.bool_, 0, 2), x, either(g, x.shape[-1:]))
        case "Trilu":
            return g.op("Trilu", x, own(g, [], np.int64))
        case "Slice":
            start = own(g, [1], np.int64, 0, int(x.shape[-1]))
            return g.op("Slice", x, start, g.op("Add", start, [1]), [x.rank - 1])
        case _:
            return g.op(op, x, g.maybe(own(g, [], high=1), 0.8), g.maybe(either(g, [], low=0)))


@batch_recipe("If/samples", weight=1.2, since=11)
def own_branch(g: Builder, op: str) -> Value:
    """Each sample takes its own branch, or all take one in which only some results depend on them."""
    x, branches = filled(g, 0), []
    test = g.op("Greater", g.op("ReduceSum", x, keepdims=0), 0.0) if g.chance() else g.fresh(dtype=np.bool_, low=0)
    for _ in range(2):
        with body(g) as nodes:
            other = either(g, x.shape)
            branches.append(graph(g, nodes, [], [g.one(other, g.op("Sub", x, other), g.op("Neg", x))]))
    return g.op(op, test, then_branch=branches[0], else_branch=branches[1])


@batch_recipe("Loop/samples", weight=1.5, since=11)
def recurrence(g: Builder, op: str) -> list[Value]:
    """A state that starts as a constant, and takes in one step of a sample on each trip."""
    x = filled(g)
    axis = g.between(0, x.rank - 1)
    initial = g.one(table, table, own)(g, [*x.shape[:axis], *x.shape[axis + 1 :]])
    state = g.given("state", initial.kind, initial.data)
    if g.chance(0.4):
        row = g.given("row", x.kind, np.asarray(x.data.take(0, axis)))
        with body(g) as nodes:
            passed = g.op("Sub", row, state)
            closed = graph(g, nodes, [state, row], [passed, g.one(passed, state)])
        stacked = g.maybe([g.axis(x.rank)])
        return g.ops(
            "Scan", 2, initial, x, body=closed, num_scan_inputs=1, scan_input_axes=[axis], scan_output_axes=stacked
        )
    trip, go = g.given("i", "tensor(int64)", np.array(0)), g.given("go", "tensor(bool)", np.array(True))
    with body(g) as nodes:
        passed = g.op("Sub", g.op("Gather", x, trip, axis=axis), state)
        more = g.op("Less", g.op("ReduceSum", passed, keepdims=0), 2.0) if g.chance(0.1) else go
        closed = graph(g, nodes, [trip, go, state], [more, passed, g.one(passed, state)], exact=[trip, go])
    return g.ops(op, 2, x.shape[axis], True, initial, body=closed)


@batch_recipe("Reshape/heads", weight=2, since=9)
def heads(g: Builder, op: str) -> Value:
    """The batch is merged with the next axis and taken out again, either of them now and then in the other order."""
    x = filled(g, 2)
    batch, count, *rest = x.shape
    swap = [1, 0, *range(2, x.rank)]
    merged = g.op(op, g.op("Transpose", x, perm=swap) if g.chance(0.3) else x, [-1, *rest])
    if g.chance():
        row = g.samples(*rest)
        if g.chance():
            repeated = g.op("Tile", row, [count, *[1] * len(rest)])
        else:
            repeated = g.op(op, g.op("Expand", g.op("Unsqueeze", row, axes=[1]), [1, count, *rest]), [-1, *rest])
        merged = g.op("Add", merged, repeated)
    match g.one("back", "back", "swapped", "merged"):
        case "back":
            return g.op(op, merged, [g.one(batch, -1), count, *rest])
        case "swapped":
            return g.op("Transpose", g.op(op, merged, [count, g.one(batch, -1), *rest]), perm=swap)
        case _:
            return merged


@batch_recipe("Range/counting", weight=2, since=11)
def counting(g: Builder, op: str) -> Value:
    """`x[arange(batch), index]`, by coordinates or by offsets into the merged axes."""
    x = filled(g, 2)
    batch, length, *rest = x.shape
    rows = g.op(op, 0, batch, 1) if g.chance(0.85) else g.op(op, combine(g, "Sub", batch, 1), -1, -1)
    index = g.samples(dtype=np.int64, low=g.one(0, 0, -1), high=int(length))
    match g.one("offsets", "offsets", "pairs", "scatter", "rows"):
        case "offsets":
            offsets = g.op("Add", g.op("Mul", rows, g.one(length, length, length, 1)), index)
            return g.op("Gather", g.op("Reshape", x, [-1, *rest]), offsets)
        case "rows":
            return g.op("Gather", x, rows, axis=g.one(0, 0, 0, 1))
        case kind:
            columns = [g.op("Unsqueeze", each, axes=[1]) for each in (rows, index)]
            pairs = g.op("Concat", *columns[:: g.one(1, 1, 1, -1)], axis=1)
            return g.op("GatherND", x, pairs) if kind == "pairs" else g.op("ScatterND", x, pairs, g.samples(*rest))


@batch_recipe("Expand/token", weight=1.5, since=9)
def token(g: Builder, op: str) -> Value:
    """A constant is given to each sample, as the class token of a vision transformer is."""
    x = filled(g, 2)
    batch, _, *rest = x.shape
    first = table(g, [1, 1, *rest])
    grown = g.op(op, first, [batch, 1, *rest]) if g.chance() else g.op("Tile", first, [batch, *[1] * (x.rank - 1)])
    return g.op("Concat", grown, x, axis=1)


@batch_recipe("Split/twice", weight=1.5, since=10)
def twice(g: Builder, op: str) -> Value:
    """The batch is doubled and halved again, as guidance without a classifier does, or it is moved along."""
    x = filled(g)
    doubled = g.op("Concat", x, g.op("Relu", x), axis=0) if g.chance(0.7) else g.op("Tile", x, [2] + [1] * (x.rank - 1))
    match g.one("halves", "halves", "strided", "reversed", "rolled", "doubled"):
        case "halves":
            return g.op("Sub", *g.ops(op, 2, doubled, axis=0, num_outputs=2))
        case "strided":
            return g.op("Slice", doubled, starts=[g.one(0, 1)], ends=[INT64_MAX], axes=[0], steps=[2])
        case "reversed":
            return g.op("Slice", g.one(x, doubled), starts=[-1], ends=[INT64_MIN], axes=[0], steps=[-1])
        case "rolled":
            start = g.one(0, 1, x.shape[0])
            return g.op("Slice", doubled, starts=[start], ends=[combine(g, "Add", x.shape[0], start)], axes=[0])
        case _:
            return doubled
