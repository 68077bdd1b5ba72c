"""The same work or the same weights twice, or nearly so: the passes equal-nodes and equal-weights."""

import numpy as np
from onnx import numpy_helper

from ...builder import Builder
from ...draft import Value
from ..registry import pattern
from .parts import link, source


@pattern("LeakyRelu/twins", weight=1.5)
def twins(g: Builder, op: str) -> list[Value]:
    x, kind = source(g, 1, 3), g.one("attribute", "constant", "order", "outputs", "tensor")

    def work() -> Value:
        other = g.chance(0.25)
        match kind:
            case "attribute":
                return g.op(op, x, alpha=g.one(0.25, None) if other else 0.5)
            case "constant":
                return g.op("Mul", x, g.one(g.constant(-0.0), g.constant([[0.0]])) if other else g.constant(0.0))
            case "order":
                return g.op("Sub", *[x, g.op("Relu", x)][:: -1 if other else 1])
            case "outputs":
                return g.one(*g.ops("Split", 1 + other, x, num_outputs=1 + other))
            case _:
                fill = numpy_helper.from_array(np.array([1], np.int32 if other else np.float32))
                return g.op("ConstantOfShape", g.op("Shape", x), value=fill)

    return [g.op("Neg", each) if g.chance(0.7) else each for each in [link(g, work()) for _ in range(g.between(2, 3))]]


@pattern("Gather/tables")
def equal_tables(g: Builder, op: str) -> list[Value]:
    """The longer ones differ only past the bytes that are compared first."""
    count, results = g.one(4, 80), []
    for _ in range(g.between(2, 3)):
        table = np.arange(count, dtype=np.float32)
        table[-1] = g.one(0.0, 0.0, 0.0, -0.0, 7.0)
        stored = table.view(g.one(np.float32, np.float32, np.int32)).reshape(g.one([-1], [-1], [-1, 1]))
        results.append(g.op(op, g.constant(stored), g.fresh(None, dtype=np.int64, low=count - 2, high=count)))
    return results
