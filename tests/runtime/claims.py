"""Types as shapecheck prints them, and whether a run bears them out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from tests.differential.claims import split_at_commas

Sizes = dict[str, int]

NAME = re.compile(r"(?!(?:and|or|not|in|min|max)\b)\b[A-Za-z_][\w.]*")


@dataclass(frozen=True)
class Claim:
    kind: str
    """`tensor`, `sparse`, `seq`, `optional`, `map`, `unreachable` or `?`."""
    element: str = "?"
    """A tensor's element type, or a map's key type."""
    dims: tuple[str, ...] | None = None
    """A tensor's sizes, or a sequence's length."""
    inner: Claim | None = None


@dataclass(frozen=True)
class Outline:
    """A tensor that is known by its type alone. A size is None where that is unknown too."""

    element: str
    shape: tuple[int | None, ...] | None


def parse_claim(text: str) -> Claim:
    if tensor := re.fullmatch(r"(\w+|\?)\[(.*)\]", text):
        return Claim("tensor", tensor[1], None if tensor[2] == "*" else tuple(split_at_commas(tensor[2])))
    kind, _, rest = text.partition("(")
    match kind, split_at_commas(rest[:-1]):
        case "seq", [inner, *length]:
            return Claim(kind, dims=tuple(length or "?"), inner=parse_claim(inner))
        case "map", [key, inner]:
            return Claim(kind, key, inner=parse_claim(inner))
        case "optional", [inner]:
            return Claim(kind, inner=parse_claim(inner))
        case "sparse", [inner]:
            return Claim(kind, parse_claim(inner).element, parse_claim(inner).dims)
        case "?" | "unreachable", []:
            return Claim(kind)
    raise ValueError(f"cannot read the type {text}")


def evaluate(formula: str, sizes: Sizes) -> int | None:
    """None if it has a size that is not given. A condition gives 0 or 1."""
    if "?" in formula or not set(NAME.findall(formula)) <= sizes.keys():
        return None
    return int(eval(NAME.sub(lambda name: f"({sizes[name[0]]})", formula), {"min": min, "max": max}))


def is_broken(condition: str, sizes: Sizes) -> bool:
    try:
        return evaluate(condition, sizes) == 0
    except ZeroDivisionError:
        return True


def element_of(array: Any) -> str:
    code = onnx.TensorProto.STRING if array.dtype.kind in "OU" else onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return str(onnx.TensorProto.DataType.Name(code).lower())


def _comparisons(claim: Claim, real: Any) -> Iterator[tuple[str, str, int | str]]:
    """What is compared, what the claim says, and what the run has."""
    if isinstance(real, np.ndarray | np.generic):
        real = Outline(element_of(real), real.shape)
    kind = {Outline: "tensor", list: "seq", dict: "map", type(None): "optional"}[type(real)]
    if claim.kind == "optional" and claim.inner and real is not None:
        yield from _comparisons(claim.inner, real)
    elif claim.kind.replace("sparse", "tensor") != kind:
        yield "kind", claim.kind, kind
    elif kind == "tensor":
        yield "element type", claim.element, real.element
        if claim.dims is not None and real.shape is not None:
            yield "rank", str(len(claim.dims)), len(real.shape)
            axes = enumerate(zip(claim.dims, real.shape, strict=False))
            yield from ((f"axis {axis}", dim, size) for axis, (dim, size) in axes if size is not None)
    elif kind == "seq" and claim.dims and claim.inner:
        yield "length", claim.dims[0], len(real)
        for item in real:
            yield from _comparisons(claim.inner, item)
    elif kind == "map":
        yield from (("key type", claim.element, "string" if isinstance(key, str) else "int64") for key in real)


def bind(claims: dict[str, Claim], values: dict[str, Any], sizes: Sizes) -> Sizes:
    """The sizes, and for each other name the size of the first axis that is called by it."""
    bound = dict(sizes)
    for name, real in values.items():
        for _, said, found in _comparisons(claims[name], real):
            if isinstance(found, int) and NAME.fullmatch(said):
                bound.setdefault(said, found)
    return bound


def wrong_types(claims: dict[str, Claim], values: dict[str, Any], sizes: Sizes) -> Iterator[str]:
    for name, real in values.items():
        for what, said, found in _comparisons(claims[name], real):
            meant = evaluate(said, sizes) if isinstance(found, int) else said
            if meant not in (None, "?", found):
                yield f"the {what} of {name} is {found}, not {said}, at {sizes}"


def wrong_bounds(unknowns: list[dict[str, Any]], sizes: Sizes) -> Iterator[str]:
    for unknown in unknowns:
        for key, relation in (("at_least", ">="), ("at_most", "<=")):
            bound = f"{unknown['name']} {relation} {unknown[key]}"
            if unknown[key] is not None and is_broken(bound, sizes):
                yield f"{bound} is false at {sizes}"
