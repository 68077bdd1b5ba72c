"""Recipes: each adds one use of an operator to a graph, with operands that are likely to fit."""

from . import attention, control, elementwise, indexing, layout, linear, ml, quantized, sequences, signal, windows
from .registry import RECIPES, apply, grow

__all__ = [
    "RECIPES", "apply", "attention", "control", "elementwise", "grow", "indexing", "layout", "linear", "ml",
    "quantized", "sequences", "signal", "windows",
]  # fmt: skip
