"""Matrix products and recurrent layers."""

import numpy as np

from ..arithmetic import size
from ..builder import Builder
from ..draft import Value
from .registry import recipe


def right_factor(g: Builder, a: Value, dtype: type = np.float32) -> Value:
    if g.chance(0.15):
        return g.tensor(a.shape[-1:], dtype)
    batch = [size(g, 0, 4) if each == 1 else g.one(each, each, 1) for each in a.shape[g.between(0, 2) : -2]]
    return g.tensor([*batch, a.shape[-1], size(g, 0, 8)], dtype)


@recipe("MatMul", weight=5, reference=True)
def matmul(g: Builder, op: str) -> Value:
    return g.op(op, a := g.pick(1), right_factor(g, a))


@recipe(ms="FusedMatMul TransposeMatMul")
def fused_matmul(g: Builder, op: str) -> Value:
    a, flip_a, flip_b = g.pick(2), g.one(0, 1), g.one(0, 1)
    rotate = op.endswith("FusedMatMul") and a.rank > 2 and g.chance(0.4)
    *batch, rows, columns = [*a.shape[1:-1], a.shape[0], a.shape[-1]] if rotate else a.shape
    b = g.tensor(batch + [rows if flip_a else columns, size(g, 0, 8)][:: -1 if flip_b else 1])
    return g.op(op, a, b, transA=g.spelled(flip_a), transB=g.spelled(flip_b), **({"transBatchA": 1} if rotate else {}))


@recipe("Gemm", weight=2)
@recipe(ms="FusedGemm", weight=0.4)
def gemm(g: Builder, op: str) -> Value:
    a, flip_a, flip_b, columns = g.pick(2, 2), g.one(0, 1), g.one(0, 1), size(g, 0, 8)
    rows, inner = a.shape[:: -1 if flip_a else 1]
    b = g.tensor([inner, columns][:: -1 if flip_b else 1])
    c = g.tensor(g.one([], [1], [columns], [rows, 1], [1, columns], [rows, columns]))
    fused = {} if op == "Gemm" else {"activation": "Relu"}
    return g.op(
        op, a, b, c if g.opset < 11 else g.maybe(c), transA=g.spelled(flip_a), transB=g.spelled(flip_b), **fused
    )


@recipe("Einsum", weight=3)
def einsum(g: Builder, op: str) -> Value:
    a = g.pick(1)
    hidden = g.between(0, a.rank) if g.chance(0.3) else None
    sizes = dict(zip(g.draw.sample("abcdB", a.rank), a.shape[hidden:], strict=False))
    dots, operands = "" if hidden is None else "...", [a]
    terms = [dots + "".join(sizes)]
    for extra in "yz"[: g.one(0, 1, 1, 1, 2)]:
        sizes[extra] = size(g, 0, 5)
        letters = g.draw.choices(list(sizes), k=g.between(1, 3))
        batch = [g.one(each, each, 1) for each in a.shape[: hidden or 0]]
        operands.append(g.tensor(batch + [1 if g.chance(0.1) else sizes[letter] for letter in letters]))
        terms.append(dots + "".join(letters))
    used = sorted(set("".join(terms)) - {"."})
    result = "->" + dots + "".join(g.draw.sample(used, g.between(0, len(used)))) if g.chance(0.75) else ""
    return g.op(op, *operands, equation=g.one(",", ", ").join(terms) + result)


@recipe("Det", ms="Inverse", weight=0.6)
def square(g: Builder, op: str) -> Value:
    x = g.pick(1, 3)
    return g.op(op, g.tensor([*x.shape, x.shape[-1]]))


@recipe(ms="CDist", weight=0.3)
def distances(g: Builder, op: str) -> Value:
    return g.op(op, a := g.pick(2, 2), g.fresh(None, a.shape[1]), metric="euclidean")


@recipe("RNN GRU LSTM", weight=2)
def recurrent(g: Builder, op: str) -> list[Value]:
    x, hidden, direction = g.pick(3, 3), g.between(1, 3), g.one("forward", "reverse", "bidirectional")
    ways, gates = 1 + (direction == "bidirectional"), {"RNN": 1, "GRU": 3, "LSTM": 4}[op] * hidden
    _, batch, width = x.shape
    weights = [g.weight(ways, gates, width), g.weight(ways, gates, hidden), g.maybe(g.weight(ways, 2 * gates))]
    state = [g.maybe(g.tensor([batch], np.int32, 1, 2), 0.3), g.maybe(g.tensor([ways, batch, hidden]))]
    return g.ops(op, g.between(1, 2 + (op == "LSTM")), x, *weights, *state, hidden_size=hidden, direction=direction)


@recipe(ms="MoE", weight=0.4)
def mixture_of_experts(g: Builder, op: str) -> Value:
    x, experts, inner = g.pick(2, 2), g.between(2, 3), g.one(2, 4)
    rows, width = x.shape
    up, down = g.weight(experts, inner, width), g.weight(experts, width, inner)
    return g.op(op, x, g.tensor([rows, experts]), up, None, down, k=g.one(1, 2), activation_type="relu")


@recipe("GroupedMatMul", weight=0.5, reference=True)
def grouped_matmul(g: Builder, op: str) -> Value:
    x, flip, columns = g.pick(2, 2), g.one(0, 1), size(g, 1, 6)
    weights = g.tensor([2, *[x.shape[1], columns][:: -1 if flip else 1]])
    groups = g.fresh(x.shape[0], None, dtype=np.int64, low=0, high=2)
    return g.op(op, x, weights, groups, g.maybe(g.tensor([2, columns])), transB=flip)
