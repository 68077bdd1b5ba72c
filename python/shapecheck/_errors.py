"""The exceptions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._analysis import Analysis
    from ._records import Diagnostic, Verification

_MOST_SHOWN = 10


def listed(items: Iterable[object], most: int = _MOST_SHOWN) -> str:
    """The first few items, each on lines of its own."""
    all_items = list(items)
    rest = [f"and {len(all_items) - most} more"] if len(all_items) > most else []
    return "\n".join([*map(str, all_items[:most]), *rest])


class Error(Exception):
    """The base of this package's exceptions."""

    diagnostics: tuple[Diagnostic, ...] = ()
    """All that the analysis had to say, if it came to one."""


class InputError(Error, ValueError):
    """A model, a rule file, a formula or an option cannot be read, or does not fit the model."""


class ModelError(Error):
    """The model cannot run, at least with the given sizes and assumptions."""

    analysis: Analysis | None = None
    """What could still be inferred. It does not survive pickling."""

    @classmethod
    def _of(cls, analysis: Analysis, causes: Iterable[Diagnostic]) -> ModelError:
        broken = analysis.rejection.broken if analysis.rejection else ()
        error = cls("\n".join(filter(None, [listed(f"the model requires {it}" for it in broken), listed(causes)])))
        error.diagnostics, error.analysis = analysis.diagnostics, analysis
        return error

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, {**vars(self), "analysis": None}


class RelaxError(Error):
    """`relax` has found no way to free the sizes that it can stand behind. `diagnostics` has every node in the way."""


class MismatchError(Error):
    """A real run contradicts an inferred type."""

    verification: Verification
    """All that was compared."""
