"""Makes a failing case smaller while it still fails in the same way."""

import copy
from collections.abc import Iterator

import numpy as np
import onnx
from onnx import helper

from .case import Case, Feed, Run
from .declarations import declares_truly
from .draft import type_proto
from .engine import Engine
from .graphs import bodies, free_names, needed, reads, retain, tidy, walk, without_dead_nodes
from .runtime import Runtime
from .verdict import Failure, Hearing, Judge, verdict

MOST_TRIALS = 400


def _with_model(case: Case, model: onnx.ModelProto) -> Case:
    tidy(model)
    return Case(model, case.feeds, case.sizes)


def _fewer_nodes(case: Case) -> Iterator[Case]:
    """One node and what it needs; all but a node that nothing reads; the bodies without their dead nodes."""
    nodes = list(case.model.graph.node)
    read = {name for node in nodes for name in reads(node)}
    choices = [needed(nodes, set(node.output)) for node in nodes if node.op_type not in ("Constant", "Shape")]
    choices += [[other is not node for other in nodes] for node in nodes if read.isdisjoint(node.output)]
    for kept in choices:
        if any(kept) and not all(kept):
            model = copy.deepcopy(case.model)
            retain(model.graph.node, kept)
            yield _with_model(case, model)
    if (model := without_dead_nodes(case.model)) != case.model:
        yield _with_model(case, model)


def _fewer_results(case: Case) -> Iterator[Case]:
    """If or Loop without a result that nothing reads, and without its state if it is one."""
    read = {name for node in case.model.graph.node for name in reads(node)}
    for index, original in enumerate(case.model.graph.node):
        if original.op_type not in ("If", "Loop") or len(original.output) == 1:
            continue
        for position in (position for position, name in enumerate(original.output) if name not in read):
            model = copy.deepcopy(case.model)
            node = model.graph.node[index]
            del node.output[position]
            for body in bodies(node):
                del body.output[position + (node.op_type == "Loop")]
                if position + 2 < len(body.input):
                    del body.input[position + 2], node.input[position + 2]
            yield _with_model(case, model)


def _bypassed(case: Case) -> Iterator[Case]:
    """The readers of a node, at any depth, read its first input instead."""
    for node in reversed(list(walk(case.model.graph.node, case.model.functions))):
        if node.input and len(node.output) == 1:
            model = copy.deepcopy(case.model)
            for reader in walk(model.graph.node, model.functions):
                reader.input[:] = [node.input[0] if name == node.output[0] else name for name in reader.input]
            if model != case.model:
                yield _with_model(case, model)


def _cut_at_inputs(case: Case, run: Run) -> Iterator[Case]:
    """A node gives way to inputs of the shapes that it made."""
    for index, node in reversed(list(enumerate(case.model.graph.node))):
        read = [name for name in free_names(case.model.graph.node[index + 1 :]) if name in node.output]
        if not read or not all(run.values[name].kind.startswith("tensor") for name in read):
            continue
        model, feeds, sizes = copy.deepcopy(case.model), dict(case.feeds), dict(case.sizes)
        del model.graph.node[index]
        for name in read:
            seen = run.values[name]
            dims = {f"{name}_{axis}": size for axis, size in enumerate(seen.shapes[0])}
            declared = type_proto(seen.kind, list(dims))
            model.graph.input.append(helper.make_value_info(name, declared))
            feeds[name] = Feed(np.dtype(helper.tensor_dtype_to_np_dtype(declared.tensor_type.elem_type)), tuple(dims))
            sizes |= dims
        yield _with_model(Case(model, feeds, sizes), model)


def _fewer_attributes(case: Case) -> Iterator[Case]:
    for index, node in enumerate(case.model.graph.node):
        for position in range(len(node.attribute)):
            model = copy.deepcopy(case.model)
            del model.graph.node[index].attribute[position]
            yield _with_model(case, model)


def _smaller_sizes(case: Case) -> Iterator[Case]:
    """Stops at 1, since a fault that needs no empty tensor is clearer without one."""
    equal = [[other for other in case.symbols if case.sizes[other] == case.sizes[name]] for name in case.symbols]
    for names in [*([name] for name in case.symbols), *(names for names in equal if len(names) > 1)]:
        now = case.sizes[names[0]]
        for size in sorted({1, 2, now // 2, now - 1}):
            if 0 < size < now:
                yield Case(case.model, case.feeds, case.sizes | dict.fromkeys(names, size))


def _candidates(case: Case, runs: list[Run]) -> Iterator[Case]:
    yield from _fewer_nodes(case)
    yield from _fewer_results(case)
    for run in runs:
        yield from _cut_at_inputs(case, run)
    yield from _bypassed(case)
    yield from _fewer_attributes(case)
    yield from _smaller_sizes(case)


def shrink(runtime: Runtime, engine: Engine, judge: Judge, case: Case, failure: Failure) -> tuple[Case, Failure]:
    """A false offer starts from sizes that do not run, and every other failure from sizes that do."""
    case, trials = Case(case.model, case.feeds, failure.sizes), 0
    runs = case.run_each(runtime, [case.sizes])
    while True:
        for smaller in _candidates(case, runs):
            again = smaller.run_each(runtime, [smaller.sizes])
            if len(again) != len(runs) or not all(declares_truly(smaller.model, run) for run in again):
                continue
            if (trials := trials + 1) > MOST_TRIALS:
                return case, failure
            found = verdict(judge, Hearing(runtime, engine, smaller, again, [] if again else [smaller.sizes]))
            if found and found.group == failure.group:
                case, failure, runs = smaller, found, again
                break
        else:
            return case, failure
