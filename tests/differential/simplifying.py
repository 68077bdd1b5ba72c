"""The judge of `simplify`."""

import onnx

from .case import Run
from .comparison import Rewrite, compare
from .exemptions import meeting
from .folding import forms_to_fold, judge_twice
from .forms import Form, some_outputs
from .portability import judge_portability, judge_validity
from .verdict import Hearing

REWRITES = "rewrites by "
"""The start of each pass's line in the tally."""


def _judge_exact(hearing: Hearing, form: Form, runs: list[Run]) -> None:
    """A fold rounds with kernels of its own, so its result is what `--exact` must repeat, and not the original."""
    model = form.model.SerializeToString()
    folded, exact = hearing.engine.fold(model, form.pins), hearing.engine.simplify(model, form.pins, exact=True)
    if folded.model and exact.model and any(exact.rewrites.values()):
        rewrite = Rewrite("exact", form.name, onnx.load_from_string(folded.model), exact.model, is_exact=True)
        compare(hearing, rewrite, meeting(hearing, [*folded.assumptions, *exact.assumptions], runs))


def judge_simplify(hearing: Hearing) -> None:
    """Finds what the judge of `fold` does, a result that is less portable, and an `--exact` that changes a float."""
    forms = forms_to_fold(hearing)
    for form in [*forms, *(some_outputs(hearing.case, forms[0].runs) if forms else [])]:
        written, runs = judge_twice(hearing, "simplify", hearing.engine.simplify, form)
        if written.model and runs:
            hearing.tally.update({REWRITES + name: count for name, count in written.rewrites.items()})
            judge_portability("simplify", form, written.model)
            judge_validity(hearing, "simplify", form, written.model)
            # Without inputs, a pass only hands more nodes to the fold's kernels.
            if any(written.rewrites.values()) and form.model.graph.input:
                _judge_exact(hearing, form, runs)
