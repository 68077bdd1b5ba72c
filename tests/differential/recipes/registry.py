"""The table of recipes, and the growth of a graph by random ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from ..builder import Builder
from ..draft import UnfitError, Value
from ..runtime import NEWEST_ONNXRUNTIME_OPSET
from ..schemas import schema

Build = Callable[[Builder, str], Value | list[Value]]
B = TypeVar("B", bound=Build)


@dataclass(frozen=True)
class Recipe:
    operator: str
    build: Build
    weight: float
    reference: bool
    since: int
    is_pattern: bool

    def fits(self, opset: int) -> bool:
        runnable = self.reference and "." not in self.operator if opset > NEWEST_ONNXRUNTIME_OPSET else True
        exists = self.operator == "function" or schema(self.operator, opset) is not None
        return runnable and exists and opset >= self.since


RECIPES: dict[str, Recipe] = {}


def recipe(
    operators: str = "",
    *,
    ms: str = "",
    weight: float = 1,
    reference: bool = False,
    since: int = 1,
    is_pattern: bool = False,
) -> Callable[[B], B]:
    """Registers a recipe for standard `operators` and for those of com.microsoft in `ms`, which share `weight`.

    `reference` says that onnx's reference evaluator is strict enough to judge it, and `since` is the first opset
    that it can be spelled in. A second recipe for an operator has a name such as `If/demands`.
    """
    names = [*operators.split(), *(f"com.microsoft.{name}" for name in ms.split())]

    def register(build: B) -> B:
        for name in names:
            RECIPES[name] = Recipe(name.partition("/")[0], build, weight / len(names), reference, since, is_pattern)
        return build

    return register


def pattern(name: str, *, weight: float = 1, since: int = 7) -> Callable[[B], B]:
    """Registers a recipe for a pass of `simplify`. The other modes never draw it."""
    return recipe(name, weight=weight, since=since, is_pattern=True)


def apply(g: Builder, chosen: Recipe) -> list[Value]:
    """The new values, or none if what the recipe drew does not run."""
    try:
        with g.attempt():
            built = chosen.build(g, chosen.operator)
    except UnfitError:
        return []
    values = built if isinstance(built, list) else [built]
    g.pool += reversed(values)
    return values


@cache
def _menu(opset: int, of_patterns: bool) -> tuple[list[Recipe], list[float]]:
    fitting = [each for each in RECIPES.values() if each.fits(opset) and each.is_pattern == of_patterns]
    return fitting, [each.weight for each in fitting]


def grow(g: Builder, steps: int) -> None:
    for _ in range(steps):
        of_patterns = g.has_patterns and bool(_menu(g.opset, True)[0]) and g.chance(0.75)
        any(apply(g, chosen) for chosen in g.draw.choices(*_menu(g.opset, of_patterns), k=3))
