"""The vocabulary of recipes: random choices, operands that fit, and nodes in the spelling of the opset."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

from .case import BATCH, Case, Feed, Sizes
from .draft import Draft, Size, UnfitError, Value, type_proto
from .graphs import tidy
from .runtime import NEWEST_ONNXRUNTIME_OPSET, Runtime, tensor_kind
from .schemas import parameters, schema

T = TypeVar("T")
INT64_MAX, INT64_MIN, INT32_MAX = 2**63 - 1, -(2**63), 2**31 - 1
FIRST_SIZES = [1, 2, 3, 4, 4, 5, 6, 6, 7, 8, 8, 9, 10, 12]


class Builder(Draft):
    def __init__(
        self, runtime: Runtime, opset: int, draw: random.Random, has_patterns: bool = False, batch: int = 0
    ) -> None:
        super().__init__(runtime, opset)
        self.draw = draw
        self.has_patterns = has_patterns
        """Whether the graph also grows by the recipes that aim at the passes of `simplify`."""
        self.batch = batch
        """The number of samples that most inputs hold in the concrete run, or 0 in a graph without a batch."""
        self.depth = 0
        self._sizes: Sizes = {BATCH: batch} if batch else {}
        self._feeds: dict[str, Feed] = {}
        self._inputs: list[onnx.ValueInfoProto] = []

    def finish(self) -> Case:
        model = self.model(self.nodes, self._inputs)
        tidy(model)
        return Case(model, self._feeds, self._sizes)

    def chance(self, probability: float = 0.5) -> bool:
        return self.draw.random() < probability

    def one(self, *choices: T) -> T:
        return self.draw.choice(choices)

    def maybe(self, value: T, probability: float = 0.5) -> T | None:
        return value if self.chance(probability) else None

    def between(self, low: int, high: int) -> int:
        return self.draw.randint(low, max(low, high))

    def several(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def flag(self) -> int | None:
        return self.one(None, 0, self.spelled(1), self.spelled(1))

    def spelled(self, flag: int) -> int:
        """Now and then another number for 1. Some kernels take it for true, and others for false."""
        return self.one(2, -1) if flag and self.opset <= NEWEST_ONNXRUNTIME_OPSET and self.chance(0.12) else flag

    def axis(self, rank: int) -> int:
        return self.axes(rank, 1)[0]

    def axes(self, rank: int, count: int | None = None) -> list[int]:
        """Distinct axes, some counted from the end."""
        axes = self.draw.sample(range(rank), self.between(1, rank) if count is None else count)
        return [axis - rank if self.opset >= 11 and self.chance(0.3) else axis for axis in axes]

    def op(self, operator: str, /, *inputs: Any, **named: Any) -> Value:
        return self.ops(operator, 1, *inputs, **named)[0]

    def ops(self, operator: str, outputs: int, /, *inputs: Any, **named: Any) -> list[Value]:
        """Adds a node. A named argument becomes an attribute or an input, as the opset has it, or else is left out."""
        if not (found := schema(operator, self.opset)):
            raise UnfitError(f"opset {self.opset} has no {operator}")
        if misspelt := named.keys() - parameters(operator):
            raise TypeError(f"{operator} never has {misspelt}")
        operands, attributes = dict(enumerate(inputs)), {}
        for name, argument in named.items():
            if argument is not None and name in found.attributes:
                if isinstance(argument, Value):
                    argument = argument.data.tolist()
                attributes[name] = argument
            elif name in found.inputs:
                operands[found.inputs.index(name)] = argument
        given = {index: self.operand(each).name for index, each in operands.items() if each is not None}
        names = [given.get(index, "") for index in range(max(given, default=-1) + 1)]
        return self.add(operator, names, outputs, attributes)

    def operand(self, argument: Any) -> Value:
        """A `Size` is computed in the graph. Other numbers are constants, or now and then inputs."""
        if isinstance(argument, Value):
            return argument
        if isinstance(argument, Size):
            return self._computed(argument, scalar=True)
        if isinstance(argument, list) and any(isinstance(each, Size) for each in argument):
            parts = [self._computed(e, scalar=False) if isinstance(e, Size) else self.constant([e]) for e in argument]
            return parts[0] if len(parts) == 1 else self.op("Concat", *parts, axis=0)
        value = self.constant(argument)
        return self.fed(value.data) if self.chance(0.04) else value

    def fed(self, content: NDArray[Any]) -> Value:
        """An input that has this content on every run."""
        return self._input(Feed(content.dtype, content.shape, fixed=content))

    def loose_axes(self, axes: list[int]) -> Value | list[int]:
        """Now and then with an axis named twice, and now and then an input."""
        if axes and self.chance(0.12):
            axes = [*axes, self.draw.choice(axes)]
            return self.fed(np.array(axes)) if self.chance() else axes
        return self.fed(np.array(axes)) if axes and self.chance(0.06) else axes

    def loose_shape(self, shape: Any) -> Value:
        """Now and then a matrix of one row, which several kernels read as a vector."""
        vector = self.operand(shape)
        return self.op("Unsqueeze", vector, axes=[0]) if self.chance(0.06) else vector

    def _computed(self, size: Size, scalar: bool) -> Value:
        source, axis = size.source, size.axis
        if axis is None:
            return self.op("Squeeze", source, axes=[0]) if scalar else source
        index = self.constant(self.one(axis, axis - source.rank) if self.opset >= 11 else axis)
        if scalar or self.chance(0.3):
            element = self.op("Gather", self.op("Shape", source), index)
            return element if scalar else self.op("Unsqueeze", element, axes=self.constant([0]))
        if self.opset >= 15 and self.chance():
            return self.op("Shape", source, start=axis, end=axis + 1)
        if self.chance():
            return self.op("Slice", self.op("Shape", source), starts=[axis], ends=[axis + 1])
        return self.op("Gather", self.op("Shape", source), self.constant([axis]))

    def constant(self, content: Any, dtype: DTypeLike | None = None) -> Value:
        array = np.asarray(content, dtype)
        if dtype is None and not isinstance(content, np.ndarray | np.generic) and array.dtype == np.float64:
            array = array.astype(np.float32 if array.size else np.int64)
        if array.dtype.kind == "O":
            array = array.astype(str).astype(object)
        value = self.given("c", tensor_kind(array.dtype), array)
        self.constants[value.name] = numpy_helper.from_array(array, value.name)
        if self.opset >= 9 and self.chance(0.15):
            tensor = numpy_helper.from_array(array)
            self.nodes.append(helper.make_node("Constant", [], [value.name], self.name("Constant_"), value=tensor))
        return value

    def weight(self, *shape: int, dtype: DTypeLike = np.float32) -> Value:
        """Ones, of a static shape."""
        if np.prod(shape) > 64:
            return self._input(Feed(np.dtype(dtype), tuple(map(int, shape)), 1, 2))
        return self.constant(np.ones(shape, dtype))

    def tensor(self, shape: Sequence[int], dtype: DTypeLike = np.float32, low: int = -2, high: int = 3) -> Value:
        """A tensor whose shape follows each `Size` in `shape`: a computed one, or an input with fitting names."""
        if self.opset >= 9 and any(isinstance(size, Size) for size in shape) and self.chance(0.4):
            return self.op("Expand", self.constant(self.between(max(low, 0), high - 1), dtype), list(shape))
        return self._input(Feed(np.dtype(dtype), tuple(map(self._dim, shape)), low, high))

    def fresh(self, *shape: int | None, dtype: DTypeLike = np.float32, low: int = -2, high: int = 3) -> Value:
        """A new input. Each `None` is a size of its own choosing, usually a symbolic one."""
        dims = tuple(self._any_dim(len(shape)) if size is None else self._dim(size) for size in shape)
        free = [axis for axis, size in enumerate(shape) if size is None]
        if self.batch and free and BATCH not in dims and self.chance(0.9 if free[0] == 0 else 0.3):
            at = free[0] if self.chance(0.8) else self.one(*free)
            dims = (*dims[:at], BATCH, *dims[at + 1 :])
        return self._input(Feed(np.dtype(dtype), dims, low, high))

    def samples(self, *shape: int, dtype: DTypeLike = np.float32, low: int = -2, high: int = 3) -> Value:
        """A new input with the batch in front of this shape."""
        self._sizes.setdefault(BATCH, 1)
        return self._input(Feed(np.dtype(dtype), (BATCH, *map(self._dim, shape)), low, high))

    def pick(self, least: int = 0, most: int = 4, dtype: DTypeLike | None = np.float32) -> Value:
        """A tensor with `least` to `most` axes, usually a recent one. With no `dtype`, any will do."""
        fitting = [v for v in self.pool if v.kind.startswith("tensor") and least <= v.rank <= most]
        if not fitting or self.chance(0.08):
            rank = self.between(max(least, min(most, self.one(0, 1, 2, 2))), most)
            return self.fresh(*[None] * rank, dtype=np.float32 if dtype is None else dtype)
        value = fitting[-1] if self.chance(0.6) else self.draw.choice(fitting)
        return value if dtype is None or value.dtype == dtype else self.cast(value, dtype)

    def partner(self, x: Value, both_ways: bool = True) -> Value:
        """A tensor that broadcasts with `x`, or only to it."""
        shape = [1 if self.chance(0.25) else size for size in x.shape[self.one(0, self.between(0, x.rank)) :]]
        if both_ways:
            for other in self.draw.sample(self.pool, len(self.pool)):
                if other is not x and other.kind == x.kind and self.chance():
                    pairs = zip(reversed(x.shape), reversed(other.shape), strict=False)
                    if all(a == b or 1 in (a, b) for a, b in pairs):
                        return other
            if self.chance(0.3):
                return self.fresh(
                    *[None] * self.one(0, 1), *(None if size == 1 else size for size in x.shape), dtype=x.dtype, low=1
                )
        return self.tensor(shape, x.dtype, low=1)

    def cast(self, x: Value, dtype: DTypeLike) -> Value:
        return self.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def _symbol(self, number: int) -> str:
        name = "nmhwkstu"[count] if (count := len(self._sizes)) < 8 else f"n{count}"
        self._sizes[name] = int(number)
        return name

    def _any_dim(self, rank: int) -> int | str:
        if self.chance(0.25):
            return self.one(1, 1, 2, 3, 4, 6)
        if (names := [name for name in self._sizes if name != BATCH]) and self.chance(0.25):
            return self.draw.choice(names)
        return self._symbol(self.draw.choice(FIRST_SIZES[: 8 if rank > 3 else None]))

    def _dim(self, size: int) -> int | str:
        if not isinstance(size, Size) or self.chance(0.05):
            return int(size)
        if self.chance(0.2):
            return self._symbol(size)
        if size.axis is not None and size.source.name in self._feeds:
            return self._feeds[size.source.name].dims[size.axis]
        equal = [name for name, number in self._sizes.items() if number == size]
        return self.draw.choice(equal) if equal else self._symbol(size)

    def _with_batch(self, feed: Feed) -> Feed:
        """An operand that was made to fit another often has an axis that could hold the samples."""
        shape = feed.shape(self._sizes)
        if feed.fixed is not None or BATCH in feed.dims or self.batch not in shape:
            return feed
        at = shape.index(self.batch)
        is_taken = self.chance(0.6 if at == 0 and len(shape) > 1 else 0.15)
        return replace(feed, dims=(*feed.dims[:at], BATCH, *feed.dims[at + 1 :])) if is_taken else feed

    def _input(self, feed: Feed) -> Value:
        feed = self._with_batch(feed) if self.batch else feed
        value = self.given("x", tensor_kind(feed.dtype), feed.array(self._sizes))
        declared = [None if isinstance(dim, str) and self.chance(0.02) else dim for dim in feed.dims]
        self._inputs.append(helper.make_value_info(value.name, type_proto(value.kind, declared)))
        self._feeds[value.name] = feed
        return value
