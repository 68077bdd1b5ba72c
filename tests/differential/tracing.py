"""Sees the values inside branches, bodies and functions.

A copy of the model gets a probe for each such value: an Identity with a numbered name. onnxruntime's profiler then
records the type of every probe's result each time it runs, and no subgraph needs another input or output.
"""

from __future__ import annotations

import bisect
import copy
import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import onnx
from onnx import NodeProto, TensorProto, helper

from .graphs import MAIN, bodies, function_scope, given, scoped_bodies, walk
from .runtime import Arrays, Event, Runtime, Seen
from .visits import Visit

SEQUENCE_MAKERS = {"SequenceConstruct", "SequenceEmpty", "SequenceErase", "SequenceInsert", "SplitToSequence"}
SEQUENCE_READERS = {"ConcatFromSequence", "SequenceAt", "SequenceErase", "SequenceInsert", "SequenceLength"}
PROBE = re.compile(r"probe_(tensor|element|sequence)_(\d+)")
"""onnxruntime adds to both ends of a name when it inlines a function."""


@dataclass
class _Scope:
    name: str
    nodes: Sequence[NodeProto]
    probes: dict[str, int] = field(default_factory=dict)
    inner: list[tuple[NodeProto, _Scope]] = field(default_factory=list)


class _Probes:
    """A copy of a model with its probes. Each call of a function gets a copy of its own, to tell the calls apart."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._numbers = itertools.count()
        self._functions = {(function.domain, function.name): function for function in model.functions}
        nodes = list(walk(model.graph.node, model.functions))
        self._sequences = {node.output[0] for node in nodes if node.op_type in SEQUENCE_MAKERS}
        self._sequences |= {node.input[0] for node in nodes if node.op_type in SEQUENCE_READERS}
        # Before opset 16, Identity takes no optional.
        self._unseen = {"", *(node.output[0] for node in nodes if node.op_type == "Optional")}
        self.model = copy.deepcopy(model)
        del self.model.functions[:]
        self.main = _Scope(MAIN, model.graph.node)
        self._enter(self.main, self.model.graph.node)

    def _enter(self, scope: _Scope, copies: Sequence[NodeProto]) -> None:
        for node, copied in zip(scope.nodes, copies, strict=True):
            for (name, body), target in zip(scoped_bodies(node), bodies(copied), strict=True):
                scope.inner.append((node, self._probe(_Scope(name, body.node), given(body), target)))
            if function := self._functions.get((node.domain, node.op_type)):
                called = copy.deepcopy(function)
                copied.op_type = called.name = f"{function.name}_call{next(self._numbers)}"
                inner = self._probe(_Scope(function_scope(function), function.node), function.input, called)
                scope.inner.append((node, inner))
                self.model.functions.append(called)

    def _probe(self, scope: _Scope, inputs: Sequence[str], target: onnx.GraphProto | onnx.FunctionProto) -> _Scope:
        self._enter(scope, target.node)
        for name in [*inputs, *(name for node in scope.nodes for name in node.output)]:
            if name not in self._unseen:
                number = scope.probes[name] = next(self._numbers)
                if name in self._sequences:
                    target.node.extend(_sequence_probe(name, number))
                else:
                    target.node.append(helper.make_node("Identity", [name], [f"p{number}"], f"probe_tensor_{number}"))
        return scope


def _sequence_probe(sequence: str, number: int) -> list[NodeProto]:
    """The profiler shows only tensors, so a Loop takes each element out."""
    length, trip, go, more, row, element, rows = (f"p{number}_{part}" for part in range(7))
    nodes = [
        helper.make_node("SequenceAt", [sequence, trip], [element], f"probe_element_{number}"),
        helper.make_node("Identity", [go], [more]),
        helper.make_node("Identity", [trip], [row]),
    ]
    kinds = {trip: TensorProto.INT64, go: TensorProto.BOOL, more: TensorProto.BOOL, row: TensorProto.INT64}
    scalars = [helper.make_tensor_value_info(name, kind, []) for name, kind in kinds.items()]
    body = helper.make_graph(nodes, f"p{number}", scalars[:2], scalars[2:])
    loop = helper.make_node("Loop", [length, ""], [rows], f"probe_sequence_{number}", body=body)
    return [helper.make_node("SequenceLength", [sequence], [length]), loop]


class _Log:
    """When each probe ran in one run, and what it saw."""

    def __init__(self, events: list[Event]) -> None:
        self.times: dict[int, list[int]] = defaultdict(list)
        self.seen: dict[int, list[Seen | None]] = defaultdict(list)
        elements: dict[int, list[Seen]] = defaultdict(list)
        for time, (name, seen) in enumerate(events):
            if not (probe := PROBE.search(name)):
                continue
            kind, number = probe[1], int(probe[2])
            if kind == "element" and seen:
                elements[number].append(seen)
                continue
            if kind == "sequence":
                held = elements.pop(number, [])
                seen = Seen(f"seq({held[0].kind})" if held else "seq(", tuple(each.shapes[0] for each in held))
            self.times[number].append(time)
            self.seen[number].append(seen)

    def attach(self, scope: _Scope, visits: list[Visit]) -> None:
        """Gives the visits of `scope` their inner ones. Each probe of a scope runs once in each visit of it."""
        for node, inner in scope.inner:
            made = []
            # A folded body may only return constants, and then has nothing to probe.
            times = self.times[next(iter(inner.probes.values()))] if inner.probes else []
            for count, time in enumerate(times):
                values = {name: seen for name, probe in inner.probes.items() if (seen := self.seen[probe][count])}
                made.append(Visit(inner.name, inner.nodes, values))
                if scope.name == MAIN:
                    parent = 0
                elif bodies(node):
                    # A node's result is probed after all its trips, and before it runs again.
                    parent = bisect.bisect(self.times[scope.probes[node.output[0]]], time)
                else:
                    parent = count
                visits[parent].inner.setdefault(node.name, []).append(made[-1])
            self.attach(inner, made)


def has_scopes(model: onnx.ModelProto) -> bool:
    return bool(model.functions) or any(map(bodies, model.graph.node))


def trace(runtime: Runtime, model: onnx.ModelProto, runs: list[tuple[Arrays, Visit]]) -> None:
    """Fills in the inner visits of each run's visit of the main graph."""
    probes = _Probes(model)
    profiles = runtime.profile(probes.model.SerializeToString(), [feeds for feeds, _ in runs], "probe_")
    for (_, main), events in zip(runs, profiles, strict=True):
        _Log(events).attach(probes.main, [main])
