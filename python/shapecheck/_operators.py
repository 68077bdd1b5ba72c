"""Which operators have rules."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import _models, _native, _options

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True, kw_only=True)
class KnownOperator:
    """An operator that onnx or onnxruntime defines."""

    domain: str
    """`ai.onnx` for the standard one."""
    name: str
    versions: tuple[int, ...]
    """The opsets that introduced or changed it."""
    standard: bool
    """Whether onnx defines it, rather than onnxruntime."""
    has_rule: bool
    never_run: bool
    """Whether its rule was never compared with a run, for want of a kernel that runs on any CPU."""


@dataclass(frozen=True, kw_only=True)
class UsedOperator:
    """An operator that a model's nodes call."""

    domain: str
    name: str
    opset: int | None
    """The version of the domain that the model imports."""
    nodes: int
    support: str
    """Where its types come from: `built-in`, `custom`, `function` or `missing`."""


def known_operators() -> tuple[KnownOperator, ...]:
    """Every operator that onnx or onnxruntime defines, by domain and name."""
    return _native.known_operators()


def operators(model: _models.Model, **options: Unpack[_options.Options]) -> tuple[UsedOperator, ...]:
    """The operators that a model uses, and whether each has a rule. Of the options, `rules` counts."""
    return _models.read(model, is_brief=True).operators(_options.settings(options))
