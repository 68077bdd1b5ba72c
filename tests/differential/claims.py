"""Types as shapecheck reports them and as a model declares them, and whether a run bears them out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import onnx

from .case import Sizes
from .formulas import evaluate
from .graphs import MAIN, function_scope, subgraphs
from .runtime import Seen
from .visits import Visit

Dim = int | str | None


@dataclass(frozen=True)
class Claim:
    """A type: the start of a kind such as `seq(tensor(float))`, and the dims of the innermost tensor."""

    kind: str = ""
    dims: tuple[Dim, ...] | None = None
    length: Dim = None
    """That of a sequence."""

    def __str__(self) -> str:
        dims = "*" if self.dims is None else ", ".join("?" if dim is None else str(dim) for dim in self.dims)
        return f"{self.kind or '?'}[{dims}]" + f" of length {self.length}" * (self.length is not None)

    def inside(self, container: str) -> "Claim":
        return Claim(f"{container}({self.kind}" + ")" * self.kind.endswith(")"), self.dims)

    def sizes(self, seen: Seen) -> Iterator[tuple[Dim, int]]:
        """Each claimed size beside the real one."""
        if self.length is not None:
            yield self.length, len(seen.shapes)
        for shape in seen.shapes:
            yield from zip(self.dims or (), shape, strict=False)


ANYTHING, UNREACHABLE = Claim(), Claim("unreachable")
Claims = dict[str, dict[str, Claim]]
"""By scope, and then by the name of the value."""


def split_at_commas(text: str) -> list[str]:
    """Splits at the commas that no bracket encloses."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "([") - (letter in ")]")
        if letter == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part]


def _dim(text: str) -> Dim:
    return None if text == "?" else int(text) if text.isdigit() else text


def parse(text: str) -> Claim:
    """Reads a type as shapecheck prints it."""
    if text.endswith("]"):
        element, dims = text[:-1].split("[", 1)
        kind = "tensor(" if element == "?" else f"tensor({element})"
        return Claim(kind, None if dims == "*" else tuple(map(_dim, split_at_commas(dims))))
    if text.startswith(("seq(", "optional(")):
        container, arguments = text[:-1].split("(", 1)
        held, *length = split_at_commas(arguments)
        return replace(parse(held).inside(container), length=_dim(length[0]) if length else None)
    return UNREACHABLE if text == "unreachable" else ANYTHING


def _declared(declared: onnx.TypeProto) -> Claim:
    match declared.WhichOneof("value"):
        case "tensor_type":
            tensor = declared.tensor_type
            element = onnx.TensorProto.DataType.Name(tensor.elem_type).lower() + ")" if tensor.elem_type else ""
            dims = tuple(d.dim_value if d.HasField("dim_value") else d.dim_param or None for d in tensor.shape.dim)
            return Claim(f"tensor({element}", dims if tensor.HasField("shape") else None)
        case "sequence_type":
            return _declared(declared.sequence_type.elem_type).inside("seq")
        case "optional_type":
            return _declared(declared.optional_type.elem_type).inside("optional")
        case _:
            return ANYTHING


def declared_in(model: onnx.ModelProto) -> Claims:
    graphs = {MAIN: model.graph} | subgraphs(model)
    scopes: dict[str, Iterable[onnx.ValueInfoProto]] = {function_scope(f): f.value_info for f in model.functions}
    scopes |= {scope: [*graph.value_info, *graph.output, *graph.input] for scope, graph in graphs.items()}
    return {scope: {value.name: _declared(value.type) for value in values} for scope, values in scopes.items()}


def bind(claims: Claims, visit: Visit, outer: Sizes) -> Sizes:
    """Gives each name that is new in this visit the size of the first axis that carries it."""
    sizes, claimed = dict(outer), claims.get(visit.scope, {})
    for name, seen in visit.values.items():
        for dim, size in claimed.get(name, ANYTHING).sizes(seen):
            if isinstance(dim, str) and dim.isidentifier():
                sizes.setdefault(dim, size)
    return sizes


def bound_visits(claims: Claims, visit: Visit, outer: Sizes, trips: dict[str, str]) -> Iterator[tuple[Visit, Sizes]]:
    """Each visit with the sizes that its names stand for. `trips` has the name of each loop's trip number."""
    sizes = bind(claims, visit, outer)
    yield visit, sizes
    for node, visits in visit.inner.items():
        for number, inner in enumerate(visits):
            yield from bound_visits(claims, inner, sizes | ({trips[node]: number} if node in trips else {}), trips)


@cache
def _kinds_agree(claimed: str, seen: str, is_inner: bool) -> bool:
    if is_inner:
        # The profiler shows an optional as what it holds, and onnxruntime may run a probe of float16 in float32.
        claimed = claimed.removeprefix("optional(")
        claimed = claimed.replace("(float16)", "(float)") if "(float)" in seen else claimed
    # Either kind may be only a start: an empty sequence in a body does not show its element type.
    return seen.startswith(claimed) or claimed.startswith(seen)


def _contradicts(claim: Claim, seen: Seen, sizes: Sizes) -> bool:
    if claim.dims is not None and any(len(shape) != len(claim.dims) for shape in seen.shapes):
        return True
    try:
        return any(dim != size and evaluate(dim, sizes) not in (None, size) for dim, size in claim.sizes(seen))
    except ZeroDivisionError:
        return True


def contradicted(claims: Claims, visit: Visit, sizes: Sizes) -> Iterator[str]:
    """The values of one visit whose claims are false."""
    claimed = claims.get(visit.scope, {})
    for name, seen in visit.values.items():
        if not (claim := claimed.get(name)):
            continue
        if not _kinds_agree(claim.kind, seen.kind, visit.scope != MAIN) or _contradicts(claim, seen, sizes):
            yield name
