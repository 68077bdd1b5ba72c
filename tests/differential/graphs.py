"""Walks and tidies ONNX graphs."""

from collections.abc import Iterable, Iterator
from typing import Any

import onnx
from onnx import ModelProto, NodeProto


def bodies(node: NodeProto) -> list[onnx.GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.type == onnx.AttributeProto.GRAPH]


def walk(nodes: Iterable[NodeProto], functions: Iterable[onnx.FunctionProto] = ()) -> Iterator[NodeProto]:
    """The nodes, those of their bodies, and those of the `functions` that they call."""
    for node in nodes:
        yield node
        for body in bodies(node):
            yield from walk(body.node, functions)
        for function in functions:
            if (function.domain, function.name) == (node.domain, node.op_type):
                yield from walk(function.node, functions)


def reads(node: NodeProto) -> list[str]:
    """A node's inputs and the outer values that its bodies capture."""
    names = [name for name in node.input if name]
    for body in bodies(node):
        own = {value.name for value in body.input}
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
    del graph.output[:]
    graph.output.extend(onnx.ValueInfoProto(name=name) for node in graph.node for name in node.output if name)
