"""Nodes as plain data."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import _native, _options
from ._dims import Dim
from ._errors import InputError
from ._records import Clause, Diagnostic, Readable
from ._tensors import Tensor
from ._types import Type, printable

if TYPE_CHECKING:
    from typing_extensions import Unpack


class NoFloats(tuple[float, ...]):
    """An empty list that was read as one of floats. A plain empty list is written as one of integers."""


class NoStrings(tuple[str, ...]):
    """The same for strings."""


@dataclass(frozen=True, init=False, repr=False)
class Operation(Readable):
    """A node as plain data: one to add to a model, one that was read from a model, or one to `infer` alone.

    An empty name among the inputs or outputs skips that position. An attribute is an int, a float, a string, a list of
    one of those, a `Tensor` or an array, or a `Type`. One that holds a subgraph, or refers to an attribute of its
    function, reads as `None`.
    """

    operator: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: dict[str, Any] = field(hash=False)
    domain: str
    """Empty for the standard operators."""
    name: str
    """The node's own name, which may be empty."""
    overload: str
    """Which of several functions of that name is meant. Usually empty."""

    def __init__(
        self,
        operator: str,
        inputs: str | Iterable[str],
        outputs: str | Iterable[str],
        attributes: Mapping[str, Any] | None = None,
        *,
        domain: str = "",
        name: str = "",
        overload: str = "",
    ) -> None:
        values = {"inputs": tuple(_options.names(inputs)), "outputs": tuple(_options.names(outputs))}
        call = {"operator": operator, "domain": domain, "name": name, "overload": overload}
        vars(self).update(values, **call, attributes=dict(attributes or {}))

    def infer(self, opset: int, arguments: Mapping[str, Any], **options: Unpack[_options.Options]) -> Inference:
        """The types of its outputs, with no model around it. `opset` is the version of its domain.

        `arguments` has, for the name of each input, a type or its text, or the elements of a constant.
        """
        known = [
            (name, str(given) if isinstance(given, Type | str) else Tensor(given)._tensor)
            for name, given in arguments.items()
        ]
        return _native.infer_alone(self._given(), opset, known, _options.settings(options))

    def _own_names(self, values: tuple[str, ...]) -> list[str]:
        """What the node's own graph calls its inputs or outputs."""
        return list(values)

    def _given(self) -> dict[str, object]:
        values = {"inputs": self._own_names(self.inputs), "outputs": self._own_names(self.outputs)}
        attributes = {name: attribute(name, value) for name, value in self.attributes.items()}
        return {**vars(self), **values, "attributes": attributes}

    def __str__(self) -> str:
        operator = f"{self.domain}.{self.operator}" if self.domain else self.operator
        attributes = ", ".join(f"{name} = {value!r}" for name, value in self.attributes.items())
        call = f"{operator}{f'<{attributes}>' if attributes else ''}({', '.join(self.inputs)})"
        return printable(f"{f'[{self.name}] ' if self.name else ''}{', '.join(self.outputs)} = {call}")


@dataclass(frozen=True, init=False, repr=False)
class GraphNode(Operation):
    """A node of an analysed model. Its inputs and outputs are keys of the analysis, so in a subgraph they are paths."""

    scope: tuple[str, ...]
    """The subgraphs or the function that it lies in, outermost first."""
    module: str | None
    """The module that the exporter recorded, or else the node's name up to its last `/`."""
    modules: tuple[str, ...]
    """All the modules that it lies in, from the outermost to that one."""

    def __init__(
        self, *, scope: tuple[str, ...], module: str | None, modules: tuple[str, ...], **operation: Any
    ) -> None:
        super().__init__(**operation)
        vars(self).update(scope=scope, module=module, modules=modules)

    def _own_names(self, values: tuple[str, ...]) -> list[str]:
        names = list(values)
        for graph in self.scope:
            names = [name.removeprefix(f"{graph} > ") for name in names]
        return names


@dataclass(frozen=True, kw_only=True)
class Inference:
    """What follows for a node that is inferred alone."""

    outputs: tuple[Type, ...]
    """Over the names in the arguments. Any other size is `?`."""
    requirements: tuple[Clause, ...]
    guarded: tuple[Clause, ...]
    assumptions: tuple[Clause, ...]
    diagnostics: tuple[Diagnostic, ...]


_PLAIN_KINDS: dict[str, Any] = {"int": numbers.Integral, "float": numbers.Real, "string": str | bytes}


def attribute(name: str, value: Any) -> tuple[str, object]:
    """The name of its kind, and the value as the library takes it."""
    if value is None:
        advice = "change its node with set_input and set_attribute, and a subgraph in `with editor.subgraph(...)`"
        raise InputError(f"the attribute {name} does not hold its value: {advice}")
    if isinstance(value, Type):
        return "type", str(value)
    if isinstance(value, NoFloats | NoStrings):
        return "floats" if isinstance(value, NoFloats) else "strings", []
    is_list = isinstance(value, list | tuple | range)
    items = [int(it) if isinstance(it, Dim) else it for it in (value if is_list else [value])]
    for kind, python_type in _PLAIN_KINDS.items():
        if all(isinstance(item, python_type) for item in items):
            if kind == "int" and any(not -(2**63) <= item < 2**63 for item in items):
                raise InputError(f"the attribute {name} does not fit in 64 bits")
            return (f"{kind}s", items) if is_list else (kind, items[0])
    if hasattr(value, "__array__"):
        return "tensor", Tensor(value)._tensor
    raise TypeError(f"the attribute {name} must be a number, a string, a list of those, an array or a Type: {value!r}")
