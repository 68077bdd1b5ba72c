"""If, Loop, Scan, SequenceMap and local functions. A body grows along its first trip."""

import contextlib
from collections.abc import Iterator, Sequence

import numpy as np
import onnx
from onnx import helper

from ..arithmetic import compare, condition, size
from ..builder import INT64_MAX, Builder
from ..draft import Size, UnfitError, Value, type_proto
from ..graphs import free_names
from .registry import grow, recipe
from .sequences import FLOATS, sequence, sibling

DEEPEST = 2


@contextlib.contextmanager
def body(g: Builder, *inputs: Value) -> Iterator[list[onnx.NodeProto]]:
    if g.depth == DEEPEST:
        raise UnfitError("nested too deeply")
    g.depth += 1
    try:
        with g.scope(*inputs) as nodes:
            yield nodes
    finally:
        g.depth -= 1


def graph(
    g: Builder, nodes: list[onnx.NodeProto], inputs: list[Value], outputs: list[Value], exact: Sequence[Value] = ()
) -> onnx.GraphProto:
    """Closes a body. Its inputs declare their element types, and those in `exact` their shapes too."""
    declared = [
        helper.make_value_info(value.name, type_proto(value.kind, value.data.shape if value in exact else None))
        for value in inputs
    ]
    results = [onnx.ValueInfoProto(name=g.op("Identity", value).name) for value in outputs]
    return helper.make_graph(nodes, g.name("body"), declared, results)


def derived(g: Builder) -> Value:
    grow(g, g.one(0, 1, 1, 2))
    return g.pick()


def next_state(g: Builder, state: Value, trip: Value) -> Value:
    if state.kind == FLOATS:
        return g.op("SequenceInsert", state, derived(g))
    axis = g.axis(max(1, state.rank))
    match g.one("same", "append", "append", "double", "trim", "by trip", "turn", "broadcast", "any", "any"):
        case "append" if state.rank:
            shape = state.shape
            shape[axis] = size(g, 0, 4)
            return g.op("Concat", state, g.op("Expand", 1.0, shape), axis=axis)
        case "double" if state.rank:
            return g.op("Concat", state, state, axis=axis)
        case "trim" if state.rank:
            return g.op("Slice", state, starts=[g.one(1, 2)], ends=[INT64_MAX], axes=[axis])
        case "by trip" if state.rank:
            count = Size(0, g.op("Unsqueeze", trip, axes=[0]))
            return g.op("Concat", state, g.op("Slice", state, starts=[0], ends=[count], axes=[axis]), axis=axis)
        case "turn":
            return g.op("Transpose", state)
        case "broadcast":
            return g.op("Add", state, g.partner(state))
        case "any":
            g.pool.append(state)
            return derived(g)
        case _:
            return g.op("Relu", state)


@recipe("If", weight=5)
def branch(g: Builder, op: str) -> list[Value]:
    test, x, count = condition(g), g.pick(), g.one(1, 1, 2)
    wrap, branches = g.one(*[None] * 8, "SequenceConstruct", "Optional") if g.opset >= 16 else None, []
    for _ in range(2):
        with body(g, x) as nodes:
            results = [derived(g) if g.chance(0.6) else sibling(g, x) for _ in range(count)]
            branches.append(graph(g, nodes, [], [g.op(wrap, each) if wrap else each for each in results]))
    return g.ops(op, count, test, then_branch=branches[0], else_branch=branches[1])


@recipe("Loop", weight=6)
def loop(g: Builder, op: str) -> list[Value]:
    initial = [g.pick() for _ in range(g.one(0, 1, 1, 2))]
    if g.opset >= 14 and g.chance(0.2):
        initial.append(g.op("SequenceEmpty") if g.chance() else sequence(g))
    trips = size(g, -1, 5) if g.chance(0.85) else None
    go_shape = [1] * g.chance(0.15)
    first = g.constant(np.full(go_shape, g.chance(0.9))) if trips is None or go_shape or g.chance(0.6) else None
    trip, go = g.given("i", "tensor(int64)", np.array(0)), g.given("go", "tensor(bool)", np.full(go_shape, True))
    states = [g.given("state", each.kind, each.data) for each in initial]
    with body(g, *states) as nodes:
        if trips is None:
            more = g.op("Less", trip, size(g, 0, 4))
        else:
            more = g.one(go, g.constant(True)) if g.chance(0.7) else compare(g, trip, g.constant(g.between(0, 2)))
        if go_shape and more is not go:
            more = g.op("Unsqueeze", more, axes=[0])
        passed = [next_state(g, state, trip) for state in states]
        if len(passed) == 2 and passed[0].kind == passed[1].kind and g.chance(0.3):
            passed.reverse()
        rows = [derived(g) for _ in range(g.one(0, 1) if states else 1)]
        rows += [go] * g.chance(0.6 if go_shape else 0.05)
        exact = [trip] if go_shape and g.chance() else [trip, go]
        closed = graph(g, nodes, [trip, go, *states], [more, *passed, *rows], exact)
    inputs = ["" if each is None else g.operand(each).name for each in (trips, first, *initial)]
    return g.add(op, inputs, len(passed) + len(rows), {"body": closed})


def batched_scan(g: Builder, op: str) -> list[Value]:
    """In opset 8, every input and output starts with a batch axis."""
    x = g.pick(2)
    if not x.data.size:
        raise UnfitError("no first trip")
    initial = g.fresh(x.shape[0], None)
    inputs = [g.given("state", initial.kind, initial.data[0]), g.given("row", x.kind, np.asarray(x.data[0, 0]))]
    with body(g, *inputs) as nodes:
        closed = graph(g, nodes, inputs, [inputs[0], derived(g)])
    return g.ops(op, 2, None, initial, x, body=closed, num_scan_inputs=1)


@recipe("Scan", weight=3)
def scan(g: Builder, op: str) -> list[Value]:
    if g.opset < 9:
        return batched_scan(g, op)
    initial, x = [g.pick() for _ in range(g.one(0, 1))], g.pick(1)
    axes, scanned = [g.axis(x.rank)], [x]
    if g.chance(0.3):
        axes.append(0)
        scanned.append(g.fresh(x.shape[axes[0]], None))
    if not x.data.size:
        raise UnfitError("no first trip")
    states = [g.given("state", each.kind, each.data) for each in initial]
    slices = [g.given("row", v.kind, np.asarray(v.data.take(0, axis))) for v, axis in zip(scanned, axes, strict=True)]
    with body(g, *states, *slices) as nodes:
        passed = [g.op("Add", state, g.partner(state, both_ways=False)) for state in states]
        needs_declaration = g.chance(0.15)
        row = g.op("Squeeze", derived(g)) if needs_declaration else derived(g)
        stacked = g.maybe([g.axis(row.rank + 1)])
        closed = graph(g, nodes, states + slices, [*passed, row])
        if needs_declaration:  # No inference finds this rank, and onnxruntime needs it to allocate the result.
            closed.output[-1].type.CopyFrom(type_proto(row.kind, [None] * row.rank))
    named = {"scan_input_axes": axes, "scan_output_axes": stacked, "scan_input_directions": g.several(len(axes), 0, 1)}
    return g.ops(op, len(passed) + 1, *initial, *scanned, body=closed, num_scan_inputs=len(axes), **named)


@recipe("SequenceMap", weight=1.5)
def sequence_map(g: Builder, op: str) -> Value:
    operands = [sequence(g), *[g.pick()] * g.one(0, 1)]
    items = [g.given("element", "tensor(float)", v.data[0] if v.kind == FLOATS else v.data) for v in operands]
    with body(g, *reversed(items)) as nodes:
        closed = graph(g, nodes, items, [derived(g)])
    closed.output[0].type.CopyFrom(type_proto("tensor(float)"))  # onnxruntime's expansion needs it.
    return g.op(op, *operands, body=closed)


@recipe("function", weight=3)
def function(g: Builder, _: str) -> list[Value]:
    """Whatever the body reads becomes a parameter. A second call passes another first argument."""
    x, name, by_attribute = g.pick(1), g.name("F"), g.chance(0.3)
    formal = g.given("argument", x.kind, x.data)
    with body(g, formal) as nodes:
        result = g.op("Flatten", derived(g), axis=0) if by_attribute else g.op("Identity", derived(g))
    if by_attribute:
        nodes[-1].attribute[0].CopyFrom(
            onnx.AttributeProto(name="axis", ref_attr_name="at", type=onnx.AttributeProto.INT)
        )
    captured = [each for each in free_names(nodes) if each != formal.name]
    defined = helper.make_function("local", name, [formal.name, *captured], [result.name], nodes, g.opsets)
    if by_attribute:
        defined.attribute_proto.append(helper.make_attribute("at", 0))
    g.functions.append(defined)
    arguments = [x, *([sibling(g, x)] if g.chance() else [])]
    return [
        g.add(f"local.{name}", [each.name, *captured], 1, {"at": 1} if by_attribute and g.chance() else {})[0]
        for each in arguments
    ]
