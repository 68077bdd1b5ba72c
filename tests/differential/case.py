"""A model with the means to feed it, and its runs at several sizes."""

import math
import random
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from .graphs import MAIN, axis_name, dims
from .runtime import Arrays, RunError, Runtime, Seen, describe, tensor_kind
from .tracing import has_scopes, trace
from .visits import Step, Visit

Sizes = dict[str, int]
NOISE = np.random.default_rng(0).random(1009)
BATCH = "batch"
"""The size that counts the samples, in a graph that has them."""
MOST_FED_ELEMENTS = 10_000
ODD_SIZES = [0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13, 16, 20, 30]


@dataclass(frozen=True)
class Feed:
    """How to fill an input: with `fixed`, or with numbers from `low` up to `high` that vary with the sizes."""

    dtype: np.dtype[Any]
    dims: tuple[int | str, ...]
    low: int = -2
    high: int = 3
    fixed: NDArray[Any] | None = None

    def shape(self, sizes: Sizes) -> list[int]:
        return [sizes[dim] if isinstance(dim, str) else dim for dim in self.dims]

    def array(self, sizes: Sizes) -> NDArray[Any]:
        if self.fixed is not None:
            return self.fixed
        return self.scaled(np.resize(NOISE[7 * sum(sizes.values()) % 500 :], self.shape(sizes)))

    def scaled(self, noise: NDArray[Any]) -> NDArray[Any]:
        """The content for these numbers from 0 up to 1."""
        numbers = np.floor(self.low + noise * (self.high - self.low))
        if self.dtype.kind == "O":
            return np.asarray(numbers).astype(str).astype(object)
        return np.asarray(numbers > 0 if self.dtype.kind == "b" else numbers, self.dtype)


def axis_sizes(feeds: Arrays) -> Sizes:
    return {axis_name(name, axis): size for name, array in feeds.items() for axis, size in enumerate(array.shape)}


@dataclass(frozen=True)
class Run:
    """A run that succeeded."""

    sizes: Sizes
    feeds: Arrays
    main: Visit

    @property
    def values(self) -> dict[str, Seen]:
        """The type of each value of the main graph."""
        return self.main.values

    @cached_property
    def steps(self) -> list[Step]:
        return list(self.main.steps())

    @cached_property
    def steps_by_operator(self) -> dict[str, list[Step]]:
        grouped: dict[str, list[Step]] = {}
        for step in self.steps:
            grouped.setdefault(step.operator, []).append(step)
        return grouped

    @cached_property
    def has_empty_tensor(self) -> bool:
        return any(0 in shape for visit in self.main.walk() for seen in visit.values.values() for shape in seen.shapes)

    @cached_property
    def input_sizes(self) -> Sizes:
        return self.sizes | axis_sizes(self.feeds)


@dataclass(frozen=True)
class Case:
    model: onnx.ModelProto
    feeds: dict[str, Feed]
    sizes: Sizes
    """Sizes at which the model is expected to run."""

    @cached_property
    def serialized(self) -> bytes:
        return self.model.SerializeToString()

    @cached_property
    def inputs(self) -> dict[str, Feed]:
        return {value.name: self.feeds[value.name] for value in self.model.graph.input}

    @cached_property
    def symbols(self) -> list[str]:
        return sorted({dim for feed in self.inputs.values() for dim in feed.dims if isinstance(dim, str)})

    def arrays(self, sizes: Sizes) -> Arrays:
        return {name: feed.array(sizes) for name, feed in self.inputs.items()}

    def pins(self, sizes: Sizes) -> Sizes:
        """The sizes under the names that `--dim` takes."""
        return {
            dim.dim_param or axis_name(value.name, axis): size
            for value in self.model.graph.input
            for axis, (dim, size) in enumerate(zip(dims(value), self.feeds[value.name].shape(sizes), strict=False))
            if not dim.HasField("dim_value")
        }

    def is_small(self, sizes: Sizes) -> bool:
        return sum(math.prod(feed.shape(sizes)) for feed in self.inputs.values()) <= MOST_FED_ELEMENTS

    def run(self, runtime: Runtime, sizes: Sizes) -> Run | None:
        return next(iter(self.run_each(runtime, [sizes])), None)

    def run_each(self, runtime: Runtime, choices: list[Sizes]) -> list[Run]:
        """The runs that succeed."""
        return self._traced(runtime, [run for sizes in choices if (run := self._attempt(runtime, sizes))])

    def run_fed(self, runtime: Runtime, sizes: Sizes, choices: list[Arrays]) -> list[Run]:
        """The runs that succeed, with other contents than the usual ones."""
        return self._traced(runtime, [run for feeds in choices if (run := self._attempt(runtime, sizes, feeds))])

    def explore(self, runtime: Runtime, draw: random.Random, attempts: int) -> tuple[list[Run], list[Sizes]]:
        """The runs that succeed, and the sizes that fail.

        It walks from sizes that ran to others nearby, which finds more runs than independent draws do.
        """
        first = self._attempt(runtime, self.sizes)
        if not first:
            return [], []
        runs, tried, failed = [first], [self.sizes], []
        for _ in range(attempts if self.symbols else 0):
            sizes = self._vary(draw.choice([first, draw.choice(runs)]).sizes, draw)
            if sizes not in tried and self.is_small(sizes):
                tried.append(sizes)
                if run := self._attempt(runtime, sizes):
                    runs.append(run)
                else:
                    failed.append(sizes)
        return self._traced(runtime, runs), failed

    def _attempt(self, runtime: Runtime, sizes: Sizes, feeds: Arrays | None = None) -> Run | None:
        """A run of which only the main graph is seen."""
        feeds = feeds or self.arrays(sizes)
        try:
            computed = runtime.observe(self.serialized, feeds)
        except RunError:
            return None
        # Over an empty axis, the Scan of opset 8 reports success and leaves its scan outputs out.
        scans = (node for node in self.model.graph.node if node.op_type == "Scan")
        if not all(computed[name].shapes for node in scans for name in node.output):
            return None
        given = {name: describe(tensor_kind(array.dtype), array) for name, array in feeds.items()}
        return Run(sizes, feeds, Visit(MAIN, self.model.graph.node, given | self._constants | computed))

    @cached_property
    def _constants(self) -> dict[str, Seen]:
        kinds = {number: f"tensor({name.lower()})" for name, number in onnx.TensorProto.DataType.items()}
        return {each.name: Seen(kinds[each.data_type], (tuple(each.dims),)) for each in self.model.graph.initializer}

    def _traced(self, runtime: Runtime, runs: list[Run]) -> list[Run]:
        """Adds the visits of inner scopes. Without them a run cannot be judged, so one that is too long is dropped."""
        if not runs or not has_scopes(self.model):
            return runs
        try:
            trace(runtime, self.model, [(run.feeds, run.main) for run in runs])
        except RunError:
            return [kept for run in runs for kept in self._traced(runtime, [run])] if len(runs) > 1 else []
        return runs

    def _vary(self, sizes: Sizes, draw: random.Random) -> Sizes:
        for symbol in draw.choices(self.symbols, k=draw.choice([1, 1, 2, 3])):
            # Equal sizes often have to stay equal.
            moved = [s for s in self.symbols if sizes[s] == sizes[symbol]] if draw.random() < 0.5 else [symbol]
            sizes = sizes | dict.fromkeys(moved, draw.choice(ODD_SIZES))
        return sizes
