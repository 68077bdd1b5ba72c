"""Indices that count through a tensor, as PyTorch exports them: the pass grids."""

from ...arithmetic import combine
from ...builder import Builder
from ...draft import Value
from ..registry import pattern
from .parts import link, numeric, source


def counter(g: Builder, count: int) -> Value:
    if g.chance(0.08):
        return g.op("Range", combine(g, "Sub", count, 1), -1, -1)
    return g.op("Range", 0, count, 1)


@pattern("GatherND/grid", weight=2, since=11)
def counting_grid(g: Builder, op: str) -> Value:
    """A grid of constant sizes would be folded, so most sizes here are symbolic."""
    x = g.fresh(*[None] * g.between(2, 3), dtype=numeric(g)) if g.chance(0.8) else source(g, 1, 3)
    indexed = x.shape[: g.one(1, 2, 2, 2, 3, 3)]
    counts = [size if g.chance(0.8) else combine(g, "Sub", size, 1) if g.chance() else 1 for size in indexed]
    places = list(range(len(counts)))[:: -1 if g.chance(0.12) else 1]
    grid, columns = [counts[place] for place in places], []
    for count, place in zip(counts, places, strict=True):
        column = counter(g, count)
        if others := [axis for axis in range(len(grid)) if axis != place]:
            lone = [-1 if axis == place else 1 for axis in range(len(grid))]
            column = g.op("Unsqueeze", column, axes=others) if g.chance() else g.op("Reshape", column, lone)
        columns.append(g.op("Unsqueeze", g.op("Expand", column, grid), axes=[-1]))
    indices = link(g, g.op("Concat", *columns, axis=g.one(-1, len(grid))))
    if g.chance():
        return g.op(op, x, indices)
    updates = g.tensor([*grid, *x.shape[len(grid) :]], x.dtype, 3, 9)
    return g.op("ScatterND", x, indices, updates, reduction=g.one(None, None, "none", "add"))
