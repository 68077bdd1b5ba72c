"""onnxruntime's gates, mixtures and look-ups, and the experimental operators that it still runs."""

import numpy as np

from ..arithmetic import indices, size
from ..builder import Builder
from ..draft import Value
from .attention import tokens
from .quantized import UNIT
from .registry import recipe
from .windows import window


@recipe("Affine ParametricSoftplus ScaledTanh", ms="SampleOp", weight=0.2)
def activation(g: Builder, op: str) -> Value:
    return g.op(op, g.pick(), **({} if "." in op else {"alpha": 1.0, "beta": 1.0}))


@recipe("Scale", weight=0.1)
def scale(g: Builder, op: str) -> Value:
    return g.op(op, g.pick(), scale=2.0)


@recipe("Crop ImageScaler", weight=0.3)
def edit_image(g: Builder, op: str) -> Value:
    x = g.pick(4, 4)
    if op == "Crop":
        return g.op(op, x, border=g.several(4, 0, 1), scale=g.maybe(g.several(2, 1, 2)))
    return g.op(op, x, bias=[1.0] * max(x.shape[1], 1), scale=1.0)


@recipe("DynamicSlice", weight=0.2)
def dynamic_slice(g: Builder, op: str) -> Value:
    x = g.pick(1)
    return g.op(op, x, [size(g, -3, 3)], [size(g, -3, 8)], g.maybe([g.axis(x.rank)]))


@recipe(ms="GatedAdd GatedRMSNorm", weight=0.3)
def gate(g: Builder, op: str) -> Value:
    x = g.pick(1)
    if op.endswith("Add"):
        return g.op(op, x, g.tensor(x.shape), g.tensor([*x.shape[:-1], 1]))
    return g.op(op, x, g.tensor([g.one(1, 2, x.shape[-1])]), g.tensor(x.shape))


@recipe(ms="BranchwiseRMSNorm HyperConnectionPreMix HyperConnectionPostMix", weight=0.5)
def mix_streams(g: Builder, op: str) -> Value:
    rows, count, width = g.pick(1, 2).shape, g.one(1, 2, 3), g.one(2, 4)
    branches = g.maybe(count)
    x = g.tensor([*rows, count * width] if branches else [*rows, count, width])
    block = [g.tensor([*rows, width])] if op.endswith("PostMix") else []
    gates = [g.tensor([*rows, count])] if op.endswith("Mix") else []
    return g.op(op, x, *block, *gates, num_branches=branches)


@recipe(ms="EngramGate", weight=0.2)
def engram_gate(g: Builder, op: str) -> list[Value]:
    key = g.pick(4, 4)
    value, scales = g.tensor([*key.shape[:2], key.shape[3]]), g.tensor(key.shape[2:])
    return g.ops(op, 2, key, g.tensor(key.shape), value, scales, scales, scales)


@recipe(ms="MoEGroupRouter", weight=0.2)
def router(g: Builder, op: str) -> Value:
    logits = g.pick(1)
    return g.op(op, logits, g.tensor(logits.shape[-1:]), top_k=1)


@recipe(ms="QMoE", weight=0.2)
def quantized_experts(g: Builder, op: str) -> Value:
    x = g.tensor([*g.pick(1, 2).shape, 16])
    scores = g.op("MatMul", g.op("Flatten", x, axis=x.rank - 1), g.weight(16, 2))
    first, second = ([g.weight(2, rows, 8, dtype=np.uint8), g.weight(2, rows)] for rows in (32, 16))
    return g.op(op, x, scores, *first, None, *second, k=1, activation_type="swiglu", swiglu_fusion=1)


@recipe(ms="MRotaryEmbedding", weight=0.2)
def multimodal_rotary(g: Builder, op: str) -> Value:
    x, batch, length = tokens(g, 12)
    table = g.weight(8, 3)
    return g.op(op, x, g.tensor([3, batch, length], np.int64, 0, 2), table, table, num_heads=2, mrope_section=[1, 1, 1])


@recipe(ms="QEmbedLayerNormalization", weight=0.2)
def quantized_embedding(g: Builder, op: str) -> list[Value]:
    ids = g.tensor(g.pick(2).shape[:2], np.int32, 0, 2)
    words, positions, gamma = (g.weight(*shape, dtype=np.uint8) for shape in ([4, 2], [8, 2], [2]))
    scales, zeros = ([each, each, None, each, each] for each in UNIT)
    return g.ops(op, 2, ids, None, words, positions, None, gamma, gamma, g.maybe(ids), *scales, *zeros)


@recipe(ms="GatherPacked", weight=0.2)
def gather_packed(g: Builder, op: str) -> Value:
    return g.op(op, g.weight(4, 34, dtype=np.uint8), indices(g, 4), K=32, packed_type=8, output_dtype=1)


@recipe(ms="MatMulFpQ4", weight=0.1)
def blob_matmul(g: Builder, op: str) -> Value:
    a, columns = g.tensor([*g.pick(0, 2).shape, 32]), g.between(1, 3)
    return g.op(op, a, g.weight(20 * columns, dtype=np.uint8), [32, columns], blk_quant_type=0)


@recipe(ms="WordConvEmbedding", weight=0.1)
def word_convolution(g: Builder, op: str) -> Value:
    words, filters = g.tensor(g.pick(2).shape[:2], np.int32, 1, 3), g.between(1, 3)
    return g.op(op, words, g.weight(filters, 1, 1, 2), g.weight(filters), g.weight(4, 2))


@recipe(ms="MaxpoolWithMask", weight=0.2)
def masked_pool(g: Builder, op: str) -> Value:
    x = g.pick(3, 4)
    return g.op(op, x, g.tensor(x.shape, np.int32, 1, 2), **window(g, x.rank - 2, dilated=False))


@recipe(ms="DynamicTimeWarping", weight=0.1)
def time_warping(g: Builder, op: str) -> Value:
    return g.op(op, g.pick(2, 2))
