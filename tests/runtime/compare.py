"""Compares a case's runs with its inferred types, and with the runs of a model that was written from it."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx

from .cases import Case
from .claims import bind, is_broken, wrong_bounds, wrong_types
from .feeds import Feed, sizes_of
from .program import Analysis
from .runner import Values


def exposing_all(model: onnx.ModelProto) -> onnx.ModelProto:
    """The model with each value of its main graph as an output.

    Declared shapes go, since a runtime could echo them. Element types stay, since it cannot infer them all.
    """
    exposed = copy.deepcopy(model)
    graph = exposed.graph
    elements = {value.name: value.type.tensor_type.elem_type for value in [*graph.value_info, *graph.output]}
    del graph.output[:], graph.value_info[:]
    for name in (name for node in graph.node for name in node.output if name):
        output = graph.output.add(name=name)
        if elements.get(name):
            output.type.tensor_type.elem_type = elements[name]
    return exposed


def with_sizes_of(model: onnx.ModelProto, feed: Feed) -> onnx.ModelProto:
    """The model with static inputs, whose integers are constants."""
    fixed = copy.deepcopy(model)
    del fixed.graph.input[:]
    for name, fed in feed.items():
        tensor = onnx.numpy_helper.from_array(fed, name)
        if fed.dtype.kind == "i":
            fixed.graph.initializer.append(tensor)
        else:
            fixed.graph.input.append(onnx.helper.make_tensor_value_info(name, tensor.data_type, fed.shape))
    return fixed


def type_faults(case: Case, analysis: Analysis, feed: Feed, results: Values) -> list[str]:
    values = feed | results
    sizes = bind(analysis.claims, values, sizes_of(case, analysis, feed))
    broken = [f"the feed breaks the assumption {each}" for each in analysis.assumptions if is_broken(each, sizes)]
    return broken or [*wrong_types(analysis.claims, values, sizes), *wrong_bounds(analysis.unknowns, sizes)]


def are_alike(a: Any, b: Any) -> bool:
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(are_alike, a, b))
    if not (isinstance(a, np.ndarray) and isinstance(b, np.ndarray)):
        return type(a) is type(b) and bool(a == b)
    if (a.dtype, a.shape) != (b.dtype, b.shape):
        return False
    return np.allclose(a, b, rtol=1e-4, atol=1e-5, equal_nan=True) if a.dtype.kind == "f" else np.array_equal(a, b)


def output_faults(original: list[Values], rewritten: list[Values]) -> Iterator[str]:
    for position, (wanted, found) in enumerate(zip(original, rewritten, strict=True)):
        if list(wanted) != list(found):
            yield f"the outputs are {list(found)}, not {list(wanted)}"
        else:
            yield from (
                f"feed {position} gives another {name}" for name in wanted if not are_alike(wanted[name], found[name])
            )
