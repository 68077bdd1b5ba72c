"""Ranges of sizes, feeds and profiles: what a user passes, and what comes back."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, SupportsIndex, TypeAlias

from . import _native
from ._arrays import MOST_ELEMENTS, Array, element_of, flattened
from ._errors import InputError, listed
from ._models import Path, existing
from ._records import Clause, Location, Readable
from ._types import Type, printable

Ranges: TypeAlias = Mapping[str, range | tuple[int, int] | tuple[int, int, int] | int]
Feed: TypeAlias = Path | Mapping[str, Any]
Fed: TypeAlias = tuple[str, str | None, list[int], Array | None, tuple[int, int] | None]


def native_ranges(ranges: Ranges) -> list[tuple[str, int, int, int]]:
    return [(name, *_ends(name, values)) for name, values in ranges.items()]


def _ends(name: str, values: Any) -> tuple[int, int, int]:
    match values:
        case range():
            ends = [values.start, values.stop - 1, values.step]
        case (least, greatest):
            ends = [least, greatest, 1]
        case (least, greatest, step):
            ends = [least, greatest, step]
        case SupportsIndex():
            ends = [operator.index(values), operator.index(values), 1]
        case _:
            raise TypeError(f"the range of {name} is a number, a range, or (least, greatest[, step]), not {values!r}")
    if any(abs(end) >= 2**63 for end in ends):
        raise InputError(f"the range of {name} is past 64 bits")
    return ends[0], ends[1], ends[2]


def native_feed(feed: Feed) -> str | list[Fed]:
    if isinstance(feed, Mapping):
        return [_fed(name, given) for name, given in feed.items()]
    return existing(feed)


def _fed(name: str, given: Any) -> Fed:
    if isinstance(given, tuple):
        if any(not 0 <= operator.index(size) < 2**63 for size in given):
            raise InputError(f"{given} is no shape for {name}")
        return name, None, list(given), None, None
    if not hasattr(getattr(given, "dtype", None), "kind"):
        raise TypeError(f"{name} must be fed a numpy array, or a tuple for its shape, not {type(given).__name__}")
    is_small = given.dtype.kind in "biuf" and math.prod(given.shape) <= MOST_ELEMENTS
    extremes = (int(given.min()), int(given.max())) if given.dtype.kind == "i" and not is_small else None
    return name, element_of(given), list(given.shape), flattened(given) if is_small else None, extremes


def _pins(sizes: Mapping[str, int]) -> str:
    return ",".join(f"{name}={value}" for name, value in sizes.items())


@dataclass(frozen=True, kw_only=True, repr=False)
class RangeCheck(Readable):
    """Whether a model runs at every size in some ranges. It is true only if that is proved."""

    verdict: Literal["proved", "fails", "undecided"]
    point: dict[str, int] = field(hash=False)
    """The sizes at which the model fails, or those that are in doubt."""
    clauses: tuple[Clause, ...]
    """The lines that the point breaks, or that could not be proved."""
    reason: str | None
    """Why nothing was decided."""
    unchecked: tuple[Location, ...]
    """The nodes that may fail though the contract is proved."""

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def __str__(self) -> str:
        headline = self.verdict + (f" at {_pins(self.point)}" if self.point else "")
        unchecked = [f"{node} could not be checked" for node in self.unchecked]
        return listed([printable(f"{headline}: {self.reason}" if self.reason else headline), *self.clauses, *unchecked])


@dataclass(frozen=True, kw_only=True)
class InputShapes:
    """The shapes of one input in a profile."""

    name: str
    min: tuple[int, ...]
    opt: tuple[int, ...]
    max: tuple[int, ...]
    is_dynamic: bool
    """Whether a tool must be told its shapes."""


@dataclass(frozen=True, kw_only=True)
class LargestOutput:
    """An output, with each axis at its greatest and each unknown at its bound."""

    name: str
    type: Type
    bytes: int | None
    is_proved: bool
    """Whether it is a bound for all sizes between the ends. Otherwise it is only the largest for the three feeds."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Hole(Readable):
    """Sizes between the ends of a profile that do not run."""

    clause: Clause
    example: dict[str, int] = field(hash=False)

    def __str__(self) -> str:
        return f"{_pins(self.example)} does not run: {self.clause}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Profile(Readable):
    """The min, opt and max shapes at which a model has been analysed and runs, and what holds between them."""

    sizes: dict[str, tuple[int, int, int]] = field(hash=False)
    """The three values of each input size that is not pinned."""
    inputs: tuple[InputShapes, ...]
    outputs: tuple[LargestOutput, ...]
    between: RangeCheck
    """Whether every size between the ends runs, whatever the steps of the ranges."""
    holes: tuple[Hole, ...]
    unchecked: tuple[Location, ...]
    """The nodes that could not be checked at one of the three feeds."""
    _native: _native.Profile = field(compare=False)

    def arguments(self, tool: Literal["trtexec", "polygraphy", "onnxruntime"]) -> list[str]:
        """The tool's arguments, as `subprocess` takes them. For onnxruntime each is `OPTION=VALUE`."""
        return self._native.arguments(tool)

    def provider_options(self) -> dict[str, str]:
        """The options for onnxruntime's TensorRT provider."""
        return dict(option.split("=", 1) for option in self.arguments("onnxruntime"))

    def __str__(self) -> str:
        inputs = (printable(f"{it.name}: min {it.min}, opt {it.opt}, max {it.max}") for it in self.inputs)
        outputs = (printable(f"{it.name}: at most {it.type}") for it in self.outputs)
        return "\n".join(filter(None, map(listed, [inputs, outputs, self.holes])))
