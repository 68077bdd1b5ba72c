"""The judge of `fold`, and the parts of it that the judge of `simplify` shares."""

from collections.abc import Callable

import onnx

from .case import Run, Sizes
from .engine import Written
from .exemptions import checked_by_runtime
from .forms import EVERY_OUTPUT, Form, constant_inputs, judge_written, last_outputs, pinned
from .graphs import size_names
from .verdict import BrokenPromiseError, Hearing


def forms_to_fold(hearing: Hearing) -> list[Form]:
    """The case itself comes first. There is no form if the promise covers none of its runs."""
    case = hearing.case
    if not (runs := checked_by_runtime(hearing, hearing.engine.ask(case.serialized))):
        return []
    dynamic = [Form(EVERY_OUTPUT, case.model, runs), *last_outputs(case, runs)]
    return [*dynamic, *pinned(case, runs[-1]), *constant_inputs(case, runs[-1])]


def judge_twice(
    hearing: Hearing, command: str, write: Callable[[bytes, Sizes], Written], form: Form
) -> tuple[Written, list[Run]]:
    """Judges a command's result, and gives it to the command again. Returns it with the runs that it repeats."""
    once = write(form.model.SerializeToString(), form.pins)
    runs = judge_written(hearing, command, form, once)
    hearing.tally["runs checked"] += len(runs)
    if once.model:
        hearing.tally.update({f"results of {command}": 1, f"nodes that {command} removed": once.nodes_removed})
        # An input stays symbolic where declaring its pins would break the model.
        left = size_names(onnx.load_from_string(once.model))
        pins = {name: size for name, size in form.pins.items() if name in left}
        if write(once.model, pins).model != once.model:
            claimed = f"{form.name}: a second {command} changes nothing"
            raise BrokenPromiseError(f"{command}-unsettled", "", claimed, "other bytes", form.runs[0].sizes)
    return once, runs


def judge_fold(hearing: Hearing) -> None:
    """Finds a fold that changes an output, breaks the model, or leaves something for a second fold."""
    for form in forms_to_fold(hearing):
        judge_twice(hearing, "fold", hearing.engine.fold, form)
