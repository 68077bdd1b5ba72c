"""Grows a random graph from a seed."""

import random

from .builder import Builder
from .case import Case
from .recipes import RECIPES, apply, grow
from .runtime import NEWEST_ONNXRUNTIME_OPSET, Runtime

OPSETS = [1, *range(6, NEWEST_ONNXRUNTIME_OPSET + 2), *range(11, NEWEST_ONNXRUNTIME_OPSET + 1), 13, 17, 18, 21, 23]
BATCHES = [1, 1, 1, 1, 1, 1, 1, 2, 2, 3]


def generate(
    runtime: Runtime, seed: int, only: str | None = None, patterns: bool = False, batched: bool = False
) -> Case:
    """With `only`, the graph is built around that operator. With `patterns`, most of it is work for `simplify`.

    Most inputs of a `batched` graph have an axis for the samples.
    """
    draw = random.Random(seed)
    opset = draw.choice([opset for opset in OPSETS if not only or RECIPES[only].fits(opset)])
    g = Builder(runtime, opset, draw, patterns, draw.choice(BATCHES) if batched else 0)
    if only:
        grow(g, g.one(0, 0, 1))
        any(apply(g, RECIPES[only]) for _ in range(8))
        grow(g, g.one(0, 0, 1))
    else:
        grow(g, g.between(1 + (patterns or batched), 5))
    case = g.finish()
    if batched:
        case.model.model_version = seed  # The judge draws from it, and so makes the same choices as the case shrinks.
    return case
