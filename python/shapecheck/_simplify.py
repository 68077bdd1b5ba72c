"""Rewriting a model with fewer nodes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _models, _native, _options
from ._analysis import Analysis, checked
from ._fold import Folded, rewritten
from ._records import PassTally

if TYPE_CHECKING:
    from typing_extensions import Unpack


def simplify(
    model: _models.Model,
    *,
    skip: str | Iterable[str] | None = None,
    exact: bool = False,
    keep_output_names: bool = False,
    input_names: str | Iterable[str] | None = None,
    output_names: str | Iterable[str] | None = None,
    size_limit: int | None = None,
    **options: Unpack[_options.Options],
) -> Simplified:
    """Does what `fold` does, with the same promise, and also rewrites the model with fewer nodes.

    `skip` names passes to leave out, and `exact` leaves out those that change how floats are rounded. With
    `keep_output_names`, the outputs keep the names that they declare for their sizes. `input_names` and `output_names`
    cut out the part between those values.
    """
    analysis, outputs = Analysis(_options.run(model, options)), _options.names(output_names)
    how = {"skip": _options.names(skip), "inputs": _options.names(input_names), "outputs": outputs}
    switches = {"exact": bool(exact), "keep_output_names": bool(keep_output_names)}
    # An error may lie in the part that is cut off.
    return Simplified(rewritten(analysis if outputs else checked(analysis), size_limit, {**how, **switches}))


class Simplified(Folded):
    """A simplified model. It has all that a folded one has."""

    passes: tuple[PassTally, ...]
    """Every pass, with what it has done."""

    def __init__(self, native: _native.Folded) -> None:
        super().__init__(native)
        self.passes = native.passes()
