"""A graph under construction, and the content of its values in one concrete run."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from onnx import helper

from .graphs import free_names
from .runtime import RunError, Runtime, describe
from .schemas import OTHER_DOMAINS

MOST_ELEMENTS = 20_000
MOST_AXES = 6


class UnfitError(Exception):
    """What a recipe drew does not run. Its nodes are dropped."""


class Size(int):
    """A size in the concrete run that can also be computed in the graph: an axis of `source`, or its one element."""

    source: Value
    axis: int | None

    def __new__(cls, number: int, source: Value, axis: int | None = None) -> Size:
        size = super().__new__(cls, number)
        size.source, size.axis = source, axis
        return size


class Value:
    """A value of the graph. Asking for its content runs the nodes that have not run yet."""

    def __init__(self, draft: Draft, name: str) -> None:
        self.draft, self.name = draft, name

    @property
    def kind(self) -> str:
        return self.draft.result(self.name)[0]

    @property
    def data(self) -> Any:
        return self.draft.result(self.name)[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self.data.dtype
        return dtype

    @property
    def rank(self) -> int:
        return int(self.data.ndim)

    @property
    def shape(self) -> list[int]:
        return [Size(size, self, axis) for axis, size in enumerate(self.data.shape)]


def type_proto(kind: str, shape: Any = None) -> onnx.TypeProto:
    container, inner = kind[:-1].split("(", 1)
    if container == "tensor":
        return helper.make_tensor_type_proto(onnx.TensorProto.DataType.Value(inner.upper()), shape)
    wrap = helper.make_sequence_type_proto if container == "seq" else helper.make_optional_type_proto
    return wrap(type_proto(inner))


class Draft:
    def __init__(self, runtime: Runtime, opset: int) -> None:
        self.runtime, self.opset = runtime, opset
        self.opsets = [helper.make_opsetid(*each) for each in {"": opset, **OTHER_DOMAINS}.items()]
        self.nodes: list[onnx.NodeProto] = []
        self.functions: list[onnx.FunctionProto] = []
        self.constants: dict[str, onnx.TensorProto] = {}
        self.pool: list[Value] = []
        """The values in scope that later nodes may read."""
        self._results: dict[str, tuple[str, Any]] = {}
        self._pending: list[onnx.NodeProto] = []
        self._numbers = itertools.count()

    def name(self, stem: str) -> str:
        return f"{stem}{next(self._numbers)}"

    def given(self, stem: str, kind: str, data: Any) -> Value:
        """A value that no node computes."""
        value = Value(self, self.name(stem))
        self._results[value.name] = kind, data
        return value

    def add(self, operator: str, inputs: list[str], outputs: int, attributes: dict[str, Any]) -> list[Value]:
        domain, _, name = operator.rpartition(".")
        results = [self.name("v") for _ in range(outputs)]
        node = helper.make_node(name, inputs, results, self.name(f"{name}_"), domain=domain)
        for key, value in attributes.items():
            kind = onnx.AttributeProto.INTS if isinstance(value, list) and not value else None
            node.attribute.append(helper.make_attribute(key, value, attr_type=kind))
        self.nodes.append(node)
        self._pending.append(node)
        return [Value(self, result) for result in results]

    def result(self, name: str) -> tuple[str, Any]:
        if name not in self._results:
            self.run_pending()
        return self._results[name]

    def model(self, nodes: list[onnx.NodeProto], inputs: list[onnx.ValueInfoProto]) -> onnx.ModelProto:
        model = onnx.ModelProto(ir_version=10, opset_import=self.opsets, functions=self.functions)
        model.graph.name = "g"
        model.graph.node.extend(nodes)
        model.graph.input.extend(inputs)
        model.graph.initializer.extend(self.constants[name] for name in free_names(nodes) if name in self.constants)
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for node in nodes for name in node.output)
        return model

    def run_pending(self) -> None:
        """Nodes that fail stay pending, and fail again, until the attempt that added them drops them."""
        if not (nodes := self._pending):
            return
        fed = {name: self._results[name] for name in free_names(nodes) if name not in self.constants}
        inputs = [
            helper.make_value_info(name, type_proto(kind, getattr(data, "shape", None)))
            for name, (kind, data) in fed.items()
        ]
        try:
            model = self.model(nodes, inputs).SerializeToString()
            results = self.runtime.compute(model, {name: data for name, (_, data) in fed.items()})
        except RunError as error:
            raise UnfitError(str(error)) from error
        for shape in (shape for result in results.values() for shape in describe(*result).shapes):
            if len(shape) > MOST_AXES or np.prod(np.maximum(shape, 1), dtype=float) > MOST_ELEMENTS:
                raise UnfitError("too large")
        self._results |= results
        self._pending = []

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """Keeps the nodes added inside if they run, and otherwise drops them and raises `UnfitError`."""
        self.run_pending()
        nodes, pool, functions = len(self.nodes), len(self.pool), len(self.functions)
        try:
            yield
            self.run_pending()
        except UnfitError:
            del self.nodes[nodes:], self.pool[pool:], self.functions[functions:], self._pending[:]
            raise

    @contextlib.contextmanager
    def scope(self, *inputs: Value) -> Iterator[list[onnx.NodeProto]]:
        """Collects the nodes added inside as a body, which sees `inputs` and the outer values."""
        self.run_pending()
        outer = self.nodes, self.pool
        self.nodes, self.pool = [], [*self.pool, *inputs]
        try:
            yield self.nodes
        finally:
            self.nodes, self.pool = outer
            self._pending = []
