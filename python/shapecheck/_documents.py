"""What the commands print with `--json`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias

from . import _native
from ._deploy import Ranges, native_ranges
from ._dims import size_pairs

if TYPE_CHECKING:
    from ._analysis import Analysis

Document: TypeAlias = dict[str, Any]


def loaded(text: str) -> Document:
    document: Document = json.loads(text)
    return document


class Documents:
    """The JSON of each command about one analysis, as `json.loads` would give it."""

    def __init__(self, native: _native.Documents, analysis: Analysis) -> None:
        self._native, self._analysis = native, analysis

    def infer(self) -> Document:
        """The type of every value."""
        return loaded(self._native.infer())

    def check(
        self, ranges: Ranges | None = None, *, samples: str | None = None, require_exact: bool = False
    ) -> Document:
        """The input sizes that the model accepts, with the verdict of each gate that is asked for."""
        inexact = list(self._analysis.inexact) if require_exact else []
        return loaded(self._native.check(native_ranges(ranges) if ranges else None, samples, inexact))

    def explain(self, name: str | None = None) -> Document:
        """Where the sizes of a value or a node come from, or without a name, the root causes of all unknowns."""
        return loaded(self._native.explain(name))

    def profile(
        self,
        ranges: Ranges,
        opt: Mapping[str, int] | None = None,
        *,
        tool: Literal["trtexec", "polygraphy", "onnxruntime"] | None = None,
    ) -> Document:
        """The min, opt and max shapes, with the arguments for a tool, or why there are none."""
        return loaded(self._native.profile(native_ranges(ranges), size_pairs(opt), tool))

    def cost(self, points: Iterable[Mapping[str, SupportsIndex]] = ()) -> Document:
        """The cost as formulas, with the numbers at each of the `points`."""
        return loaded(self._native.cost([size_pairs(point) for point in points]))
