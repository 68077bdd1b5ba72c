"""What a model costs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from . import _models, _native, _options
from ._analysis import analyze
from ._dims import Number, Scope, Sizes, size_pairs
from ._errors import InputError, listed
from ._records import Clause, Location, Readable, Unknown
from ._tables import Record, with_plain_sizes

if TYPE_CHECKING:
    from typing_extensions import Unpack

_LEADING_TERMS = 3


def cost(model: _models.Model, **options: Unpack[_options.Options]) -> Cost:
    """A model's parameters, FLOPs and memory, as formulas of its input sizes.

    The options are those of `analyze`. A model in error raises `ModelError`.
    """
    return Cost(_native.Cost(analyze(model, **options)._native))


class Amount(Number):
    """A number of operations or bytes, as an integer or a formula. It may pass 64 bits, and `==` compares spellings."""

    __slots__ = ("_terms",)
    _terms: _native.Amount

    @classmethod
    def _of_terms(cls, native: _native.Amount, scope: Scope) -> Amount:
        made = cls._wrap(native.tree(), scope, native.text(None))
        made._terms = native
        return made

    @property
    def names(self) -> tuple[str, ...]:
        """The sizes that it mentions."""
        return tuple(self._terms.names())

    def _value_at(self, sizes: dict[str, int]) -> int | None:
        return self._terms.evaluate(sizes)

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other) if isinstance(other, Number | int | str) else NotImplemented

    __hash__ = Number.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("an Amount cannot be pickled; keep its text or its value")


@dataclass(frozen=True, kw_only=True)
class Work:
    """What a part of a model stores, computes and writes. A multiply-add is two FLOPs."""

    parameters: int
    flops: Amount
    """The sum of the next three."""
    matrix_flops: Amount
    convolution_flops: Amount
    elementwise_flops: Amount
    """An estimate, where the other two are exact."""
    activation_bytes: Amount


@dataclass(frozen=True, kw_only=True)
class Peak:
    """A candidate for the peak of activation memory."""

    bytes: Amount
    node: Location | None
    """A bound for all nodes has none."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Caveat(Readable):
    """The nodes of one operator for which a cost is not exact, for one reason."""

    kind: str
    """A name such as `no-cost`."""
    reason: str
    is_bound: bool
    """Whether the real cost may be lower. Otherwise something is left out."""
    node: Location | None
    """The first of the nodes."""
    count: int

    def __str__(self) -> str:
        more = f" and {self.count - 1} more" if self.count > 1 else ""
        return f"{'bound' if self.is_bound else 'left out'}: {self.node or 'the model'}{more} ({self.reason})"


@dataclass(frozen=True, kw_only=True)
class Dynamism:
    """How many values have sizes that are numbers, are formulas of the input sizes, depend on data, or are unknown."""

    fixed: int
    symbolic: int
    dependent: int
    partial: int
    outputs: dict[str, tuple[str, ...]]
    """The sizes that each output's shape depends on."""


@dataclass(frozen=True, kw_only=True)
class MemoryStep:
    """What a node of the main graph does to the activations that are held."""

    node: str
    needs: Amount
    """The bytes that it needs while it runs, on top of those held before it."""
    change: Amount
    """The bytes held after it, less those held before it."""


@dataclass(frozen=True, kw_only=True)
class Figures:
    """A cost in numbers."""

    flops: int
    matrix_flops: int
    convolution_flops: int
    elementwise_flops: int
    activation_bytes: int
    peak_bytes: int
    peak_node: str | None


class Cost:
    """A model's work and memory, as formulas of its input sizes."""

    total: Work
    by_operator: dict[str, Work]
    by_module: dict[str, Work]
    weight_bytes: int
    input_bytes: Amount
    peak_bytes: Amount
    """The most bytes of activations that are alive at once, in the model's node order."""
    peaks: tuple[Peak, ...]
    """The places at which that may be."""
    caveats: tuple[Caveat, ...]
    """What is left out, and where the figures are only bounds."""
    unknowns: tuple[Unknown, ...]
    """The names in the amounts that are no input sizes."""
    dynamism: Dynamism

    def __init__(self, native: _native.Cost) -> None:
        self._native = native
        vars(self).update(native.fields())

    @cached_property
    def memory(self) -> tuple[MemoryStep, ...]:
        """Memory over the nodes of the main graph, starting from `input_bytes`."""
        steps = self._native.memory()
        return tuple(MemoryStep(node=node, needs=needs, change=change) for node, (needs, change) in steps)

    def records(self, by: Literal["operator", "module"] = "operator") -> list[Record]:
        """A row for each operator or module, as `Analysis.records` gives those of an analysis."""
        parts = {"operator": self.by_operator, "module": self.by_module}
        if by not in parts:
            raise InputError(f"there are records by {' and by '.join(parts)}, and not by {by!r}")
        return with_plain_sizes({by: name, **vars(work)} for name, work in parts[by].items())

    def with_unknowns_at_bounds(self) -> Cost:
        """The same cost, for which `at` and `fit` put each unknown at its upper bound, unless they are given it."""
        return Cost(self._native.with_unknowns_at_bounds())

    def with_headroom(self, percent: int) -> Cost:
        """The same cost, for which `fit` takes a runtime to need so many percent more than weights and activations."""
        if not 0 <= percent < 2**32:
            raise InputError(f"{percent} is no percentage of headroom")
        return Cost(self._native.with_headroom(percent))

    def at(self, sizes: Sizes = None, /, **more: SupportsIndex) -> Figures:
        """The numbers at given sizes. It raises `InputError` if one is missing, or if the model refuses them."""
        return self._native.at(size_pairs(sizes, more))

    def broken_at(self, sizes: Sizes = None, /, **more: SupportsIndex) -> Clause | None:
        """The first requirement or assumption that these sizes break."""
        return self._native.broken_at(size_pairs(sizes, more))

    def fit(self, bytes: int, vary: str, sizes: Sizes = None, /, **more: SupportsIndex) -> int | None:
        """The largest accepted value of the size `vary` at which weights and peak activations fit, if there is one."""
        if bytes < 0:
            raise InputError("a number of bytes cannot be negative")
        return self._native.fit(int(bytes), vary, size_pairs(sizes, more))

    def __repr__(self) -> str:
        amounts = {"FLOPs": self.total.flops, "activation bytes": self.total.activation_bytes}
        rows = [("parameters", f"{self.total.parameters:,}"), ("weight bytes", f"{self.weight_bytes:,}")]
        rows += [(name, amount._terms.text(_LEADING_TERMS)) for name, amount in amounts.items()]
        peaks = listed(f"{it.bytes._terms.text(_LEADING_TERMS)} at {it.node or 'any node'}" for it in self.peaks)
        largest = f"the largest of these {len(self.peaks)}\n" if len(self.peaks) > 1 else ""
        rows.append(("peak bytes", (largest + peaks).replace("\n", "\n" + " " * 18)))
        return "\n".join(filter(None, [*(f"{name:18}{text}" for name, text in rows), listed(self.caveats)]))
