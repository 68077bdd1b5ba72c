"""Inputs for a case: from its `# run` lines, or drawn at sizes that meet its contract."""

import ast
import random
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx

from .cases import Case, free_inputs
from .claims import NAME, Claim, Sizes, bind, evaluate, is_broken, parse_claim
from .program import Analysis

Feed = dict[str, Any]

DRAWN_FEEDS = 3
LARGEST_SIZES = [7] * 200 + [20] * 500 + [100] * 1000 + [1000] * 1000
"""The limit of each attempt to meet a contract. Small sizes come first, since they run fastest."""

WORDS = ["a", "b c", "the", "d e f"]


def declared_claim(declared: onnx.TypeProto) -> Claim:
    def name(code: int) -> str:
        return str(onnx.TensorProto.DataType.Name(code).lower())

    match declared.WhichOneof("value"):
        case "tensor_type" | "sparse_tensor_type" as field:
            tensor = getattr(declared, field)
            dims = (str(d.dim_value) if d.HasField("dim_value") else d.dim_param or "?" for d in tensor.shape.dim)
            return Claim("tensor", name(tensor.elem_type), tuple(dims) if tensor.HasField("shape") else None)
        case "sequence_type":
            return Claim("seq", dims=("?",), inner=declared_claim(declared.sequence_type.elem_type))
        case "optional_type":
            return Claim("optional", inner=declared_claim(declared.optional_type.elem_type))
        case "map_type":
            return Claim("map", name(declared.map_type.key_type), inner=declared_claim(declared.map_type.value_type))
    return parse_claim("?")


def _dtype(element: str) -> Any:
    return onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(element.upper()))


def _random_tensor(element: str, shape: list[int], draw: np.random.Generator) -> Any:
    """Integers are 0 or 1, which most operators take as an index, a count or a mask."""
    if element == "string":
        return np.array(draw.choice(WORDS, shape), object)
    is_float = "float" in element or element == "double"
    return np.asarray(draw.standard_normal(shape) if is_float else draw.integers(0, 2, shape)).astype(_dtype(element))


def _shape(claim: Claim, sizes: Sizes) -> list[int]:
    shape = [2 if dim == "?" else evaluate(dim, sizes) for dim in claim.dims or ()]
    if claim.dims is None or None in shape:
        raise ValueError(f"a `# run` line must give the shape of {claim}")
    return [size for size in shape if size is not None]


def _random_value(claim: Claim, sizes: Sizes, draw: np.random.Generator) -> Any:
    match claim:
        case Claim(kind="optional", inner=Claim() as inner):
            return _random_value(inner, sizes, draw)
        case Claim(kind="seq", inner=Claim() as inner):
            return [_random_value(inner, sizes, draw) for _ in range(_shape(claim, sizes)[0])]
        case Claim(kind="map", inner=Claim() as inner):
            keys = WORDS[:3] if claim.element == "string" else range(3)
            return {key: _random_tensor(inner.element, [], draw).item() for key in keys}
    return _random_tensor(claim.element, _shape(claim, sizes), draw)


def random_feed(claims: dict[str, Claim], sizes: Sizes, seed: int) -> Feed:
    draw = np.random.default_rng(seed)
    return {name: _random_value(claim, sizes, draw) for name, claim in claims.items()}


def feed_of_line(model: onnx.ModelProto, line: str) -> Feed:
    """`n=2` is a size, `x:2,3` an input's whole shape, and `flag:=1` its elements."""

    def given(mark: str) -> dict[str, list[str]]:
        words = (re.fullmatch(rf"([^:=]+){mark}([^:=]+)", word) for word in line.split())
        return {word[1]: word[2].split(",") for word in words if word}

    sizes, shapes, elements = {name: int(size) for name, [size] in given("=").items()}, given(":"), given(":=")
    feed, draw = {}, np.random.default_rng(0)
    for value in free_inputs(model):
        claim = declared_claim(value.type)
        if value.name in shapes:
            claim = Claim(claim.kind, claim.element, tuple(shapes[value.name]))
        if value.name in elements:
            listed = [ast.literal_eval(element) for element in elements[value.name]]
            feed[value.name] = np.reshape(listed, _shape(claim, sizes)).astype(_dtype(claim.element))
        else:
            feed[value.name] = _random_value(claim, sizes, draw)
    return feed


def sizes_of(case: Case, analysis: Analysis, feed: Feed) -> Sizes:
    """The input sizes of a feed by their names, and the elements that shapecheck names after an input."""
    declared = {value.name: declared_claim(value.type) for value in free_inputs(case.model)}
    sizes = bind(declared, feed, bind(analysis.claims, feed, {}))
    for unknown in analysis.unknowns:
        source, _, position = unknown["name"].partition("_at_")
        if unknown["cause"] == "data" and unknown["input"] == source and source in feed:
            sizes[unknown["name"]] = int(feed[source].flat[int(position or 0)])
    return sizes


def _dims(claim: Claim | None) -> Iterator[str]:
    if claim:
        yield from claim.dims or ()
        yield from _dims(claim.inner)


def drawn_feeds(case: Case, analysis: Analysis) -> list[Feed]:
    """The inferred types of the inputs are used, since flags and requirements may have narrowed the declared ones."""
    claims = {value.name: analysis.claims[value.name] for value in free_inputs(case.model)}
    dims = {dim for claim in claims.values() for dim in _dims(claim)}
    names = sorted({name for dim in dims for name in NAME.findall(dim)})
    conditions = [*analysis.requirements, *analysis.assumptions, *(f"{dim} >= 0" for dim in dims)]
    draw, feeds, tried = random.Random(0), [], []
    for largest in LARGEST_SIZES:
        sizes = {name: draw.randint(1, largest) for name in names}
        if sizes in tried or any(is_broken(condition, sizes) for condition in conditions):
            continue
        tried.append(sizes)
        feed = random_feed(claims, sizes, len(tried))
        if not any(is_broken(condition, sizes_of(case, analysis, feed)) for condition in conditions):
            feeds.append(feed)
        if len(feeds) == DRAWN_FEEDS or not names:
            break
    assert feeds, "no drawn sizes meet the contract, so the case needs a `# run` line"
    return feeds


def feeds_of(case: Case, analysis: Analysis) -> list[Feed]:
    return [feed_of_line(case.model, line) for line in case.lines("run")] or drawn_feeds(case, analysis)
