"""The judge of `relax`."""

import random
import re
import shlex
from collections import Counter
from dataclasses import replace

import onnx

from . import refusals
from .apart import judge_samples
from .batches import SAMPLES, compare_batch, draw_batch, is_assumed
from .case import BATCH, Run, Sizes
from .comparison import Rewrite, compare
from .engine import Answer, Relaxed
from .exemptions import checked_by_runtime, meeting
from .exports import Export, batch_axes, pinned
from .forms import Form
from .freed import judge_other_lengths, judge_types
from .graphs import before, walk, with_last_outputs, with_some_outputs
from .portability import judge_portability, judge_validity
from .verdict import BrokenPromiseError, Hearing, exhibiting

LOOPS = ("Loop", "Scan", "SequenceMap")
MOST_RUNS = 2
FROZEN = re.compile(r"(\w+) == \d")


def _loops(model: onnx.ModelProto) -> Counter[str]:
    return Counter(node.op_type for node in walk(model.graph.node, model.functions) if node.op_type in LOOPS)


def _judge_form(hearing: Hearing, form: Form, result: bytes) -> None:
    judge_portability("relax", form, result)
    judge_validity(hearing, "relax", form, result)
    for name in _loops(onnx.load_from_string(result)) - _loops(form.model):
        raise BrokenPromiseError("relax-loops", name, "it adds no loop", f"a new {name}", form.runs[0].sizes)


def _is_at_old_sizes(relaxed: Relaxed, run: Run) -> bool:
    """A size that the model declares and has frozen is freed too, and the original counts only at one value of it."""
    old = (each for each in relaxed.axes if isinstance(each["was"], int))
    return all(run.feeds[each["input"]].shape[each["axis"]] == each["was"] for each in old)


def _judge_run(hearing: Hearing, answer: Answer, export: Export, relaxed: Relaxed, rewrite: Rewrite, run: Run) -> None:
    if not _is_at_old_sizes(relaxed, run):
        hearing.tally["runs exempt: relax took a frozen size at another value"] += 1
    elif not export.axes:
        for kept in meeting(hearing, relaxed.assumptions, [run]):
            compare(hearing, rewrite, [kept])
            judge_types(hearing, rewrite.result, run.sizes, run.feeds)
            hearing.tally["runs checked"] += 1
    elif (batch := draw_batch(hearing, answer, run, export.axes)) and all(
        is_assumed(hearing, batch, relaxed.assumptions, {export.batch: count}) for count in (1, SAMPLES)
    ):
        compare_batch(hearing, rewrite, batch, relaxed.outputs)
        judge_types(hearing, rewrite.result, run.sizes | {export.batch: SAMPLES}, batch.feeds(SAMPLES))
        hearing.tally.update({"runs checked": 1, "batches compared": 1})


def _judge_verdict(hearing: Hearing, export: Export, result: bytes, sizes: Sizes) -> None:
    found = hearing.engine.samples(result, export.batch)
    hearing.tally[f"relaxed models that are {found.verdict}"] += 1
    refusals.count(hearing.tally, "a verdict on a result", str(found) if found.verdict == "unknown" else None)
    if found.verdict == "mixed":
        raise BrokenPromiseError("relax-mixed", found.operator, "its samples stay apart", f"check: {found}", sizes)


def _judge_once(hearing: Hearing, answer: Answer, trial: str, export: Export, runs: list[Run]) -> Relaxed:
    command, sizes = shlex.join(["relax", *export.flags]), runs[0].sizes
    with exhibiting(export.model, command, sizes):
        relaxed = hearing.engine.relax(export.model.SerializeToString(), export.flags)
        if not (result := relaxed.model):
            return relaxed
        _judge_form(hearing, Form(trial, export.model, runs), result)
    for run in list(filter(export.fits, runs))[:MOST_RUNS]:
        with exhibiting(export.model, command, run.sizes):
            _judge_run(hearing, answer, export, relaxed, Rewrite("relax", trial, export.model, result), run)
    with exhibiting(export.model, command, sizes):
        if export.axes:
            _judge_verdict(hearing, export, result, sizes)
        if export.lengths:
            judge_other_lengths(hearing, export, relaxed, result, sizes | {export.batch: 2})
    return relaxed


def judge_export(hearing: Hearing, answer: Answer, trial: str, export: Export, runs: list[Run]) -> None:
    """The export was made at the sizes of the first run. A refusal is counted, and is no failure.

    One node in the way would leave all the others untested, so the part before it gets a second chance.
    """
    relaxed = _judge_once(hearing, answer, trial, export, runs)
    refusals.count(hearing.tally, trial, None if relaxed.model else relaxed.errors[0]["message"])
    blamed = {each["node"] for error in relaxed.errors for each in [error, *error["related"]]}
    if (model := before(export.model, blamed)) and (part := export.of_part(model)):
        second = _judge_once(hearing, answer, trial, part, runs)
        hearing.tally["refused models of which a part is relaxed"] += bool(second.model)


class _Trials:
    """The ways to export one case. Each makes its own choices, so that they stay when another finds no run."""

    def __init__(self, hearing: Hearing, answer: Answer) -> None:
        self.hearing, self.answer, self.case = hearing, answer, hearing.case

    def draw(self, trial: str) -> random.Random:
        return random.Random(f"{self.case.model.model_version} {trial}")

    def runs(self, *batches: int) -> list[Run]:
        """Those at a batch of the first of these sizes that has any."""
        for count in batches:
            runs = [run for run in self.hearing.runs if run.sizes.get(BATCH, 1) == count]
            if not runs and BATCH in self.case.symbols:
                runs = self.case.run_each(self.hearing.runtime, [self.hearing.runs[0].sizes | {BATCH: count}])
                runs = checked_by_runtime(replace(self.hearing, runs=runs), self.answer)
            if runs := [run for run in runs if batch_axes(self.case, run)]:
                return runs
        return []

    def outputs(self, draw: random.Random) -> onnx.ModelProto:
        """Where every value is an output, each must be put in order, and no layout lasts from node to node."""
        model = self.case.model
        return draw.choice([*[with_last_outputs(model)] * 2, with_some_outputs(model), model])

    def static(self, draw: random.Random, run: Run, folded: float) -> onnx.ModelProto:
        """An exporter that traces a model turns its sizes into constants, as a fold does."""
        model = pinned(self.outputs(draw), run, (), {})
        if draw.random() < folded:
            written = self.hearing.engine.fold(model.SerializeToString(), {})
            if written.model and meeting(self.hearing, written.assumptions, [run]):
                return onnx.load_from_string(written.model)
        return model

    def batch(self, trial: str, draw: random.Random, *batches: int) -> None:
        for run in self.runs(*batches)[:1]:
            model, name = self.static(draw, run, folded=0.4), draw.choice([BATCH, BATCH, BATCH, "items"])
            export = Export(model, batch_axes(self.case, run), batch=name)
            judge_export(self.hearing, self.answer, trial, export, [run])

    def beside_free_sizes(self, trial: str, draw: random.Random) -> None:
        if runs := self.runs(1):
            axes, model, is_free = batch_axes(self.case, runs[0]), self.outputs(draw), draw.random() < 0.3
            # `relax` frees a size that is declared and frozen as it does a length, and most often refuses it.
            frozen = FROZEN.findall(" ".join(each["condition"] or "" for each in self.answer.requirements))
            kept = {name for name in self.case.symbols if self.draw(name).random() < (0.15 if name in frozen else 0.9)}
            kept.discard(BATCH)
            # `relax` takes a batch that is free already only as one axis of each input.
            if is_free and all(self.case.feeds[name].dims.count(BATCH) == 1 for name in axes):
                export = Export(pinned(model, runs[0], {BATCH, *kept}, {}), axes)
            else:
                export = Export(pinned(model, runs[0], kept, axes), axes)
            judge_export(self.hearing, self.answer, trial, export, runs)

    def lengths(self, trial: str, draw: random.Random) -> None:
        run = self.hearing.runs[0]
        has_batch = draw.random() < 0.4 and run.sizes.get(BATCH, 1) == 1
        long = [name for name in self.case.symbols if name != BATCH and run.sizes[name] > 1]
        freed = sorted(long, key=lambda name: self.draw(name).random())[: draw.choice([1, 1, 2])]
        inputs = self.case.inputs.items()
        names = {(name, axis): str(dim) for name, feed in inputs for axis, dim in enumerate(feed.dims) if dim in freed}
        if names:
            export = Export(self.static(draw, run, folded=0.7), batch_axes(self.case, run) if has_batch else {}, names)
            judge_export(self.hearing, self.answer, trial, export, [run])


def judge_relax(hearing: Hearing) -> None:
    """Finds a relaxed model that gives a sample other outputs than it gets alone, and a false verdict on samples."""
    answer = hearing.engine.ask(hearing.case.serialized)
    if not (runs := checked_by_runtime(hearing, answer)) or answer.errors:
        return
    trials = _Trials(replace(hearing, runs=runs), answer)
    trials.batch("a batch of 1", trials.draw("one"), 1)
    if (draw := trials.draw("free")).random() < 0.4:
        trials.beside_free_sizes("a batch of 1 beside free sizes", draw)
    if (draw := trials.draw("more")).random() < 0.3:
        trials.batch("a batch above 1", draw, 2, 3)
    if (draw := trials.draw("lengths")).random() < 0.35:
        trials.lengths("lengths", draw)
    if (draw := trials.draw("samples")).random() < 0.5:
        judge_samples(trials.hearing, trials.outputs(draw), runs[0])
