"""Rules for custom operators, as Python functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NoReturn, TypeAlias

from . import _native
from ._dims import UNKNOWN, Condition, Dim, DimLike, as_condition, as_dim
from ._records import Content
from ._types import Type

Rule: TypeAlias = "Callable[[Node], Type | str | Sequence[Type | str | None] | None]"


def _trees(sizes: Iterable[DimLike]) -> list[_native.Tree]:
    return [as_dim(size)._tree for size in sizes]


class Node:
    """A node whose outputs are being inferred. It and its dims are of use only until the rule returns.

    A method that finds the node in error, or knows too little, ends the rule and leaves the outputs unknown.
    """

    domain: str
    operator: str
    opset: int
    """The version of the domain that the model imports."""
    output_count: int

    def __init__(self, native: _native.Node) -> None:
        self._native = native
        self.domain, self.operator, self.opset, self.output_count = native.header()

    @property
    def inputs(self) -> tuple[Type | None, ...]:
        """The type of each input, with `None` for one that is skipped."""
        return self._native.inputs()

    @cached_property
    def attributes(self) -> dict[str, Any]:
        """Those that the node sets. A list is a tuple, and so are a tensor's elements. A subgraph is `None`."""
        return dict(self._native.attributes())

    def elem(self, input: int) -> str | None:
        """The element type of an input, if it is known."""
        return self._native.elem(input)

    def shape(self, input: int, rank: int | None = None) -> tuple[Dim, ...]:
        """The shape of an input, which must have `rank` if that is given. Otherwise an unknown rank ends the rule."""
        return self._native.shape(input, rank)

    def elements(self, input: int) -> tuple[Dim, ...] | None:
        """The elements of a small integer or bool input, such as a target shape, in row-major order."""
        return self._native.elements(input)

    def content(self, input: int) -> Content | None:
        """The elements of an input that is the same on every run, in row-major order."""
        return self._native.content(input)

    def require(self, condition: Condition | bool | str, what: str | None = None) -> None:
        """States a condition without which the node fails. `what` completes "the operator needs ..."."""
        needed = as_condition(condition)
        self._native.require(needed._tree, what or ("other inputs" if isinstance(condition, bool) else str(needed)))

    def require_equal(self, a: DimLike, b: DimLike, what: str = "sizes") -> Dim:
        """Requires two sizes to be equal, and returns that size. `what` completes "the operator needs equal ..."."""
        return self._native.require_equal(as_dim(a)._tree, as_dim(b)._tree, what)

    def broadcast(self, a: Iterable[DimLike], b: Iterable[DimLike]) -> tuple[Dim, ...]:
        """The shape to which two shapes broadcast, by numpy's rules."""
        return self._native.broadcast(_trees(a), _trees(b))

    def data_dependent(self, at_most: DimLike = UNKNOWN) -> Dim:
        """A new size that depends on the data."""
        return self._native.data_dependent(as_dim(at_most)._tree)

    def fail(self, message: str) -> NoReturn:
        """Puts the node in error. `message` completes a sentence that starts with the operator's name."""
        self._native.fail(message)

    def __repr__(self) -> str:
        return f"<Node {f'{self.domain}.{self.operator}'.lstrip('.')!r}>"


def adapted(rule: Rule) -> Callable[[_native.Node], None]:
    """The rule as the engine calls it."""

    def apply(native: _native.Node) -> None:
        result = rule(Node(native))
        for output, type in enumerate(result if isinstance(result, list | tuple) else [result]):
            if not isinstance(type, Type | str | None):
                name = getattr(rule, "__name__", rule)
                raise TypeError(f"the rule {name} must return a Type for each output, not {type!r}")
            if type is not None:
                native.set_type(output, str(type))

    return apply
