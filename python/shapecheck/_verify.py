"""Comparing the inferred types with a real run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _models, _options
from ._analysis import Analysis, checked
from ._arrays import element_of
from ._difference import difference
from ._dims import UNKNOWN, Dim
from ._errors import InputError, MismatchError
from ._records import Clause, Difference, Mismatch, Verification
from ._relax import Relaxed
from ._running import Measured, Runner
from ._samples import by_sample
from ._types import Type

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Claim(NamedTuple):
    """Something that a type says, beside what the run shows. `inferred` is `None` if the type does not say."""

    what: str
    inferred: Dim | str | int | None
    real: str | int


def verify(
    model: _models.Model,
    feeds: Mapping[str, Any],
    *,
    check: bool = True,
    original: _models.Model | None = None,
    tolerance: float | None = None,
    samples: str | None = None,
    **options: Unpack[_options.Options],
) -> Verification:
    """Runs a model in onnxruntime, and compares the type of each value of the main graph with the real one.

    With `original`, the feeds are that model's, and each output must also equal its value there. A float may differ by
    `tolerance` times the largest element: by default 1e-4, or 1e-2 for float16. A contradiction raises
    `MismatchError`, unless `check` is false. The options are those of `analyze`, for `model` alone.

    If `samples` names the size that counts the samples, or `model` is a `Relaxed` with a batch, the feeds are a whole
    batch instead. The original then runs on each sample alone. The samples must differ from each other.
    """
    analysis = checked(Analysis(_options.run(model, options)))
    source = None if original is None else Analysis(_options.run(original, {}))
    samples = samples or (model.batch if isinstance(model, Relaxed) else None)
    # A result in memory still refers to the external data of its original.
    folder = None if source is None else source._native.origin.folder
    runner = Runner(analysis, analysis._native.origin.folder or folder)
    differences: tuple[Difference, ...] = ()
    if source is None:
        real = runner.run(feeds)
    else:
        first = Runner(source, folder)
        if samples is None:
            wanted = first.run(feeds)
            real = runner.run({name: fed for name, fed in {**feeds, **wanted}.items() if name in analysis.inputs})
            differences = tuple(difference(it, real.get(it), wanted.get(it), tolerance) for it in analysis.outputs)
        else:
            real = runner.run(feeds)
            known = model.outputs if isinstance(model, Relaxed) and model.batch == samples else None
            differences = by_sample(runner, first, {**feeds, **real}, samples, known, tolerance)
    fed_sizes = runner.fed_sizes(real)
    claims = {name: list(_claims_of(analysis, name, value)) for name, value in real.items()}
    elements = {unknown.name: unknown.element for unknown in analysis.unknowns if unknown.element}
    sizes = {name: int(real[value].flat[at]) for name, (value, at) in elements.items() if _has(real.get(value), at)}
    # Any other name gets its value where it first stands alone, and must keep it everywhere.
    for claim in (claim for of_value in claims.values() for claim in of_value):
        if isinstance(claim.inferred, Dim) and claim.inferred.names == (str(claim.inferred),):
            sizes.setdefault(str(claim.inferred), int(claim.real))
    # An input size that the model requires to equal another occurs in no type.
    sizes |= {name: fed_sizes[name] for name in analysis.input_sizes if name in fed_sizes and name not in sizes}

    confirmed, mismatches = [], []
    for name, of_value in claims.items():
        compared = [(claim, _value(claim.inferred, sizes)) for claim in of_value]
        if wrong := [f"its {it.what} is {it.real}, not {said}" for it, said in compared if said not in (None, it.real)]:
            mismatches.append(Mismatch(value=name, inferred=analysis[name], reason=wrong[0]))
        elif all(said is not None for _, said in compared):
            confirmed.append(name)
    settled = {*confirmed, *(mismatch.value for mismatch in mismatches)}
    verification = Verification(
        confirmed=tuple(confirmed),
        mismatches=tuple(mismatches),
        unchecked=tuple(
            name for name, (role, _) in analysis._values.items() if role != "constant" and name not in settled
        ),
        broken_assumptions=tuple(clause for clause in analysis.assumptions if _is_broken(clause, sizes)),
        sizes=sizes,
        differences=differences,
    )
    if check and not verification:
        error = MismatchError(str(verification))
        error.verification, error.diagnostics = verification, analysis.diagnostics
        raise error
    return verification


def _claims_of(analysis: Analysis, name: str, real: Any) -> Iterator[_Claim]:
    yield from _claims(analysis[name], real, "")
    if hasattr(real, "dtype") and real.dtype.kind in "iub":
        pairs = zip(analysis.elements(name) or (), real.flat, strict=False)
        yield from (_Claim(f"element {at}", dim, int(it)) for at, (dim, it) in enumerate(pairs) if str(dim) != UNKNOWN)


def _claims(type: Type, real: Any, owner: str) -> Iterator[_Claim]:
    if type.kind == "optional" and type.inner is not None:
        if real is not None:
            yield from _claims(type.inner, real, owner)
        return
    kinds = {list: "sequence", dict: "map", None.__class__: "optional"}
    kind = kinds.get(real.__class__, "tensor")
    yield _Claim(f"{owner}kind", None if type.kind == "unknown" else type.kind, kind)
    if kind == type.kind == "sequence" and type.inner is not None:
        yield _Claim(f"{owner}length", type.length, len(real))
        for position, item in enumerate(real):
            yield from _claims(type.inner, item, f"{owner}item {position}'s ")
    elif kind == type.kind == "tensor":
        yield _Claim(f"{owner}element type", type.elem, _element(real))
        yield _Claim(f"{owner}rank", None if type.shape is None else len(type.shape), len(real.shape))
        if type.shape is not None and len(type.shape) == len(real.shape):
            yield from (_Claim(f"{owner}axis {axis}", dim, real.shape[axis]) for axis, dim in enumerate(type.shape))


def _has(value: Any, position: int) -> bool:
    return bool(position < getattr(value, "size", 0))


def _element(tensor: Any) -> str:
    return tensor.elem if isinstance(tensor, Measured) else element_of(tensor)


def _value(inferred: Dim | str | int | None, sizes: Mapping[str, int]) -> str | int | None:
    if not isinstance(inferred, Dim):
        return inferred
    if str(inferred) == UNKNOWN or not all(name in sizes for name in inferred.names):
        return None
    try:
        return inferred._evaluate(sizes)
    except InputError:
        return "undefined"


def _is_broken(clause: Clause, sizes: Mapping[str, int]) -> bool:
    try:
        return clause.condition is not None and not clause.condition._evaluate(sizes)
    except InputError:
        return False
