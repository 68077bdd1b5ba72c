"""How far an output of a rewritten model is from that value in its original."""

from __future__ import annotations

import math
from typing import Any

from ._records import Difference

_TOLERANCE = 1e-4
_HALF_TOLERANCE = 1e-2


def difference(name: str, got: Any, wanted: Any, tolerance: float | None) -> Difference:
    largest, allowed = _compare(got, wanted, tolerance)
    return Difference(output=name, largest=largest, allowed=allowed)


def _compare(got: Any, wanted: Any, tolerance: float | None) -> tuple[float, float]:
    """The largest difference, and what is allowed there."""
    import numpy

    if isinstance(wanted, dict) and isinstance(got, dict) and got.keys() == wanted.keys():
        got, wanted = (numpy.array([it[key] for key in wanted]) for it in (got, wanted))
    if isinstance(wanted, list) and isinstance(got, list) and len(got) == len(wanted):
        items = (_compare(*pair, tolerance) for pair in zip(got, wanted, strict=True))
        return max(items, key=lambda item: item[0] - item[1], default=(0.0, 0.0))
    if not (isinstance(got, numpy.ndarray) and isinstance(wanted, numpy.ndarray)):
        return (0.0 if type(got) is type(wanted) and not isinstance(got, list) and got == wanted else math.inf), 0.0
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return math.inf, 0.0
    if wanted.dtype.kind not in "fiub":
        return (0.0 if numpy.array_equal(got, wanted) else math.inf), 0.0
    is_unequal = (got != wanted) & ((got == got) | (wanted == wanted))
    gaps = numpy.abs(got[is_unequal].astype(float) - wanted[is_unequal].astype(float))
    largest = float(numpy.nan_to_num(gaps, nan=math.inf, posinf=math.inf).max(initial=0))
    if wanted.dtype.kind != "f":
        # Two large integers may be one float.
        return max(largest, float(is_unequal.any())), 0.0
    if tolerance is None:
        tolerance = _HALF_TOLERANCE if wanted.dtype == numpy.float16 else _TOLERANCE
    return largest, tolerance * float(numpy.abs(wanted[numpy.isfinite(wanted)]).max(initial=0))
