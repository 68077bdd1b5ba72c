"""The options of an analysis, from what a user passes to what the library takes."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias, TypedDict

from . import _native
from ._arrays import flattened
from ._dims import Condition, DimLike, as_condition, as_dim
from ._errors import InputError
from ._models import Model, Path, existing, is_path, read
from ._rules import Rule, adapted
from ._types import Type

RuleSource: TypeAlias = "Path | Mapping[str, Rule] | Mapping[tuple[str, str], Rule]"


class Options(TypedDict, total=False):
    """The keyword arguments of every function that analyses a model. Most are the command's flag of that name."""

    dims: Mapping[str, DimLike] | None
    """Pins input sizes to numbers, or to formulas of the others."""
    inputs: Mapping[str, Type | str] | None
    """Replaces the declared types of inputs."""
    values: Mapping[str, Any] | None
    """Fixes the elements of small inputs, each to a number, a bool, a list or an array."""
    assume: Condition | bool | str | Iterable[Condition | bool | str] | None
    """Conditions to take for granted, on input sizes, on elements of small inputs, or on unknowns."""
    deny: str | Iterable[str] | None
    """The codes of warnings that are to be errors, or "warnings" for all of them."""
    allow: str | Iterable[str] | None
    """The codes of warnings to leave out."""
    rules: RuleSource | Iterable[RuleSource] | None
    """Rule files, and functions by "domain.Name" or (domain, name). A later one wins."""
    separate_axes: bool
    """Gives each axis of the inputs a size of its own, whatever the model names it."""
    require_loadable: bool
    """Makes a fault for which onnxruntime and onnx's checker both refuse the file an error, as `check` does."""
    strict: bool
    """Makes a declared type that differs from the inferred one an error."""
    trust_declared: bool
    """Believes the declared types of all values."""
    freeze_initializers: bool
    """Takes an input that has an initializer for a constant."""
    max_passes: int | None
    """Limits the passes over a loop's body."""


_SWITCHES = ("separate_axes", "require_loadable", "strict", "trust_declared", "freeze_initializers")


def _rules(given: Any) -> Iterator[str | tuple[str, str, object]]:
    for source in [given] if is_path(given) or isinstance(given, Mapping) or callable(given) else given:
        if is_path(source):
            yield existing(source)
        elif isinstance(source, Mapping) and all(map(callable, source.values())):
            for key, rule in source.items():
                domain, name = key.rpartition(".")[::2] if isinstance(key, str) else key
                yield domain, name, adapted(rule)
        else:
            raise TypeError(f'rules are paths of rule files, or mappings such as {{"my.Op": function}}, not {source!r}')


def names(given: str | Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def settings(options: Options) -> dict[str, object]:
    if unexpected := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(
            f"unexpected keyword argument {unexpected[0]!r}; there are {', '.join(Options.__annotations__)}"
        )
    assume, passes = options.get("assume"), options.get("max_passes")
    conditions = [assume] if isinstance(assume, Condition | bool | str) else assume or ()
    if passes is not None and operator.index(passes) < 0:
        raise InputError("max_passes cannot be negative")
    return {
        "dims": [(name, as_dim(size)._tree) for name, size in (options.get("dims") or {}).items()],
        "inputs": [(name, str(type)) for name, type in (options.get("inputs") or {}).items()],
        "values": [(name, flattened(value)) for name, value in (options.get("values") or {}).items()],
        "deny": names(options.get("deny")),
        "allow": names(options.get("allow")),
        "assume": [as_condition(condition)._tree for condition in conditions if condition is not True],
        "rules": list(_rules(options.get("rules") or ())),
        "max_passes": passes,
        **{flag: bool(options.get(flag)) for flag in _SWITCHES},
    }


def run(model: Model, options: Options, *, is_brief: bool = False) -> _native.Analysis:
    return _native.Analysis(read(model, is_brief=is_brief), settings(options))
