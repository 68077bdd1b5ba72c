"""Building and editing models."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _models, _native, _options
from ._analysis import Analysis, checked
from ._errors import InputError
from ._graph import Operation, attribute
from ._origin import Origin
from ._tensors import Tensor
from ._types import Type

if TYPE_CHECKING:
    from typing_extensions import Unpack

NodeLike: TypeAlias = Operation | str


def _output_of(node: NodeLike) -> str:
    if not isinstance(node, Operation):
        return node
    if not any(node.outputs):
        raise InputError(f"the node `{node}` has no output to be known by")
    return next(filter(None, node._own_names(node.outputs)))


def _given(operation: Operation) -> dict[str, object]:
    if not isinstance(operation, Operation):
        raise TypeError(f"a new node is a shapecheck.Operation, not {type(operation).__name__}")
    return operation._given()


class Editor(_models.Made):
    """A copy of a model to edit, or with `Editor.empty` a new one. The weights are shared, and not copied.

    A value goes by its name. A node goes by any of its outputs, or by its `Operation`. An edit that is refused raises
    `InputError`, or `KeyError` for a name that the graph lacks, and changes nothing. No type has to be set by hand:
    those that an edit may have made wrong are dropped, and are inferred again by `analyze`, `save` and `to_onnx`.

    Only one thread at a time may use an editor. `copy.copy` gives one that goes its own way.
    """

    def __init__(self, model: _models.Model) -> None:
        self._native = _native.Editor(_models.read(model))

    @classmethod
    def empty(cls, opset: int) -> Editor:
        """A model without nodes, which imports this version of the standard operators."""
        return cls._of(_native.Editor.empty(opset, Origin()))

    @classmethod
    def _of(cls, native: _native.Editor) -> Editor:
        made = object.__new__(cls)
        made._native = native
        return made

    def _model(self) -> _native.Model:
        return self._native.model()

    def _encoded(self) -> tuple[bytes, Origin]:
        # A model is not valid without the types of its outputs.
        return self.analyze(check=False)._encoded()

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the inputs, with those that have a default."""
        return tuple(self._native.inputs())

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the outputs."""
        return tuple(self._native.outputs())

    @property
    def operations(self) -> tuple[Operation, ...]:
        """The nodes as they now are, each after those that it reads from."""
        return self._native.operations()

    def operation(self, value: str) -> Operation:
        """The node that makes a value."""
        return self._native.operation(value)

    def use_count(self, value: str) -> int:
        """How many node inputs and graph outputs are this value, in all subgraphs too."""
        return self._native.use_count(value)

    def fresh_name(self, stem: str) -> str:
        """A name like `stem` that no value has had, and that is not given again."""
        return self._native.fresh_name(stem)

    def add(self, operation: Operation) -> None:
        """Adds a node. An output may take up the name, and with it the uses, of a value whose node was removed."""
        self._native.add(_given(operation))

    def replace(self, node: NodeLike, operation: Operation) -> None:
        """Puts a new node in the place of another. Outputs of the same name keep their uses."""
        self._native.replace(_output_of(node), _given(operation))

    def remove(self, node: NodeLike) -> None:
        """Removes a node. An output that is in use must be defined again or rewired before the model is finished."""
        self._native.remove(_output_of(node))

    def set_input(self, node: NodeLike, position: int, value: str) -> None:
        """Makes one input of a node read another value. An empty name skips the input."""
        if position < 0:
            raise InputError("the position of an input cannot be negative")
        self._native.set_input(_output_of(node), position, value)

    def set_attribute(self, node: NodeLike, name: str, value: Any) -> None:
        """Adds or replaces an attribute of a node."""
        self._native.set_attribute(_output_of(node), name, attribute(name, value))

    def remove_attribute(self, node: NodeLike, name: str) -> None:
        """Removes an attribute of a node, if it has it."""
        self._native.remove_attribute(_output_of(node), name)

    def fuse(self, nodes: NodeLike | Iterable[NodeLike], domain: str, name: str) -> Operation:
        """Moves nodes into a new function of the model, and returns the node that calls it in their place."""
        return self._native.fuse(
            [_output_of(it) for it in ([nodes] if isinstance(nodes, str | Operation) else nodes)], domain, name
        )

    def remove_unused(self) -> None:
        """Removes the nodes, constants and functions that no output needs, in the whole model. Inputs stay."""
        self._native.remove_unused()

    def rewire(self, old: str, new: str) -> None:
        """Makes every use of `old` a use of `new`, but for those by the maker of `new`. Outputs keep their names."""
        self._native.rewire(old, new)

    def rename(self, value: str, name: str) -> None:
        """Gives a value another name, in all its uses."""
        self._native.rename(value, name)

    def set_constant(self, name: str, value: Any) -> None:
        """Makes a value a constant, from all that `Tensor` takes. An input stays one, with this for its default."""
        self._native.set_constant(name, Tensor(value)._tensor)

    def declare(self, value: str, type: Type | str) -> None:
        """Declares the type of a node's output, for an operator without a rule. An edit that reaches it undoes that."""
        self._native.declare(value, str(type))

    def add_input(self, name: str, type: Type | str) -> None:
        """Appends an input. The name of a constant makes that its default."""
        self._native.add_input(name, str(type))

    def set_input_type(self, name: str, type: Type | str) -> None:
        """Changes the type of an input."""
        self._native.set_input_type(name, str(type))

    def remove_input(self, name: str) -> None:
        """Removes an input. One that has a default stays as a constant."""
        self._native.remove_input(name)

    def add_output(self, value: str) -> None:
        """Appends a value to the outputs. Its type is inferred."""
        self._native.add_output(value)

    def remove_output(self, value: str) -> None:
        """Takes a value off the outputs."""
        self._native.remove_output(value)

    def set_opset(self, domain: str, version: int) -> None:
        """Sets the version of a domain. No node is converted."""
        self._native.set_opset(domain, version)

    @contextmanager
    def subgraph(self, node: NodeLike, attribute: str) -> Iterator[None]:
        """In the `with` block, edits go to the subgraph in a node's attribute. It starts empty if the node lacks it."""
        self._native.enter_subgraph(_output_of(node), attribute)
        try:
            yield
        finally:
            self._native.leave()

    @contextmanager
    def function(self, node: NodeLike) -> Iterator[None]:
        """In the `with` block, edits go to the function that a node calls, and so apply to all its calls."""
        self._native.enter_function(_output_of(node))
        try:
            yield
        finally:
            self._native.leave()

    def analyze(self, *, check: bool = True, **options: Unpack[_options.Options]) -> Analysis:
        """What `shapecheck.analyze` gives for the model as it now is. Editing can go on afterwards."""
        analysis = Analysis(self._native.analyze(_options.settings(options)))
        return checked(analysis) if check else analysis

    def save(self, path: _models.Path, *, check: bool = True, **options: Unpack[_options.Options]) -> Analysis:
        """Writes the model with its inferred types, atomically, and with its external data in a file beside it.

        A model in error, or one that no runtime would load, raises `ModelError` and is not written, unless `check` is
        false.
        """
        if check:
            options.setdefault("require_loadable", True)
            self.analyze(**options)
        return Analysis(self._native.save(os.fspath(path), _options.settings(options)))

    def __copy__(self) -> Editor:
        return self._of(self._native.copy())

    def __deepcopy__(self, memo: object) -> Editor:
        return self.__copy__()

    def __repr__(self) -> str:
        return f"<Editor of a graph from {list(self.inputs)} to {list(self.outputs)}>"
