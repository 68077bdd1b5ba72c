"""The judge of `fold`."""

import onnx

from .exemptions import checked_by_runtime
from .forms import EVERY_OUTPUT, Form, constant_inputs, judge_written, last_outputs, pinned
from .graphs import size_names
from .verdict import BrokenPromiseError, Hearing


def _judge(hearing: Hearing, form: Form) -> None:
    once = hearing.engine.fold(form.model.SerializeToString(), form.pins)
    hearing.tally["runs checked"] += len(judge_written(hearing, "fold", form, once))
    if once.model:
        hearing.tally.update({"folds": 1, "nodes folded away": once.nodes_removed})
        # An input stays symbolic where declaring its pins would break the model.
        left = size_names(onnx.load_from_string(once.model))
        pins = {name: size for name, size in form.pins.items() if name in left}
        if hearing.engine.fold(once.model, pins).model != once.model:
            claimed = f"{form.name}: a second fold changes nothing"
            raise BrokenPromiseError("fold-unsettled", "", claimed, "other bytes", form.runs[0].sizes)


def judge_fold(hearing: Hearing) -> None:
    """Finds a fold that changes an output, breaks the model, or leaves something for a second fold."""
    case = hearing.case
    if runs := checked_by_runtime(hearing, hearing.engine.ask(case.serialized)):
        dynamic = [Form(EVERY_OUTPUT, case.model, runs), *last_outputs(case, runs)]
        for form in [*dynamic, *pinned(case, runs[-1]), *constant_inputs(case, runs[-1])]:
            _judge(hearing, form)
