"""Different samples for a case, and the comparison of a batch of them with the runs that they have apart."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .case import Run, Sizes
from .comparison import ALLOWANCE, ExemptError, Rewrite, compare_once
from .declarations import declares_truly
from .engine import Answer, Entry
from .exemptions import checked_by_runtime, meeting
from .formulas import evaluate
from .limits import transposes_empty
from .runtime import CRASHED, Arrays, Results, RunError, Runtime, describe, needs_reference
from .verdict import BrokenPromiseError, Hearing

SAMPLES = 3
DRAWS = 2
"""Some contents fail, such as a divisor of 0."""

Axes = dict[str, int]
"""The axis of each input that holds the samples. All samples share the other inputs."""


def _stacked(samples: list[Arrays], axes: Axes) -> Arrays:
    return samples[0] | {name: np.concatenate([each[name] for each in samples], axis) for name, axis in axes.items()}


@dataclass(frozen=True)
class Batch:
    axes: Axes
    samples: list[Arrays]
    runs: list[tuple[list[int], Run]]
    """The runs of the case, each with the samples in its slots. Each sample is in each slot once."""

    def feeds(self, count: int) -> Arrays:
        return _stacked(self.samples[:count], self.axes)


def _sample(hearing: Hearing, run: Run, axes: Axes, number: int) -> Arrays:
    sample = dict(run.feeds)
    for name, axis in axes.items():
        shape, feed = run.feeds[name].take([0], axis).shape, hearing.case.feeds[name]
        noise = np.random.default_rng([zlib.crc32(name.encode()), number]).random(shape)
        sample[name] = feed.scaled(noise) if feed.fixed is None else feed.fixed.take([0], axis)
    return sample


def draw_batch(hearing: Hearing, answer: Answer, run: Run, axes: Axes) -> Batch | None:
    """Samples on which the case runs at the sizes of this run, and not by a check that the runtime skipped."""
    slots = next(run.feeds[name].shape[axis] for name, axis in axes.items())
    groups = [[(first + slot) % SAMPLES for slot in range(slots)] for first in range(SAMPLES)]
    for start in range(0, DRAWS * SAMPLES, SAMPLES):
        samples = [_sample(hearing, run, axes, start + number) for number in range(SAMPLES)]
        feeds = [_stacked([samples[number] for number in group], axes) for group in groups]
        runs = hearing.case.run_fed(hearing.runtime, run.sizes, feeds)
        runs = checked_by_runtime(replace(hearing, runs=runs), answer)
        if len(runs) == SAMPLES and all(declares_truly(hearing.case.model, each) for each in runs):
            return Batch(axes, samples, list(zip(groups, runs, strict=True)))
    hearing.tally["batches left out: some samples fail, or have other types than the model declares"] += 1
    return None


@dataclass(frozen=True)
class Stacked(Rewrite):
    """The result runs a whole batch, and the part of some samples stands for its outputs."""

    fed: Arrays = field(default_factory=dict)
    count: int = SAMPLES
    places: list[Entry] = field(default_factory=list)
    """Where shapecheck says that the samples lie in each output."""
    slots: list[int] = field(default_factory=list)

    def outputs(
        self, runtime: Runtime, run: Run, wanted: Results, optimised: bool, without: tuple[str, ...]
    ) -> Results:
        feeds = {value.name: self.fed[value.name] for value in self.original.graph.input}
        try:
            results = runtime.compute(self.result, feeds, optimised, ALLOWANCE, without)
        except RunError as error:
            if str(error) == CRASHED and self.count > 1 and transposes_empty(run):
                raise ExemptError("the runtime dies as it transposes an empty tensor") from error
            raise
        for place in (each for each in self.places if each["axis"] is not None and each["name"] in results):
            (kind, data), (_, old) = results[place["name"]], wanted[place["name"]]
            if not (parts := self._parts(data, place["axis"], evaluate(place["runs"], run.input_sizes))):
                claimed = f"{self.form}: axis {place['axis']} of {place['name']} is [{place['runs']}, {self.count}, -1]"
                raise BrokenPromiseError(f"{self.command}-misplaced", "", claimed, str(describe(kind, data)), run.sizes)
            part = min(parts, key=lambda it: np.count_nonzero(it != old) if it.shape == np.shape(old) else 0)
            results[place["name"]] = kind, part.reshape(()) if (part.shape, np.shape(old)) == ((1,), ()) else part
        return results

    def _parts(self, data: Any, axis: int, runs: int | None) -> list[Any]:
        """That of our samples. Where the runs have no formula of the input sizes, there is one for each number."""
        if not isinstance(data, np.ndarray) or axis >= data.ndim:
            return []
        before, size, after = data.shape[:axis], data.shape[axis], data.shape[axis + 1 :]
        if not size:
            return [data]
        fitting = [it for it in range(1, size + 1) if runs in (None, it) and not size % (it * self.count)]
        cut = (data.reshape(*before, it, self.count, size // (it * self.count), *after) for it in fitting)
        shape = (*before, size // self.count * len(self.slots), *after)
        return [each.take(self.slots, axis + 1).reshape(shape) for each in cut]


def is_assumed(hearing: Hearing, batch: Batch, assumptions: list[Entry], sizes: Sizes) -> bool:
    """Whether the assumptions hold of every sample, with these sizes beside those of its run."""
    runs = [replace(run, sizes=run.sizes | sizes) for _, run in batch.runs]
    return len(meeting(hearing, assumptions, runs)) == len(runs)


def compare_batch(hearing: Hearing, rewrite: Rewrite, batch: Batch, places: list[Entry]) -> None:
    """Runs the result on all the samples, and on the first one alone."""
    whole = Stacked(rewrite.command, rewrite.form, rewrite.original, rewrite.result, places=places)
    trials = [(SAMPLES, slots, run) for slots, run in batch.runs]
    if not (is_itself := rewrite.result == rewrite.serialized):
        trials.append((1, *batch.runs[0]))
    for optimised in (False,) if is_itself or needs_reference(rewrite.original) else (False, True):
        for count, slots, run in trials:
            if count == 1 and len(slots) > 1:  # The original can only be given that sample in every slot.
                slots, run = [0] * len(slots), replace(run, feeds=_stacked(batch.samples[:1] * len(slots), batch.axes))
            form = f"{rewrite.form}, samples {slots} of {count}"
            part = replace(whole, form=form, fed=batch.feeds(count), count=count, slots=slots)
            compare_once(hearing, part, run, optimised)
