"""A model with the means to feed it, and its runs at several sizes."""

import math
import random
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from .runtime import RunError, Runtime, Seen, describe, tensor_kind

Sizes = dict[str, int]
NOISE = np.random.default_rng(0).random(1009)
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
        noise = np.resize(NOISE[7 * sum(sizes.values()) % 500 :], self.shape(sizes))
        numbers = np.floor(self.low + noise * (self.high - self.low))
        if self.dtype.kind == "O":
            return np.asarray(numbers).astype(str).astype(object)
        return np.asarray(numbers > 0 if self.dtype.kind == "b" else numbers, self.dtype)


@dataclass(frozen=True)
class Run:
    """A run that succeeded, with the type of each input and of each value of the main graph."""

    sizes: Sizes
    values: dict[str, Seen]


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

    def run(self, runtime: Runtime, sizes: Sizes) -> Run | None:
        arrays = {name: feed.array(sizes) for name, feed in self.inputs.items()}
        try:
            values = runtime.observe(self.serialized, arrays)
        except RunError:
            return None
        return Run(sizes, {name: describe(tensor_kind(a.dtype), a) for name, a in arrays.items()} | values)

    def explore(self, runtime: Runtime, draw: random.Random, attempts: int) -> list[Run]:
        """Walks from sizes that ran to others nearby, which finds more runs than independent draws do."""
        first = self.run(runtime, self.sizes)
        if not first:
            return []
        runs, tried = [first], [self.sizes]
        for _ in range(attempts if self.symbols else 0):
            sizes = self._vary(draw.choice([first, draw.choice(runs)]).sizes, draw)
            fed = sum(math.prod(feed.shape(sizes)) for feed in self.inputs.values())
            if sizes not in tried and fed <= MOST_FED_ELEMENTS:
                tried.append(sizes)
                if run := self.run(runtime, sizes):
                    runs.append(run)
        return runs

    def _vary(self, sizes: Sizes, draw: random.Random) -> Sizes:
        for symbol in draw.choices(self.symbols, k=draw.choice([1, 1, 2, 3])):
            # Equal sizes often have to stay equal.
            moved = [s for s in self.symbols if sizes[s] == sizes[symbol]] if draw.random() < 0.5 else [symbol]
            sizes = sizes | dict.fromkeys(moved, draw.choice(ODD_SIZES))
        return sizes
