"""Holds the types that a tool wrote into a model against those that were observed."""

from dataclasses import dataclass, field

import onnx

from .formulas import Dim, Sizes, evaluate, is_name
from .graphs import dims_of, scopes
from .observe import Observed, Shape, Truth


@dataclass(frozen=True)
class Claim:
    element: str | None = None
    dims: list[Dim] | None = None

    def __str__(self) -> str:
        dims = "*" if self.dims is None else ", ".join("?" if dim is None else str(dim) for dim in self.dims)
        return f"{self.element or '?'}[{dims}]"

    def contradicts(self, shape: Shape, sizes: Sizes) -> bool:
        if self.dims is None:
            return False
        return len(self.dims) != len(shape) or any(
            evaluate(dim, sizes) not in (None, size) for dim, size in zip(self.dims, shape, strict=True)
        )

    def is_complete(self, sizes: Sizes) -> bool:
        if self.element is None or self.dims is None:
            return False
        return all(evaluate(dim, sizes) is not None for dim in self.dims)


@dataclass
class Grade:
    exact: int = 0
    counted: int = 0
    wrong: list[str] = field(default_factory=list)
    """A line for each value whose claim a run contradicts."""
    inexact: list[str] = field(default_factory=list)
    """A line for each counted value that is neither exact nor wrong."""

    @property
    def share(self) -> float:
        return self.exact / self.counted


def _claim(kind: onnx.TypeProto) -> Claim:
    if kind.HasField("sequence_type"):
        part = _claim(kind.sequence_type.elem_type)
        return Claim(part.element and f"seq({part.element})", part.dims)
    element = kind.tensor_type.elem_type
    return Claim(onnx.TensorProto.DataType.Name(element).lower() if element else None, dims_of(kind.tensor_type))


def _claims(model: onnx.ModelProto) -> dict[str, Claim]:
    """An output may have a second entry in value_info. One with a shape goes before one without."""
    claims: dict[str, Claim] = {}
    for prefix, graph in scopes(model.graph):
        for value in [*graph.value_info, *graph.output]:
            claim = _claim(value.type)
            if claim.dims is not None or prefix + value.name not in claims:
                claims[prefix + value.name] = claim
    return claims


def _can_be_exact(value: Observed, truth: Truth) -> bool:
    """False for a sequence, and where the runs show that the input sizes do not settle the shape."""
    by_sizes: dict[tuple[int, ...], set[Shape]] = {}
    for sizes, shapes in zip(truth.sizes, value.shapes, strict=True):
        by_sizes.setdefault(tuple(sizes.values()), set()).update(shapes)
    ranks = {len(shape) for shapes in value.shapes for shape in shapes}
    return not value.element.startswith("seq(") and len(ranks) == 1 and max(map(len, by_sizes.values())) == 1


def _with_made_up_names(model: onnx.ModelProto, claims: dict[str, Claim], truth: Truth) -> list[Sizes]:
    """In each run, a name that the tool made up stands for its size in the first tensor of the main graph with it."""
    runs = [dict(sizes) for sizes in truth.sizes]
    for name in (name for node in model.graph.node for name in node.output):
        value, dims = truth.values.get(name), claims.get(name, Claim()).dims
        if value is None or dims is None or value.element.startswith("seq("):
            continue
        for sizes, [shape] in zip(runs, value.shapes, strict=True):
            for dim, size in zip(dims, shape, strict=False):
                if isinstance(dim, str) and is_name(dim):
                    sizes.setdefault(dim, size)
    return runs


def _contradiction(claim: Claim, value: Observed, truth: Truth, named: list[Sizes]) -> str | None:
    if claim.element not in (None, value.element):
        return f"is {value.element}"
    for run, shapes in enumerate(value.shapes):
        for shape in sorted(shapes):
            if claim.contradicts(shape, named[run]):
                return f"is {list(shape)} at {truth.sizes[run]}"
    return None


def grade(annotated: onnx.ModelProto, truth: Truth) -> Grade:
    result, claims = Grade(), _claims(annotated)
    named = _with_made_up_names(annotated, claims, truth)
    for name, value in truth.values.items():
        claim, counts = claims.get(name, Claim()), _can_be_exact(value, truth)
        result.counted += counts
        if contradiction := _contradiction(claim, value, truth, named):
            result.wrong.append(f"{name}: said {claim}, but it {contradiction}")
        elif counts and all(claim.is_complete(sizes) for sizes in truth.sizes):
            result.exact += 1
        elif counts:
            result.inexact.append(f"{name}: said {claim}")
    return result
