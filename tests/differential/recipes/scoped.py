"""Sizes and facts that must stay inside a scope, or get out of it: a branch, a body, or one call of a function."""

import numpy as np
from onnx import helper

from ..arithmetic import combine, compare, condition, formula, size
from ..builder import Builder
from ..draft import Size, UnfitError, Value
from ..graphs import free_names
from .control import body, graph
from .registry import recipe


def sized_by(g: Builder, count: Value) -> Value:
    """A tensor whose shape shows the one element of `count`."""
    if g.chance():
        return g.op("ConstantOfShape", g.op("Abs", count))
    return g.cast(g.op("Range", 0, Size(0, count), g.one(1, 1, 2)), np.float32)


def next_count(g: Builder, count: Value, *others: Value) -> Value:
    other = g.one(*others, g.constant([g.one(-1, 1, 2, 3)]), formula(g, g.one(0, 1)))
    if g.chance(0.15):
        return g.op("Where", compare(g, count, other), count, g.op("Add", other, 1))
    return g.op(g.one("Add", "Add", "Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"), count, other)


@recipe("If/arithmetic", weight=1.5, since=12)
def chosen_count(g: Builder, op: str) -> Value:
    count = formula(g, g.one(0, 1))
    test = compare(g, count, g.constant([g.between(0, 6)])) if g.chance(0.7) else condition(g)
    branches = []
    for _ in range(2):
        with body(g) as nodes:
            result = g.one(count, next_count(g, count), next_count(g, count))
            sized_by(g, result)
            branches.append(graph(g, nodes, [], [result]))
    return sized_by(g, g.op(op, test, then_branch=branches[0], else_branch=branches[1]))


@recipe("Loop/arithmetic", weight=1.5, since=12)
def carried_count(g: Builder, op: str) -> Value:
    initial = formula(g, g.one(0, 1))
    trip, go = g.given("i", "tensor(int64)", np.array(0)), g.given("go", "tensor(bool)", np.array(True))
    count = g.given("state", initial.kind, initial.data)
    with body(g) as nodes:
        passed = next_count(g, count, g.op("Unsqueeze", trip, axes=[0]))
        sized_by(g, g.one(count, passed))
        more = go if g.chance(0.6) else g.op("Squeeze", compare(g, passed, formula(g, 0)), axes=[0])
        closed = graph(g, nodes, [trip, go, count], [more, passed], exact=[trip, go])
    return sized_by(g, g.op(op, size(g, 0, 4), True, initial, body=closed))


@recipe("Scan/arithmetic", weight=0.8, since=12)
def scanned_count(g: Builder, op: str) -> Value:
    initial, x = formula(g, g.one(0, 1)), g.pick(2)
    if not x.data.size:
        raise UnfitError("no first trip")
    count, row = g.given("state", initial.kind, initial.data), g.given("row", x.kind, x.data[0])
    with body(g, row) as nodes:
        passed = next_count(g, count, g.operand([row.shape[0]]))
        sized_by(g, g.one(count, passed))
        closed = graph(g, nodes, [count, row], [passed])
    return sized_by(g, g.op(op, initial, x, body=closed, num_scan_inputs=1))


def selection(g: Builder, x: Value) -> Value:
    """A vector whose length depends on the elements of the vector `x`."""
    match g.one("Compress", "NonZero", "Unique"):
        case "Compress":
            return g.op("Compress", x, g.cast(x, np.bool_))
        case "NonZero":
            return g.cast(g.op("Squeeze", g.op("NonZero", x), axes=[0]), np.float32)
        case _:
            return g.op("Unique", x)


def demand(g: Builder, x: Value, near: int) -> Value:
    """Nodes that require or assume something of the length of the vector `x`, which a length of `near` would meet.

    Nothing here runs `x` through them, so the real length may fail them in a branch that is not taken.
    """
    length = x.shape[0]
    match g.one("equal", "at least", "at most", "top", "top of other", "divisible", "window", "entry"):
        case "equal":
            return g.op("MatMul", x, g.weight(near, 1))
        case "at least":
            return g.op("Gather", x, g.constant([max(0, near - g.one(1, 1, 2))]))
        case "at most":
            return g.op("Gather", g.weight(near + g.one(0, 1)), g.op("Range", 0, length, 1))
        case "top":
            return g.ops("TopK", 2, x, K=[max(0, near - g.one(0, 1))])[0]
        case "top of other":
            return g.ops("TopK", 2, g.fresh(Size(near + g.one(0, 1), x)), K=[length])[0]
        case "divisible":
            return g.op("Reshape", x, [-1, g.one(*(factor for factor in (1, 2, 3, 4) if near % factor == 0))])
        case "window":  # One that is too long by less than the stride still runs, against the assumption.
            image = g.op("Unsqueeze", x, axes=[0, 1])
            return g.op("MaxPool", image, kernel_shape=[max(1, near + g.one(-1, 1, 1))], strides=[2])
        case _:  # An entry of 0 or -1 runs against the assumption too.
            return g.op("Reshape", x, [combine(g, "Sub", length, near + g.one(0, 1))])


def demands(g: Builder, x: Value, may_fail: bool) -> Value:
    near = max(0, len(x.data) + (g.one(-1, 1, 2) if may_fail and g.chance(0.4) else 0))
    return [demand(g, x, near) for _ in range(g.one(1, 2, 2))][-1]


def vector(g: Builder) -> Value:
    x = g.pick(1, 1)
    return selection(g, x) if g.chance(0.35) else x


@recipe("If/demands", weight=2, since=12)
def demanding_branches(g: Builder, op: str) -> Value:
    x = vector(g)
    test, branches = g.fresh(1, dtype=np.bool_, low=0, high=2) if g.chance(0.7) else condition(g), []
    for _ in range(2):
        with body(g) as nodes:
            branches.append(graph(g, nodes, [], [demands(g, x, True) if g.chance(0.75) else x]))
    chosen = g.op(op, test, then_branch=branches[0], else_branch=branches[1])
    if g.chance(0.3):
        demands(g, x, False)
    return chosen


@recipe("Loop/demands", weight=1, since=12)
def demanding_body(g: Builder, op: str) -> Value:
    x = vector(g)
    trips = g.fresh(dtype=np.int64, low=0, high=3) if g.chance(0.4) else size(g, 0, 3)
    trip, go = g.given("i", "tensor(int64)", np.array(0)), g.given("go", "tensor(bool)", np.array(True))
    state = g.given("state", x.kind, x.data)
    with body(g) as nodes:
        demands(g, g.one(x, state), True)
        closed = graph(g, nodes, [trip, go, state], [go, state], exact=[trip, go])
    return g.op(op, trips, True, x, body=closed)


@recipe("function/twice", weight=1.5, since=12)
def selecting_function(g: Builder, _: str) -> Value:
    """The two calls have one signature and other results, and later nodes bound only one of them."""
    x, name = g.pick(1, 1), g.name("F")
    formal = g.given("argument", x.kind, x.data)
    with body(g, formal) as nodes:
        kept = selection(g, formal)
        result = g.op("Concat", kept, g.one(kept, formal), axis=0) if g.chance(0.3) else g.op("Identity", kept)
    captured = [each for each in free_names(nodes) if each != formal.name]
    g.functions.append(helper.make_function("local", name, [formal.name, *captured], [result.name], nodes, g.opsets))
    arguments = g.draw.sample([x, g.op("Relu", x)], 2)

    def call(argument: Value) -> Value:
        return g.add(f"local.{name}", [argument.name, *captured], 1, {})[0]

    first = call(arguments[0])
    early = call(arguments[1]) if g.chance(0.3) else None
    demands(g, first, False)
    second = early or call(arguments[1])
    is_shorter = compare(g, g.operand([second.shape[0]]), g.constant([len(first.data)]))
    return g.one(second, sized_by(g, g.cast(is_shorter, np.int64)))
