"""Grows a random graph from a seed."""

import random

from .builder import Builder
from .case import Case
from .recipes import RECIPES, apply, grow
from .runtime import NEWEST_ONNXRUNTIME_OPSET, Runtime

OPSETS = [1, *range(6, NEWEST_ONNXRUNTIME_OPSET + 2), *range(11, NEWEST_ONNXRUNTIME_OPSET + 1), 13, 17, 18, 21, 23]


def generate(runtime: Runtime, seed: int, only: str | None = None, patterns: bool = False) -> Case:
    """With `only`, the graph is built around that operator. With `patterns`, most of it is work for `simplify`."""
    draw = random.Random(seed)
    g = Builder(
        runtime, draw.choice([opset for opset in OPSETS if not only or RECIPES[only].fits(opset)]), draw, patterns
    )
    if only:
        grow(g, g.one(0, 0, 1))
        any(apply(g, RECIPES[only]) for _ in range(8))
        grow(g, g.one(0, 0, 1))
    else:
        grow(g, g.between(1 + patterns, 5))
    return g.finish()
