"""Runs a model in onnxruntime, and records the type that each value really has."""

import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import onnxruntime

from .feeds import Feed, Inputs, make_feed
from .formulas import Sizes
from .graphs import scopes

Shape = tuple[int, ...]
Sighting = tuple[str, str, Shape]
"""A value's name, its element type and its shape."""

# The first sizes are run again with other data, which shows the shapes that depend on it.
REPEATS = 2


@dataclass
class Observed:
    element: str
    """As `float`, or as `seq(float)` for a sequence."""
    shapes: list[set[Shape]]
    """For each run. A value has none in a branch that was not taken, and may have several in a loop."""


@dataclass
class Truth:
    sizes: list[Sizes]
    """The input sizes of each run."""
    values: dict[str, Observed]


def open_session(model: onnx.ModelProto, profile: Path | None = None) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    # Reuse rests on onnxruntime's own inference, which must have no part in the truth.
    options.enable_mem_reuse = options.enable_mem_pattern = False
    if profile:
        options.enable_profiling, options.profile_file_prefix = True, str(profile)
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def _in_main_graph(session: Any, names: list[str], feed: Feed) -> Iterator[Sighting]:
    types = {output.name: output.type for output in session.get_outputs()}
    for name, result in zip(names, session.run(names, feed), strict=True):
        if tensor := re.fullmatch(r"tensor\((\w+)\)", types[name]):
            yield name, tensor[1], result.shape
        elif sequence := re.fullmatch(r"seq\(tensor\((\w+)\)\)", types[name]):
            yield from ((name, f"seq({sequence[1]})", part.shape) for part in result)


def _in_subgraphs(model: onnx.ModelProto, outputs_by_node: dict[str, list[str]], feed: Feed) -> Iterator[Sighting]:
    """A value of a subgraph cannot be made an output, but the profiler lists the tensors that each node gives."""
    with tempfile.TemporaryDirectory() as folder:
        session = open_session(model, Path(folder, "profile"))
        session.run(None, feed)
        events = json.loads(Path(session.end_profiling()).read_text())
    for event in events:
        names = outputs_by_node.get(event["name"].removesuffix("_kernel_time"), [])
        tensors = event.get("args", {}).get("output_type_shape", [])
        if len(names) == len(tensors):
            for name, tensor in zip(names, tensors, strict=True):
                [(element, shape)] = tensor.items()
                yield name, element.lower(), tuple(shape)


def observe(model: onnx.ModelProto, inputs: Inputs) -> Truth:
    """Every value that a node other than Constant computes, at each of the sizes of `inputs`."""
    opened = onnx.ModelProto()
    opened.CopyFrom(model)
    names = [name for node in opened.graph.node if node.op_type != "Constant" for name in node.output if name]
    declared = {value.name for value in opened.graph.output}
    opened.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in declared)
    outputs_by_node: dict[str, list[str]] = {}
    for prefix, graph in scopes(opened.graph):
        for node in graph.node if prefix else []:
            node.name = f"observed_{len(outputs_by_node)}"
            outputs_by_node[node.name] = [prefix + name for name in node.output if name]

    session = open_session(opened)
    truth = Truth(inputs.sizes + inputs.sizes[:1] * REPEATS, {})
    for run, sizes in enumerate(truth.sizes):
        feed = make_feed(model, inputs, sizes, seed=run)
        inner = _in_subgraphs(opened, outputs_by_node, feed) if outputs_by_node else []
        for name, element, shape in [*_in_main_graph(session, names, feed), *inner]:
            truth.values.setdefault(name, Observed(element, [set() for _ in truth.sizes])).shapes[run].add(shape)
    return truth
