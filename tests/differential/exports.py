"""A case as an exporter would write it, with numbers for its sizes, and the flags that free some of them again."""

import copy
from collections.abc import Container
from dataclasses import dataclass, field

import onnx

from .batches import Axes
from .case import BATCH, Case, Run
from .graphs import dims, subgraphs

Names = dict[tuple[str, int], str]
"""The new name of some axes, by the input and the axis."""


def batch_axes(case: Case, run: Run) -> Axes:
    """An input without the batch may have another size that equals it, as do those that shrinking makes."""
    axes, count = {}, run.sizes.get(BATCH, 1)
    for name, feed in case.inputs.items():
        equal = [axis for axis, dim in enumerate(feed.dims) if run.sizes.get(str(dim)) == count]
        if equal:
            axes[name] = feed.dims.index(BATCH) if BATCH in feed.dims else equal[0]
    return axes


def pinned(model: onnx.ModelProto, run: Run, kept: Container[str], numbered: Axes) -> onnx.ModelProto:
    """A copy that declares the run's sizes everywhere. The `kept` names stay, except on the `numbered` axes."""
    model = copy.deepcopy(model)
    for value in model.graph.input:
        for axis, dim in enumerate(dims(value)):
            if dim.dim_param not in kept or numbered.get(value.name) == axis:
                dim.dim_value = run.feeds[value.name].shape[axis]
    inner = (value for graph in subgraphs(model).values() for value in [*graph.input, *graph.value_info, *graph.output])
    for dim in (dim for value in [*model.graph.value_info, *model.graph.output, *inner] for dim in dims(value)):
        if dim.dim_param in run.sizes and dim.dim_param not in kept:
            dim.dim_value = run.sizes[dim.dim_param]
    return model


@dataclass(frozen=True)
class Export:
    model: onnx.ModelProto
    axes: Axes = field(default_factory=dict)
    lengths: Names = field(default_factory=dict)
    batch: str = BATCH
    """What the user calls it."""

    def fits(self, run: Run) -> bool:
        pairs = (pair for v in self.model.graph.input for pair in zip(dims(v), run.feeds[v.name].shape, strict=True))
        return all(dim.dim_value == size for dim, size in pairs if dim.HasField("dim_value"))

    def of_part(self, model: onnx.ModelProto) -> "Export | None":
        """The same for a part of the model, if that has an axis to free."""
        inputs = {value.name for value in model.graph.input}
        axes = {name: axis for name, axis in self.axes.items() if name in inputs}
        lengths = {site: name for site, name in self.lengths.items() if site[0] in inputs}
        return Export(model, axes, lengths, self.batch) if axes or lengths else None

    @property
    def flags(self) -> list[str]:
        """An input is named only where the default would free other axes."""
        flags = [f"--samples={self.batch}"] * (self.batch != BATCH and bool(self.axes))
        axes = [(value.name, at, dim) for value in self.model.graph.input for at, dim in enumerate(dims(value))]
        named = {name: at for name, at, dim in axes if dim.dim_param == self.batch}
        if not self.lengths and self.axes == (named or {name: 0 for name, _, _ in axes}):
            return flags
        names = self.lengths | dict.fromkeys(self.axes.items(), self.batch)
        for value in (value for value in self.model.graph.input if value.name in dict(list(names))):
            element = onnx.TensorProto.DataType.Name(value.type.tensor_type.elem_type).lower()
            sizes = (names.get((value.name, at), dim.dim_param or dim.dim_value) for at, dim in enumerate(dims(value)))
            flags.append(f"--input={value.name}={element}[{','.join(map(str, sizes))}]")
        return flags
