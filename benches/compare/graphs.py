"""Reads the types in a model, and makes the file that every tool is given."""

from collections.abc import Iterator
from pathlib import Path

import onnx

from .formulas import Dim

LARGEST_INLINE_WEIGHT = 1024


def scopes(graph: onnx.GraphProto, prefix: str = "") -> Iterator[tuple[str, onnx.GraphProto]]:
    """A graph and its subgraphs. Two branches may use one name, so each has a prefix such as `y/then_branch/`."""
    yield prefix, graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from scopes(attribute.g, f"{prefix}{node.output[0]}/{attribute.name}/")


def count_nodes(model: onnx.ModelProto) -> int:
    return sum(len(graph.node) for _, graph in scopes(model.graph))


def fed_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    stored = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in stored]


def dims_of(tensor: onnx.TypeProto.Tensor) -> list[Dim] | None:
    """None for an unknown rank, and in the list for a size without a name."""

    def read(dim: onnx.TensorShapeProto.Dimension) -> Dim:
        if dim.HasField("dim_value"):
            return dim.dim_value if dim.dim_value >= 0 else None
        return None if dim.dim_param in ("", "?", "None") else dim.dim_param

    return [read(dim) for dim in tensor.shape.dim] if tensor.HasField("shape") else None


def _erase_shape(kind: onnx.TypeProto) -> None:
    if kind.HasField("tensor_type"):
        kind.tensor_type.ClearField("shape")
    elif kind.HasField("sequence_type"):
        _erase_shape(kind.sequence_type.elem_type)


def erase_shapes(model: onnx.ModelProto) -> None:
    """Leaves only the shapes of the model's inputs, so that no tool can copy the exporter's answers."""
    for _, graph in scopes(model.graph):
        del graph.value_info[:]
        for value in graph.output:
            _erase_shape(value.type)
        for node in graph.node:
            # onnxruntime does not load a Loop without the shapes of its counter and its condition.
            kept = 2 if node.op_type == "Loop" else 0
            for attribute in node.attribute:
                for value in attribute.g.input[kept:]:
                    _erase_shape(value.type)
    for function in model.functions:
        del function.value_info[:]


def save_for_tools(model: onnx.ModelProto, path: Path) -> None:
    """Without its shapes. Large float weights go to a file beside it, so that a time is not that of copying them."""
    light = onnx.ModelProto()
    light.CopyFrom(model)
    erase_shapes(light)
    for _, graph in scopes(light.graph):
        for tensor in graph.initializer:
            if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.raw_data) > LARGEST_INLINE_WEIGHT:
                onnx.external_data_helper.set_external_data(tensor, "weights")
    onnx.save(light, path)
