"""Recipes: each adds one use of an operator to a graph, with operands that are likely to fit."""

from . import (
    attention,
    blocked,
    control,
    elementwise,
    fused,
    generation,
    idioms,
    indexing,
    layout,
    linear,
    ml,
    patterns,
    quantized,
    samples,
    scoped,
    sequences,
    signal,
    stateful,
    windows,
)
from .registry import RECIPES, apply, grow

__all__ = [
    "RECIPES", "apply", "attention", "blocked", "control", "elementwise", "fused", "generation", "grow", "idioms",
    "indexing", "layout", "linear", "ml", "patterns", "quantized", "samples", "scoped", "sequences", "signal",
    "stateful", "windows",
]  # fmt: skip
