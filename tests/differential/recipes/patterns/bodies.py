"""Bodies that are copied into their callers, or that hold other patterns: the passes functions and loops."""

import numpy as np
from onnx import AttributeProto, NodeProto, helper

from ...arithmetic import condition
from ...builder import Builder
from ...draft import Value
from ...graphs import free_names
from ..control import body, graph, next_state
from ..registry import grow, pattern
from .parts import source


def grown(g: Builder, x: Value) -> Value:
    g.pool.append(x)
    grow(g, g.one(1, 1, 2))
    return g.pick()


def branches(g: Builder, first: Value, second: Value) -> Value:
    test, closed = condition(g), []
    for x in (first, second):
        with body(g) as nodes:
            closed.append(graph(g, nodes, [], [grown(g, x) if g.chance(0.7) else x]))
    return g.op("If", test, then_branch=closed[0], else_branch=closed[1])


@pattern("If/patterns", weight=2)
def patterns_in_branches(g: Builder, _: str) -> Value:
    """A pattern may start outside a branch and end in it."""
    x = grown(g, source(g)) if g.chance() else source(g)
    return branches(g, x, g.one(x, g.pick()))


@pattern("Loop/unrolled", weight=3, since=9)
def short_loop(g: Builder, op: str) -> list[Value]:
    initial, lone = [source(g, 0, 3) for _ in range(g.one(0, 1, 1, 2))], [1] * g.chance(0.15)
    trip = g.given("i", "tensor(int64)", np.array(0))
    go = g.given("go", "tensor(bool)", np.full(lone, True))
    first = g.constant(np.full(lone, g.chance(0.95))) if lone or g.chance(0.7) else None
    states = [g.given("state", each.kind, each.data) for each in initial]
    with body(g, *states) as nodes:
        more = g.one(go, go, go, g.constant(np.full(lone, g.chance(0.8))))
        counted = g.op("Add", g.one(*states, g.constant(1.0)), g.cast(trip, np.float32))
        passed = [g.one(counted, *states) if g.chance() else next_state(g, state, trip) for state in states]
        rows = [
            grown(g, counted) if g.chance(0.4) else g.one(counted, trip, go, *passed)
            for _ in range(g.between(int(not states), 2))
        ]
        closed = graph(g, nodes, [trip, go, *states], [more, *passed, *rows], [trip, go])
    trips = g.one(0, 1, 1, 2, 2, 3, 3, 4, 8, 9)
    return g.ops(op, len(passed) + len(rows), g.one(trips, trips, [trips]), first, *initial, body=closed)


def refer(node: NodeProto, name: str, to: str) -> None:
    """Makes an attribute stand for the caller's."""
    attribute = next(each for each in node.attribute if each.name == name)
    attribute.CopyFrom(AttributeProto(name=name, ref_attr_name=to, type=attribute.type))


@pattern("function/inlined", weight=3, since=11)
def parametrised_function(g: Builder, _: str) -> list[Value]:
    """A call may leave out the attribute `slope`, the input that is a Clip's minimum, and the second output."""
    x, name = source(g, 1, 3), g.name("F")
    formal, least = g.given("argument", x.kind, x.data), g.given("least", x.kind, np.array(-1, np.float32))
    with body(g, formal) as nodes:
        leaky = g.op("LeakyRelu", formal, alpha=0.5)
        referring = [nodes[-1]]
        if g.chance(0.3):
            with body(g) as inner:
                closed = graph(g, inner, [], [g.op("LeakyRelu", g.op("Clip", leaky, least), alpha=0.5)])
            with body(g) as inner:
                other = graph(g, inner, [], [formal])
            leaky = g.op("If", condition(g), then_branch=closed, else_branch=other)
            referring.append(helper.get_node_attr_value(nodes[-1], "then_branch").node[1])
        clipped = g.op("Clip", leaky, least)
        results = [g.op("Identity", grown(g, clipped) if g.chance() else clipped), g.op("Neg", leaky)]
    for node in referring:
        refer(node, "alpha", "slope")
    captured = [each for each in free_names(nodes) if each not in (formal.name, least.name)]
    formals, outputs = [formal.name, *captured, least.name], [each.name for each in results]
    defaults = [helper.make_attribute("slope", 0.25)] * g.chance()
    g.functions.append(
        helper.make_function("local", name, formals, outputs, nodes, g.opsets, ["slope"] * (not defaults), defaults)
    )
    if g.chance(0.3):  # Another function passes its own attribute on.
        call = helper.make_node(name, formals, outputs, g.name("call"), domain="local", slope=0.5)
        refer(call, "slope", "slope")
        name = g.name("F")
        g.functions.append(helper.make_function("local", name, formals, outputs, [call], g.opsets, ["slope"]))
    values = []
    for argument in [x, g.op("Neg", x)][: g.one(1, 2)]:
        inputs = [argument.name, *captured, *g.one([], [""], [g.constant(-0.5).name])]
        values += g.add(f"local.{name}", inputs, g.one(1, 2, 2), {"slope": g.one(0.5, 2.0)} if g.chance() else {})
    return values
