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
    is_for_batches: bool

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
    is_for_batches: bool = False,
) -> Callable[[B], B]:
    """Registers a recipe for standard `operators` and for those of com.microsoft in `ms`, which share `weight`.

    `reference` says that onnx's reference evaluator is strict enough to judge it, and `since` is the first opset
    that it can be spelled in. A second recipe for an operator has a name such as `If/demands`.
    """
    names = [*operators.split(), *(f"com.microsoft.{name}" for name in ms.split())]

    def register(build: B) -> B:
        for name in names:
            operator, share = name.partition("/")[0], weight / len(names)
            RECIPES[name] = Recipe(operator, build, share, reference, since, is_pattern, is_for_batches)
        return build

    return register


def pattern(name: str, *, weight: float = 1, since: int = 7) -> Callable[[B], B]:
    """Registers a recipe for a pass of `simplify`. The modes of `infer` and `fold` never draw it."""
    return recipe(name, weight=weight, since=since, is_pattern=True)


def batch_recipe(name: str, *, weight: float = 1, since: int = 7) -> Callable[[B], B]:
    """Registers a recipe that works on the axis of the samples. Only a graph with a batch draws it."""
    return recipe(name, weight=weight, since=since, is_for_batches=True)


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
def _menu(opset: int, of_patterns: bool = False, for_batches: bool = False) -> tuple[list[Recipe], list[float]]:
    kind = of_patterns, for_batches
    fitting = [each for each in RECIPES.values() if each.fits(opset) and (each.is_pattern, each.is_for_batches) == kind]
    return fitting, [each.weight for each in fitting]


def _next_menu(g: Builder) -> tuple[list[Recipe], list[float]]:
    patterns, batches = _menu(g.opset, of_patterns=True), _menu(g.opset, for_batches=True)
    if g.batch and batches[0] and g.chance(0.4):
        return batches
    if patterns[0] and (g.has_patterns or g.batch) and g.chance(0.75 if g.has_patterns else 0.2):
        return patterns
    return _menu(g.opset)


def grow(g: Builder, steps: int) -> None:
    for _ in range(steps):
        any(apply(g, chosen) for chosen in g.draw.choices(*_next_menu(g), k=3))
