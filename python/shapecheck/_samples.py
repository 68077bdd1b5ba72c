"""Comparing a run on a whole batch with runs of an original on each sample alone."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from ._analysis import Analysis
from ._difference import difference
from ._errors import InputError
from ._records import Difference, OutputSamples
from ._running import Runner


def by_sample(
    batched: Runner,
    original: Runner,
    real: Mapping[str, Any],
    size: str,
    known: Iterable[OutputSamples] | None,
    tolerance: float | None,
) -> tuple[Difference, ...]:
    """For each output, the sample that differs most. `real` has the values of the run on the batch."""
    import numpy

    analysis, sizes = batched.analysis, batched.fed_sizes(real)
    axes = {name: axis for name in analysis.inputs if (axis := _axis(analysis, name, size)) is not None}
    if not axes:
        raise InputError(f"no axis of the inputs is `{size}`")
    first, axis = next(iter(axes.items()))
    count = real[first].shape[axis]
    samples = [{name: real[name].take([at], axis) for name, axis in axes.items()} for at in range(count)]
    if count > 1 and all(numpy.array_equal(it[name], samples[0][name]) for it in samples for name in axes):
        raise InputError("the samples of the feeds are all equal, so they cannot show whether they are kept apart")
    # An original with a larger batch gets the sample in every place.
    old = _old_batch(original.analysis, first, axis)
    shared = {name: real[name] for name in original.analysis.inputs if name in real}
    alone = [original.run(shared | {name: it[name].repeat(old, axes[name]) for name in axes}) for it in samples]

    places = {it.name: it for it in (analysis.check_samples(size).outputs if known is None else known)}
    differences = []
    for name in analysis.outputs:
        place = places.get(name)
        where = (place.axis, place.runs._evaluate(sizes)) if place else (_axis(analysis, name, size), 1)
        each = []
        for at, wanted in enumerate(alone):
            got, own = _part(real[name], *where, count, at), _part(wanted.get(name), *where, old, 0)
            each.append(dataclasses.replace(difference(name, got, own, tolerance), sample=at))
        differences.append(max(each, key=lambda it: it.largest - it.allowed))
    return tuple(differences)


def _axis(analysis: Analysis, name: str, size: str) -> int | None:
    return next((axis for axis, dim in enumerate(analysis[name].shape or ()) if size in dim.names), None)


def _old_batch(original: Analysis, name: str, axis: int) -> int:
    shape = original[name].shape
    dim = None if shape is None else original.dim(shape[axis])
    return 1 if dim is None or dim.names else int(dim)


def _part(value: Any, axis: int | None, runs: int, count: int, at: int) -> Any:
    """One sample's part of a value. That of a scalar has one axis, as it has in a batch."""
    import numpy

    if axis is None or isinstance(value, list):
        return value if axis is None else value[at : at + 1]
    if not isinstance(value, numpy.ndarray):
        return value
    value = numpy.atleast_1d(value)
    if axis >= value.ndim or value.shape[axis] % (runs * count):
        return value
    before, share, after = value.shape[:axis], value.shape[axis] // count, value.shape[axis + 1 :]
    return value.reshape(*before, runs, count, share // runs, *after).take(at, axis + 1).reshape(*before, share, *after)
