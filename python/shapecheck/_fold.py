"""Constant folding."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from . import _models, _native, _options
from ._analysis import Analysis, checked
from ._documents import Document, loaded
from ._errors import InputError, listed
from ._records import Census, Clause, Diagnostic

if TYPE_CHECKING:
    from typing_extensions import Unpack


def fold(model: _models.Model, *, size_limit: int | None = None, **options: Unpack[_options.Options]) -> Folded:
    """Replaces what is known ahead of time by constants, and removes what does nothing.

    A node stays if its results take more than `size_limit` bytes, by default 1 MiB, and over 1.5 times those of its
    inputs (for a Cast, twice). The options are those of `analyze`. A model in error raises `ModelError`.
    """
    return Folded(rewritten(checked(Analysis(_options.run(model, options))), size_limit, None))


def rewritten(analysis: Analysis, size_limit: int | None, simplifying: dict[str, object] | None) -> _native.Folded:
    return _native.Folded(analysis._native, checked_limit(size_limit), simplifying)


def checked_limit(size_limit: int | None) -> int | None:
    if size_limit is not None and size_limit < 0:
        raise InputError("size_limit cannot be negative")
    return size_limit


class Folded(_models.Made):
    """A model that gives the original's outputs wherever that runs and the assumptions hold."""

    before: Census
    after: Census
    assumptions: tuple[Clause, ...]
    """What the rewrites, and the types that the result declares, take for granted."""
    diagnostics: tuple[Diagnostic, ...]
    """The warnings and notes about the original, and those of the fold."""

    def __init__(self, native: _native.Folded) -> None:
        self._native = native
        self._saved: tuple[str, Path | None] = ("", None)
        self.before, self.after = native.censuses()
        self.assumptions, self.diagnostics = native.assumptions(), native.diagnostics()

    def _model(self) -> _native.Model:
        return self._native.model()

    def save(self, path: _models.Path) -> Path | None:
        """Writes a model of any size, atomically, and returns the new file with its external data if it needs one."""
        data_file = self._native.save(os.fspath(path))
        self._saved = os.fspath(path), data_file
        return data_file

    def document(self) -> Document:
        """What the command prints with `--json`. `output` is the file that was last saved, and empty until then."""
        return loaded(self._native.document(self._model().origin.label, *self._saved))

    def __repr__(self) -> str:
        before, after = self.before, self.after
        sizes = f"{before.nodes} to {after.nodes} nodes, {before.bytes:,} to {after.bytes:,} bytes"
        headline = f"{type(self).__name__}: {sizes}"
        assumptions = listed(f"assumes  {clause}" for clause in self.assumptions)
        return "\n".join(filter(None, [headline, assumptions, listed(self.diagnostics)]))
