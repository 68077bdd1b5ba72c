"""Freeing the sizes of a static model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from . import _models, _native, _options
from ._analysis import Analysis, checked
from ._errors import listed
from ._fold import Folded, checked_limit
from ._records import FreedAxis, NewFormula, OutputSamples

if TYPE_CHECKING:
    from typing_extensions import Unpack


def relax(
    model: _models.Model,
    *,
    samples: str | None = None,
    traced: Mapping[str, int] | None = None,
    size_limit: int | None = None,
    **options: Unpack[_options.Options],
) -> Relaxed:
    """Makes a model that was exported at one size run at others.

    Axis 0 of every input becomes `batch`. With `inputs={"x": "float[seq, batch, 24]"}`, the axes that those types name
    are freed instead, and `samples` says which is the batch if it has another name. `traced` says what a declared size
    was at the export, where the model does not show it. A node in the way raises `RelaxError`.
    """
    inputs = [(name, str(type)) for name, type in (options.pop("inputs", None) or {}).items()]
    how: dict[str, object] = {"inputs": inputs, "samples": samples, "traced": list((traced or {}).items())}
    analysis = Analysis(_options.run(model, options))
    # A frozen size is no fault here, even to a user who denies that warning.
    if any(it.severity == "error" and it.code != "frozen-size" for it in analysis.diagnostics):
        checked(analysis)
    folded, result, details = _native.Folded.relaxed(analysis._native, checked_limit(size_limit), how)
    relaxed = Relaxed(folded)
    relaxed.analysis = Analysis(result)
    relaxed.batch, relaxed.axes, relaxed.formulas, relaxed.outputs = details
    return relaxed


class Relaxed(Folded):
    """A relaxed model. It has all that a folded one has."""

    analysis: Analysis
    """The analysis of the result, with its types and its contract."""
    batch: str | None
    """The size that counts the samples, if one does. Each sample gets the outputs that it gets alone."""
    axes: tuple[FreedAxis, ...]
    formulas: tuple[NewFormula, ...]
    """The constants that follow a freed size now. Those that follow the batch are proved, and are not listed."""
    outputs: tuple[OutputSamples, ...]
    """Where the samples lie in each output. It is empty without a batch."""

    def __repr__(self) -> str:
        inputs = listed(f"{name}: {self.analysis[name]}" for name in self.analysis.inputs)
        requirements = listed(f"requires {clause}" for clause in self.analysis.requirements)
        proved = self.batch and f"proved: at any {self.batch}, each sample gets the outputs that it gets alone"
        lines = [super().__repr__(), inputs, listed(self.formulas), requirements, proved]
        if any(axis.now != self.batch for axis in self.axes):
            lines.append("solved: the result is the original at the old sizes; compare it with the source at others")
        return "\n".join(filter(None, lines))
