"""Grades and times every tool on one model."""

import contextlib
import signal
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import onnx

from .contract import Predictions, try_sizes
from .grade import Grade, grade
from .graphs import count_nodes, save_for_tools
from .models.entry import Entry
from .observe import observe
from .tools import OURS, Tool

PATIENCE_SECONDS = 60


@dataclass
class Result:
    """Tools go by their names. Each has either a failure, or a grade and a time."""

    entry: Entry
    nodes: int
    failures: dict[str, str]
    grades: dict[str, Grade]
    milliseconds: dict[str, float]
    predictions: Predictions

    def faults(self) -> list[str]:
        """What shapecheck must never do: fail on a model that runs, or say something that a run contradicts."""
        faults = [self.failures[OURS.name]] if OURS.name in self.failures else self.grades[OURS.name].wrong
        return faults + [f"check refuses {sizes}, at which the model runs" for sizes in self.predictions.false_alarms]


class _OutOfTime(BaseException):
    """No Exception, since a tool might catch that and go on."""


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    def stop(*_: object) -> NoReturn:
        raise _OutOfTime(f"no answer in {PATIENCE_SECONDS} s")

    previous = signal.signal(signal.SIGALRM, stop)
    signal.alarm(PATIENCE_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)


def _race(tools: list[Tool], path: Path) -> dict[str, float]:
    """The median milliseconds of each tool. They take turns, so that a slow moment of the machine meets them all."""
    times: dict[str, list[float]] = {tool.name: [] for tool in tools}
    for turn in range(max((tool.turns for tool in tools), default=0)):
        for tool in tools:
            if turn < tool.turns:
                given = tool.prepare(path)
                start = time.perf_counter()
                tool.infer(given)
                times[tool.name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(own) for name, own in times.items()}


def measure(entry: Entry, cache: Path, tools: list[Tool]) -> Result:
    model = onnx.load(entry.path(cache))
    truth, failures, grades = observe(model, entry.inputs), {}, {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        save_for_tools(model, path)
        predictions = try_sizes(model, path, entry.inputs)
        # This first call of each tool also does its imports and warms its caches, outside the race.
        for tool in tools:
            try:
                with _time_limit():
                    annotated = tool.to_proto(tool.infer(tool.prepare(path)))
            except ImportError:  # A tool that is not installed has not failed on the model.
                raise
            except (Exception, _OutOfTime) as error:
                failures[tool.name] = f"{type(error).__name__}: {error}"
            else:
                grades[tool.name] = grade(annotated, truth)
        milliseconds = _race([tool for tool in tools if tool.name in grades], path)
    return Result(entry, count_nodes(model), failures, grades, milliseconds, predictions)
