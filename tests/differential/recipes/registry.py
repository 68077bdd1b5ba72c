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

    def fits(self, opset: int) -> bool:
        runnable = self.reference and "." not in self.operator if opset > NEWEST_ONNXRUNTIME_OPSET else True
        return runnable and (self.operator == "function" or schema(self.operator, opset) is not None)


RECIPES: dict[str, Recipe] = {}


def recipe(operators: str = "", *, ms: str = "", weight: float = 1, reference: bool = False) -> Callable[[B], B]:
    """Registers a recipe for standard `operators` and for those of com.microsoft in `ms`, which share `weight`.

    `reference` says that onnx's reference evaluator is strict enough to judge it.
    """
    names = [*operators.split(), *(f"com.microsoft.{name}" for name in ms.split())]

    def register(build: B) -> B:
        RECIPES.update({name: Recipe(name, build, weight / len(names), reference) for name in names})
        return build

    return register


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
def _menu(opset: int) -> tuple[list[Recipe], list[float]]:
    fitting = [each for each in RECIPES.values() if each.fits(opset)]
    return fitting, [each.weight for each in fitting]


def grow(g: Builder, steps: int) -> None:
    for _ in range(steps):
        any(apply(g, chosen) for chosen in g.draw.choices(*_menu(g.opset), k=3))
