"""Evaluates the dims and conditions that shapecheck prints."""

from functools import lru_cache
from types import CodeType

from .case import Sizes

FUNCTIONS = {"__builtins__": {}, "min": min, "max": max}


@lru_cache(maxsize=4096)
def _compiled(formula: str) -> CodeType:
    return compile(formula, "<formula>", "eval")


def evaluate(formula: int | str | None, sizes: Sizes) -> int | None:
    """None if it names a size that is not given. A formula that is not Python or divides by 0 raises."""
    if not isinstance(formula, str):
        return formula
    try:
        return int(eval(_compiled(formula), FUNCTIONS, sizes))
    except NameError:
        return None


def is_false(condition: str | None, sizes: Sizes) -> bool:
    """A condition that divides by 0 does not hold."""
    try:
        return evaluate(condition, sizes) == 0
    except ZeroDivisionError:
        return True
