"""The judge of `fold`."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field

import onnx

from .case import Case, Run, Sizes
from .comparison import EVERY_OUTPUT, LAST_OUTPUTS, Rewrite, compare
from .exemptions import checked_by_runtime, meeting
from .graphs import axis_name, dims, with_last_outputs
from .verdict import BrokenPromiseError, Hearing


@dataclass(frozen=True)
class Form:
    """One way to fold a case, and the runs that the result must repeat."""

    name: str
    model: onnx.ModelProto
    runs: list[Run]
    pins: Sizes = field(default_factory=dict)

    def original(self) -> onnx.ModelProto:
        """The model with its pins declared, since what onnxruntime infers at load can change a run."""
        model = copy.deepcopy(self.model)
        for value in model.graph.input:
            for axis, dim in enumerate(dims(value)):
                if (name := dim.dim_param or axis_name(value.name, axis)) in self.pins:
                    dim.dim_value = self.pins[name]
        return model


def _forms(case: Case, runs: list[Run]) -> Iterator[Form]:
    yield Form(EVERY_OUTPUT, case.model, runs)
    last, run = with_last_outputs(case.model), runs[-1]
    if len(last.graph.output) < len(case.model.graph.output):
        yield Form(LAST_OUTPUTS, last, runs)
    if pins := case.pins(run.sizes):
        yield Form("pinned", last, [run], pins)
    if run.feeds:
        frozen = copy.deepcopy(case.model)
        del frozen.graph.input[:]
        frozen.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in run.feeds.items())
        yield Form("constant inputs", frozen, [run])


def _judge(hearing: Hearing, form: Form) -> None:
    once = hearing.engine.fold(form.model.SerializeToString(), form.pins)
    # The fold's own list of assumptions is put to the test, which may be shorter than that of `check`.
    runs = meeting(hearing, once.assumptions, form.runs)
    if not once.model:
        for run in runs:
            claimed = f"{form.name}: {once.errors[0]['message']}"
            raise BrokenPromiseError("fold-refused", once.errors[0]["operator"], claimed, "the model runs", run.sizes)
        return
    compare(hearing, Rewrite("fold", form.name, form.original(), once.model), runs)
    hearing.tally.update({"folds": 1, "nodes folded away": once.nodes_removed, "runs checked": len(runs)})
    if hearing.engine.fold(once.model, {}).model != once.model:
        claimed = f"{form.name}: a second fold changes nothing"
        raise BrokenPromiseError("fold-unsettled", "", claimed, "other bytes", form.runs[0].sizes)


def judge_fold(hearing: Hearing) -> None:
    """Finds a fold that changes an output, breaks the model, or leaves something for a second fold."""
    runs = checked_by_runtime(hearing, hearing.engine.ask(hearing.case.serialized))
    for form in _forms(hearing.case, runs) if runs else ():
        _judge(hearing, form)
