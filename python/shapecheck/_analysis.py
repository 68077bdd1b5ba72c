"""Analysing a model, and the result."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from . import _models, _native, _options
from ._deploy import Feed, Profile, RangeCheck, Ranges, native_feed, native_ranges
from ._dims import NO_MODEL, Condition, Dim, DimLike, as_condition, as_dim, size_pairs
from ._display import as_html, as_text
from ._documents import Documents
from ._errors import InputError, ModelError
from ._graph import GraphNode
from ._origin import Origin
from ._records import (
    Choice,
    Clause,
    Content,
    Diagnostic,
    Explanation,
    Gap,
    Location,
    NodeValues,
    Rejection,
    SampleCheck,
    Unknown,
)
from ._report import Report
from ._tables import TABLES, Record, Table, with_plain_sizes
from ._tensors import Tensor
from ._types import Type

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._editor import Editor


def analyze(model: _models.Model, *, check: bool = True, **options: Unpack[_options.Options]) -> Analysis:
    """Infers the type of every value of a model: a path, bytes, an `onnx.ModelProto` or an `onnx_ir.Model`.

    The options are `dims`, `inputs`, `assume`, `rules` and the others of `Options`. A model in error raises
    `ModelError`, unless `check` is false.
    """
    analysis = Analysis(_options.run(model, options))
    return checked(analysis) if check else analysis


def report(model: _models.Model, **options: Unpack[_options.Options]) -> Report:
    """The web page on which to explore a model, even one in error. The options are those of `analyze`."""
    return analyze(model, check=False, **options).report()


def checked(analysis: Analysis) -> Analysis:
    if not analysis.is_consistent:
        raise ModelError._of(analysis, errors_in(analysis))
    return analysis


def errors_in(analysis: Analysis) -> list[Diagnostic]:
    return [diagnostic for diagnostic in analysis.diagnostics if diagnostic.severity == "error"]


class _Value(NamedTuple):
    role: str
    precision: str


class Analysis(Mapping[str, Type], _models.Encodable):
    """The type of every value by its name, the sizes that the model accepts, and what is wrong with it.

    A value in a subgraph or a function goes by its path, as in `Loop_3:body > state`. Threads may share an analysis.
    `to_onnx`, `to_ir`, `to_bytes` and `save` give the model with these types.
    """

    def __init__(self, native: _native.Analysis) -> None:
        self._native = native

    @cached_property
    def _values(self) -> dict[str, _Value]:
        return {path: _Value(role, precision) for path, role, precision in self._native.values()}

    def _known(self, name: str) -> str:
        if name not in self._values:
            # The library's error has suggestions. It knows a subgraph's values by their bare names too.
            self._native.type_of(str(name))
            paths = [path for path in self._values if path.endswith(f" > {name}")]
            raise KeyError(f"{name!r} is not in the main graph; use its path: {', '.join(paths)}")
        return name

    def __getitem__(self, name: str) -> Type:
        return self._native.type_of(self._known(name))

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    @property
    def inputs(self) -> dict[str, Type]:
        """The inputs of the model that are not constants."""
        return {name: self[name] for name in self._native.interface()[0]}

    @property
    def outputs(self) -> dict[str, Type]:
        """The outputs of the model."""
        return {name: self._native.type_of(name) for name in self._native.interface()[1]}

    @property
    def input_sizes(self) -> tuple[str, ...]:
        """The names of the input sizes that are not pinned."""
        return tuple(self._native.input_sizes())

    @property
    def aliases(self) -> dict[str, str]:
        """The model's own name for each input size that has another in formulas."""
        return dict(self._native.aliases())

    @property
    def dropped_names(self) -> dict[str, tuple[str, ...]]:
        """The size names that tie no axes together, each with the names that its axes have instead."""
        return {name: tuple(sizes) for name, sizes in self._native.dropped_names()}

    @property
    def is_consistent(self) -> bool:
        """Whether no diagnostic is an error. Some sizes may still be unknown."""
        return self._native.is_consistent()

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """The errors, then the warnings, then the notes."""
        return self._native.diagnostics()

    @cached_property
    def requirements(self) -> tuple[Clause, ...]:
        """The conditions on the input sizes without which a run fails."""
        return self._native.requirements()

    @cached_property
    def guarded(self) -> tuple[Clause, ...]:
        """The requirements of branches and bodies that may not run."""
        return self._native.guarded()

    @cached_property
    def assumptions(self) -> tuple[Clause, ...]:
        """What the types take for granted."""
        return self._native.assumptions()

    @cached_property
    def rejection(self) -> Rejection | None:
        """The requirements that the options break, if that is why the model is in error."""
        return self._native.rejection()

    @cached_property
    def unchecked_nodes(self) -> tuple[Location, ...]:
        """The nodes that may fail on sizes that meet the contract, such as those without a rule."""
        return self._native.unchecked_nodes()

    @cached_property
    def written_assumptions(self) -> tuple[Clause, ...]:
        """The shared size names that the written model takes for granted, beyond `assumptions`."""
        return self._native.written_assumptions()

    @cached_property
    def withheld(self) -> Diagnostic | None:
        """Why the written model has fewer types than this analysis, if it does."""
        return self._native.withheld()

    @cached_property
    def unknowns(self) -> tuple[Unknown, ...]:
        """The made-up names in the types."""
        return self._native.unknowns()

    @cached_property
    def gaps(self) -> tuple[Gap, ...]:
        """The root causes of all that is unknown, the one that affects most values first."""
        return self._native.gaps()

    @cached_property
    def choices(self) -> tuple[Choice, ...]:
        """The Ifs that an input's elements or sizes leave undecided, each with its types either way."""
        return self._native.choices()

    @property
    def is_static(self) -> bool:
        """Whether every size is a number. If not, `input_sizes` and `gaps` say what is left."""
        return self._native.is_static()

    @cached_property
    def inexact(self) -> tuple[str, ...]:
        """The values whose shapes are not formulas of the input sizes. `gaps` says why."""
        loose = ("dependent", "partial")
        return tuple(
            name for name, (role, precision) in self._values.items() if role != "constant" and precision in loose
        )

    @cached_property
    def nodes(self) -> tuple[GraphNode, ...]:
        """Every node, after those that it reads from and those of its subgraphs. The functions' nodes come last."""
        return self._native.nodes()

    @cached_property
    def modules(self) -> dict[str, tuple[GraphNode, ...]]:
        """Each module with its nodes, those of the modules inside it included."""
        modules: dict[str, list[GraphNode]] = {}
        for node in self.nodes:
            for module in node.modules:
                modules.setdefault(module, []).append(node)
        return {module: tuple(nodes) for module, nodes in modules.items()}

    def producer(self, name: str) -> GraphNode | None:
        """The node that computes a value. An input or an initializer has none."""
        return self._producers.get(self._known(name))

    @cached_property
    def _producers(self) -> dict[str, GraphNode]:
        return {output: node for node in self.nodes for output in node.outputs}

    def users(self, name: str) -> tuple[GraphNode, ...]:
        """The nodes that read a value, each once, in its own graph and in the subgraphs of that."""
        return self._native.users(self._known(name))

    def check_ranges(self, ranges: Ranges) -> RangeCheck:
        """Whether the model runs at every size in some ranges. Every other size must be pinned or follow.

        A range is a number, a `range`, or `(least, greatest)` with both ends and perhaps a step after them.
        """
        return self._native.check_ranges(native_ranges(ranges))

    def check_samples(self, size: str = "batch") -> SampleCheck:
        """Whether each sample that this input size counts gets the outputs that it would get alone."""
        return self._native.check_samples(size)

    def profile(self, ranges: Ranges, opt: Mapping[str, int] | None = None) -> Profile | None:
        """The min, opt and max shapes within some ranges at which the model runs, or None if no size does."""
        return _native.Profile.derive(self._native, native_ranges(ranges), size_pairs(opt))

    def with_feed(self, feed: Feed, *, check: bool = True) -> Analysis:
        """The analysis at a feed: a path of an .npz file, or an array or a shape for each input, by its name.

        A feed of arrays alone must have every input. One that the model refuses raises `ModelError`, unless `check`
        is false.
        """
        analysis = Analysis(self._native.with_feed(native_feed(feed)))
        return checked(analysis) if check else analysis

    def explain(self, name: str) -> Explanation:
        """Where each size of a value comes from, and where what is unknown was lost."""
        return self._native.explain(self._known(name))

    def precision(self, name: str) -> str:
        """How much a value's type says: `static`, `symbolic`, `dependent`, `partial` or `unreachable`."""
        return self._values[self._known(name)].precision

    def node(self, name: str) -> Location | None:
        """Where the node is that computes a value. `producer` has its inputs and attributes."""
        return self._native.node(self._known(name))

    def module(self, name: str) -> str | None:
        """The module of that node: the one that the exporter recorded, or else the node's name up to its last `/`."""
        return self._native.module(self._known(name))

    def node_values(self, node: str) -> NodeValues:
        """What a node reads and makes. It goes by the name that its `Location` prints."""
        location, paths = self._native.node_values(node)
        inputs, outputs = ({path: self._native.type_of(path) for path in side} for side in paths)
        return NodeValues(location=location, inputs=inputs, outputs=outputs)

    def elements(self, name: str) -> tuple[Dim, ...] | None:
        """The elements of a small integer or bool tensor as formulas, in row-major order."""
        return self._native.elements(self._known(name))

    def content(self, name: str) -> Content | None:
        """The elements of a tensor that is the same on every run, in row-major order."""
        return self._native.content(self._known(name))

    def tensor(self, name: str) -> Tensor | None:
        """The same with its shape and element type, for `numpy.asarray` and `Editor.set_constant`."""
        return self._native.tensor(self._known(name))

    def byte_size(self, name: str) -> Dim:
        """The number of bytes in a dense tensor."""
        return self._native.byte_size(self._known(name))

    def dim(self, formula: DimLike) -> Dim:
        """A formula over this analysis's names, simplified by what the model requires."""
        return Dim._wrap(self._native.simplify(self._own(as_dim(formula))), self._native)

    def decide(self, condition: Condition | bool | str) -> bool | None:
        """True if a condition holds on every run, False if on none, and None if that depends or cannot be proved."""
        return self._native.decide(self._own(as_condition(condition)))

    def bounds(self, size: DimLike) -> tuple[int | None, int | None]:
        """Numbers that a size is never below, and never above."""
        return self._native.bounds(self._own(as_dim(size)))

    def _own(self, expression: Dim | Condition) -> _native.Tree:
        if expression._scope not in (NO_MODEL, self._native):
            raise InputError(f"{expression} belongs to another analysis; pass it as text")
        return expression._tree

    def records(self, of: Table = "values") -> list[Record]:
        """The `values`, the `nodes`, the `contract` or the `diagnostics`, with a dict of plain values for each row.

        `pandas.DataFrame` takes the list as it is. A column of sizes has numbers if all are, and otherwise text.
        """
        if of not in TABLES:
            raise InputError(f"there are records of {', '.join(TABLES)}, and not of {of!r}")
        return with_plain_sizes(TABLES[of](self))

    @property
    def documents(self) -> Documents:
        """What the commands print with `--json`."""
        return Documents(self._native_documents(), self)

    def report(self) -> Report:
        """The web page on which to explore the graph. A model in error gets one too."""
        return Report(self._native_documents())

    def _native_documents(self) -> _native.Documents:
        return _native.Documents(self._native, self._native.origin.label)

    def edit(self) -> Editor:
        """An editor of the model as it was read, without this analysis's options. The analysis stays as it is."""
        from ._editor import Editor

        return Editor._of(_native.Editor(self._native.model()))

    def _encoded(self) -> tuple[bytes, Origin]:
        return self._native.to_bytes(), self._native.origin

    def save(self, path: _models.Path) -> None:
        """Writes the model with the inferred types in its value_info, atomically.

        Its external data is not copied, so it warns if the model is written to another folder than that data's.
        """
        origin = self._native.origin
        self._native.save(os.fspath(path), origin.is_temporary)
        is_apart = origin.folder and os.path.realpath(origin.folder) != os.path.realpath(os.path.dirname(path))
        if is_apart and not origin.is_temporary and (files := self._native.model().external_files()):
            warnings.warn(f"the external data was not copied: put {files} beside the model", stacklevel=2)

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)
