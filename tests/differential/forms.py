"""The forms in which a case is given to a command that writes a model, and the hearing of what it writes."""

import copy
from dataclasses import dataclass, field, replace

import onnx

from .case import Case, Run, Sizes
from .comparison import Rewrite, compare
from .engine import Written
from .exemptions import checked_by_runtime, fitting_attention, meeting
from .graphs import with_last_outputs, with_some_outputs
from .verdict import BrokenPromiseError, Hearing

EVERY_OUTPUT = "every value an output"
SOME_OUTPUTS = "some outputs"


@dataclass(frozen=True)
class Form:
    name: str
    model: onnx.ModelProto
    runs: list[Run]
    """Those that the result must repeat."""
    pins: Sizes = field(default_factory=dict)


def last_outputs(case: Case, runs: list[Run]) -> list[Form]:
    """Like the other forms, it is left out where it would be the case itself."""
    model = with_last_outputs(case.model)
    return [Form("last outputs", model, runs)] if len(model.graph.output) < len(case.model.graph.output) else []


def some_outputs(case: Case, runs: list[Run]) -> list[Form]:
    model = with_some_outputs(case.model)
    is_new = model.graph.output not in (case.model.graph.output, with_last_outputs(case.model).graph.output)
    return [Form(SOME_OUTPUTS, model, runs)] if is_new else []


def pinned(case: Case, run: Run) -> list[Form]:
    pins = case.pins(run.sizes)
    return [Form("pinned", with_last_outputs(case.model), [run], pins)] if pins else []


def constant_inputs(case: Case, run: Run) -> list[Form]:
    model = copy.deepcopy(case.model)
    del model.graph.input[:]
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in run.feeds.items())
    return [Form("constant inputs", model, [run])] if run.feeds else []


def _refused_wrongly(hearing: Hearing, form: Form, written: Written, runs: list[Run]) -> list[Run]:
    """Pins can put a node in error that was not before, and an empty tensor may have let that node pass."""
    runs = fitting_attention(hearing, written.errors, runs)
    answer = hearing.engine.ask(form.model.SerializeToString(), form.pins)
    return checked_by_runtime(replace(hearing, runs=runs), answer)


def judge_written(hearing: Hearing, command: str, form: Form, written: Written) -> list[Run]:
    """Returns the runs that meet the command's own list of assumptions, which may be shorter than that of `check`."""
    # With every size pinned, a condition that is false would exempt the only sizes that were asked for.
    assumptions = [each for each in written.assumptions if not (form.pins and each["condition"])]
    runs = meeting(hearing, assumptions, form.runs)
    if written.model:
        compare(hearing, Rewrite(command, form.name, form.model, written.model), runs)
    elif runs := _refused_wrongly(hearing, form, written, runs):
        error = written.errors[0]
        claimed = f"{form.name}: {error['message']}"
        raise BrokenPromiseError(f"{command}-refused", error["operator"], claimed, "the model runs", runs[0].sizes)
    return runs
