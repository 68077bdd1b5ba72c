"""What one run did, at every depth."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from onnx import NodeProto

from .graphs import attributes, operator
from .runtime import Seen, Shape


@dataclass(frozen=True)
class Step:
    """One run of a node."""

    node: NodeProto
    values: Mapping[str, Seen]
    """Those of its scope and of the scopes around it."""
    inner: list[Visit]
    """The branch that it took, its trips, or its call."""

    @property
    def operator(self) -> str:
        return operator(self.node)

    def attribute(self, name: str, default: Any = None) -> Any:
        return attributes(self.node).get(name, default)

    def input(self, index: int) -> Shape:
        return self.values[self.node.input[index]].shapes[0]

    def has_input(self, index: int) -> bool:
        return index < len(self.node.input) and bool(self.node.input[index])

    def output(self, index: int = 0) -> Shape:
        return self.values[self.node.output[index]].shapes[0]


@dataclass(frozen=True)
class Visit:
    """One run of a scope: of the main graph, a branch, one trip of a body, or one call of a function."""

    scope: str
    nodes: Sequence[NodeProto]
    values: dict[str, Seen]
    inner: dict[str, list[Visit]] = field(default_factory=dict)
    """The visits that each node made, by the node's name."""

    def walk(self) -> Iterator[Visit]:
        yield self
        for visits in self.inner.values():
            for visit in visits:
                yield from visit.walk()

    def steps(self, *outer: dict[str, Seen]) -> Iterator[Step]:
        values = ChainMap(self.values, *outer)
        for node in self.nodes:
            inner = self.inner.get(node.name, [])
            for visit in inner:
                yield from visit.steps(self.values, *outer)
            yield Step(node, values, inner)
