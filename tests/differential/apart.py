"""The judge of `check --samples`."""

import copy
from contextlib import suppress
from dataclasses import replace

import onnx

from . import refusals
from .batches import SAMPLES, Axes, compare_batch, draw_batch, is_assumed
from .case import Case, Run
from .comparison import Rewrite
from .declarations import declares_truly
from .engine import Answer, Samples
from .formulas import is_false
from .graphs import MAIN, before, dims, size_names, tidy
from .offers import judge_failure
from .runtime import RunError
from .verdict import BrokenPromiseError, Failure, Hearing, exhibiting

MOST_SIZES = 3
MOST_QUESTIONS = 3


def _axes(case: Case, answer: Answer, size: str) -> Axes:
    """Where the model requires another size to equal this one, that counts the samples too."""
    named = {value.name: [dim.dim_param for dim in dims(value)] for value in case.model.graph.input}
    resolved = {name: answer.claims[MAIN][name].dims or () for name in named}
    meant = next(resolved[name][sizes.index(size)] for name, sizes in named.items() if size in sizes)
    return {name: sizes.index(meant) for name, sizes in resolved.items() if meant in sizes}


def _excuse(hearing: Hearing, answer: Answer, together: Run, failure: Failure) -> str | None:
    """The verdict is about the batches that run. A node may forbid one, though no output reads its elements."""
    case = hearing.case
    if failure.kind == "apart-fails":
        if any(is_false(each["condition"], together.input_sizes) for each in [*answer.requirements, *answer.guarded]):
            return "the contract forbids the batch"
        # The failure is one of the contract, so the rules of an offer hold.
        pins = case.pins(together.sizes)
        if (check := hearing.engine.check(case.serialized, pins)).errors:
            return "check refuses the batch" if hearing.engine.check(case.serialized, {}).unchecked else None
        with suppress(BrokenPromiseError):
            return judge_failure(hearing, failure.kind, check, pins, RunError(failure.seen), "", together.sizes)
    runs = case.run_fed(hearing.runtime, together.sizes, [together.feeds])
    return None if all(declares_truly(case.model, run) for run in runs) else "the model declares other sizes"


def _judge_apart(hearing: Hearing, model: onnx.ModelProto, size: str, found: Samples, run: Run) -> None:
    tidy(shown := copy.deepcopy(model))
    hearing = replace(hearing, case=(case := replace(hearing.case, model=shown)))
    answer = hearing.engine.ask(case.serialized)
    axes = _axes(case, answer, size)
    symbols = [str(case.feeds[name].dims[axis]) for name, axis in axes.items()]
    alone, together = (run.sizes | dict.fromkeys(symbols, count) for count in (1, SAMPLES))
    # An axis that the model leaves without a name may follow the same size in our runs, and must not change with it.
    feeds = {name: run.feeds[name].take([0], axes[name]) if name in axes else run.feeds[name] for name in case.inputs}
    batch = draw_batch(hearing, answer, replace(run, sizes=alone, feeds=feeds), axes)
    if not batch or not all(is_assumed(hearing, batch, answer.assumptions, sizes) for sizes in (alone, together)):
        return
    try:
        compare_batch(hearing, Rewrite("apart", "apart", model, model.SerializeToString()), batch, found.outputs)
        hearing.tally["verdicts of apart held against runs"] += 1
    except BrokenPromiseError as broken:
        if not (reason := _excuse(hearing, answer, Run(together, batch.feeds(SAMPLES), run.main), broken.failure)):
            raise
        hearing.tally[f"verdicts exempt: {reason}"] += 1


def _judge_size(hearing: Hearing, model: onnx.ModelProto, size: str, run: Run) -> None:
    """Only `apart` can be held against runs. So after another verdict, it asks about the part before the node."""
    for number in range(MOST_QUESTIONS):
        with exhibiting(model, f"check --samples={size}", run.sizes):
            found = hearing.engine.samples(model.SerializeToString(), size)
            if not number:
                hearing.tally[f"sizes of dynamic models that are {found.verdict}"] += 1
                refusals.count(hearing.tally, "a verdict on a size", str(found) if found.verdict == "unknown" else None)
            if found.verdict == "apart":
                _judge_apart(hearing, model, size, found, run)
        if not (part := before(model, {found.node})) or size not in size_names(part):
            return
        model = part


def judge_samples(hearing: Hearing, model: onnx.ModelProto, run: Run) -> None:
    """Takes each size of a dynamic model for the batch in turn. `model` is the case with some of its outputs."""
    dropped = hearing.engine.check(model.SerializeToString(), {}).dropped_names
    sizes = [name for name in hearing.case.symbols if name in size_names(model) and name not in dropped]
    for size in [name for name in sizes if run.sizes[name]][:MOST_SIZES]:
        _judge_size(hearing, model, size, run)
