"""Walks and tidies ONNX graphs."""

import copy
import zlib
from collections.abc import Container, Iterable, Iterator
from typing import Any

import onnx
from onnx import ModelProto, NodeProto

MAIN = ""
"""The scope of the main graph. Other scopes have the names that shapecheck gives them."""


def bodies(node: NodeProto) -> list[onnx.GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.type == onnx.AttributeProto.GRAPH]


def scoped_bodies(node: NodeProto) -> list[tuple[str, onnx.GraphProto]]:
    return [(f"{node.name}:{each.name}", each.g) for each in node.attribute if each.type == onnx.AttributeProto.GRAPH]


def function_scope(function: onnx.FunctionProto) -> str:
    return f"{function.domain}.{function.name}"


def subgraphs(model: ModelProto) -> dict[str, onnx.GraphProto]:
    """Every branch and body, at any depth and in functions too, by its scope."""
    nodes = [*model.graph.node, *(node for function in model.functions for node in function.node)]
    return dict(pair for node in walk(nodes) for pair in scoped_bodies(node))


def walk(nodes: Iterable[NodeProto], functions: Iterable[onnx.FunctionProto] = ()) -> Iterator[NodeProto]:
    """The nodes, those of their bodies, and those of the `functions` that they call."""
    for node in nodes:
        yield node
        for body in bodies(node):
            yield from walk(body.node, functions)
        for function in functions:
            if (function.domain, function.name) == (node.domain, node.op_type):
                yield from walk(function.node, functions)


def given(graph: onnx.GraphProto) -> list[str]:
    """The values of a graph that none of its nodes computes."""
    return [*(value.name for value in graph.input), *(tensor.name for tensor in graph.initializer)]


def reads(node: NodeProto) -> list[str]:
    """A node's inputs and the outer values that its bodies capture."""
    names = [name for name in node.input if name]
    for body in bodies(node):
        own = given(body)
        names += [name for name in free_names(body.node) if name not in own]
    return names


def free_names(nodes: Iterable[NodeProto]) -> list[str]:
    """The values that `nodes` read and don't define, in order of first use."""
    defined: set[str] = set()
    free: dict[str, None] = {}
    for node in nodes:
        free.update((name, None) for name in reads(node) if name not in defined)
        defined.update(node.output)
    return list(free)


def operator(node: NodeProto) -> str:
    if node.domain == "local":
        return "function"
    return f"{node.domain}.{node.op_type}" if node.domain else node.op_type


def attributes(node: NodeProto) -> dict[str, Any]:
    return {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}


def axis_name(value: str, axis: int) -> str:
    """What shapecheck calls an axis of an input that has no name, or none that it believes."""
    return f"{value}_{axis}"


def dims(value: onnx.ValueInfoProto) -> list[onnx.TensorShapeProto.Dimension]:
    return list(value.type.tensor_type.shape.dim)


def size_names(model: ModelProto) -> set[str]:
    """Those that `--dim` takes."""
    axes = ((value.name, axis, dim) for value in model.graph.input for axis, dim in enumerate(dims(value)))
    return {dim.dim_param or axis_name(name, axis) for name, axis, dim in axes if not dim.HasField("dim_value")}


def descendants(model: ModelProto, sources: Iterable[NodeProto]) -> set[str]:
    """The values of the main graph that depend on any of `sources`, which may lie at any depth."""
    names, reached = {node.name for node in sources}, set[str]()
    for top in model.graph.node:
        if not reached.isdisjoint(reads(top)) or any(node.name in names for node in walk([top], model.functions)):
            reached.update(top.output)
    return reached


def standard_opset(model: ModelProto) -> int:
    return max((int(opset.version) for opset in model.opset_import if not opset.domain), default=0)


def retain(field: Any, kept: Iterable[bool]) -> None:
    """Deletes the items of a repeated field whose flag is false."""
    for index, keep in reversed(list(enumerate(kept))):
        if not keep:
            del field[index]


def tidy(model: ModelProto) -> None:
    """Drops the inputs, initializers, functions and domains that no node uses, and makes every value an output."""
    graph = model.graph
    used = set(free_names(graph.node))
    retain(graph.input, (value.name in used for value in graph.input))
    retain(graph.initializer, (tensor.name in used for tensor in graph.initializer))
    called = {(node.domain, node.op_type) for node in walk(graph.node, model.functions)}
    retain(model.functions, ((function.domain, function.name) in called for function in model.functions))
    domains = {"", *(domain for domain, _ in called)}
    for opsets in (model.opset_import, *(function.opset_import for function in model.functions)):
        retain(opsets, (opset.domain in domains for opset in opsets))
    declared = {value.name: copy.deepcopy(value) for value in graph.output}
    del graph.output[:]
    computed = (name for node in graph.node for name in node.output if name)
    graph.output.extend(declared.get(name, onnx.ValueInfoProto(name=name)) for name in computed)


def needed(nodes: list[NodeProto], wanted: set[str]) -> list[bool]:
    kept = []
    for node in reversed(nodes):
        kept.append(not wanted.isdisjoint(node.output))
        if kept[-1]:
            wanted = wanted | set(reads(node))
    return kept[::-1]


def without_dead_nodes(model: ModelProto) -> ModelProto:
    """A copy in whose bodies and functions every node leads to a result."""
    model = copy.deepcopy(model)
    for body in reversed(subgraphs(model).values()):
        retain(body.node, needed(list(body.node), {value.name for value in body.output}))
    for function in model.functions:
        retain(function.node, needed(list(function.node), set(function.output)))
    return model


def with_last_outputs(model: ModelProto, also: Container[str] = ()) -> ModelProto:
    """A copy whose outputs are the values that nothing reads. Only the others can be folded or optimised away."""
    model = copy.deepcopy(model)
    graph = model.graph
    read = {name for node in graph.node for name in reads(node) if name not in also}
    graph.value_info.extend(value for value in graph.output if value.name in read and value.HasField("type"))
    retain(graph.output, (value.name not in read for value in graph.output))
    return model


def before(model: ModelProto, nodes: Container[str | None]) -> ModelProto | None:
    """A copy without these nodes and all that depends on them. None if that leaves the same, or nothing."""
    lost = descendants(model, (node for node in walk(model.graph.node, model.functions) if node.name in nodes))
    model = copy.deepcopy(model)
    graph = model.graph
    retain(graph.node, (lost.isdisjoint(node.output) for node in graph.node))
    retain(graph.value_info, (value.name not in lost for value in graph.value_info))
    graph.output.extend(graph.value_info)
    del graph.value_info[:]
    tidy(model)
    return with_last_outputs(model) if lost and graph.input else None


def with_some_outputs(model: ModelProto) -> ModelProto:
    """The last values and a fifth of the others. Names decide which, so that the choice stays as a case shrinks."""
    names = (value.name for value in model.graph.output)
    return with_last_outputs(model, {name for name in names if zlib.crc32(name.encode()) % 5 == 0})
