"""Makes the tensors that a model is run on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx

from .formulas import Sizes, evaluate
from .graphs import dims_of, fed_inputs

Feed = dict[str, np.ndarray]
Filler = Callable[[list[int], Sizes, np.random.Generator], np.ndarray]
"""Gives the elements of an input, from its shape and all the input sizes."""

# Every model of the list has a vocabulary at least this large.
TOKEN_IDS = 100
WORDS = ["axis", "batch", "graph", "kernel", "layer", "node", "rank", "shape", "size", "tensor"]


@dataclass(frozen=True)
class Inputs:
    names: tuple[str, ...]
    points: Sequence[tuple[int, ...]]
    """Sizes at which the model runs, in the order of `names`."""
    fillers: dict[str, Filler] = field(default_factory=dict)
    """For the inputs that do not take random floats or random token ids."""

    @property
    def sizes(self) -> list[Sizes]:
        return [dict(zip(self.names, point, strict=True)) for point in self.points]


def constant(elements: Any) -> Filler:
    return lambda shape, sizes, draw: np.broadcast_to(elements, shape)


def lengths(padded: str) -> Filler:
    """The lengths of sequences that are padded to the size `padded`. The first one fills it."""
    return lambda shape, sizes, draw: np.append(sizes[padded], draw.integers(1, sizes[padded] + 1, shape[0] - 1))


def sentences(shape: list[int], sizes: Sizes, draw: np.random.Generator) -> np.ndarray:
    texts = [" ".join(draw.choice(WORDS, draw.integers(1, 20))) for _ in range(shape[0])]
    return np.array(texts, object).reshape(shape)


def make_feed(model: onnx.ModelProto, inputs: Inputs, sizes: Sizes, seed: int) -> Feed:
    draw, feed = np.random.default_rng(seed), {}
    for value in fed_inputs(model):
        tensor = value.type.tensor_type
        dims = dims_of(tensor)
        if dims is None or any(evaluate(dim, sizes) is None for dim in dims):
            raise ValueError(f"the sizes {sizes} do not settle the shape {dims} of the input {value.name}")
        shape = [int(evaluate(dim, sizes)) for dim in dims]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        if filler := inputs.fillers.get(value.name):
            elements = filler(shape, sizes, draw)
        else:
            elements = draw.random(shape) if dtype.kind == "f" else draw.integers(1, TOKEN_IDS, shape)
        feed[value.name] = np.array(elements, dtype)
    return feed
