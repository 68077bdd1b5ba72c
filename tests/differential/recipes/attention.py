"""Attention, rotary embeddings and embedding layers."""

import numpy as np

from ..arithmetic import combine
from ..builder import Builder
from ..draft import Value
from .registry import recipe


def tokens(g: Builder, width: int) -> tuple[Value, int, int]:
    """Hidden states, their batch size and their length."""
    x = g.tensor([*g.pick(2).shape[:2], width])
    return x, x.shape[0], x.shape[1]


def cache(g: Builder, batch: int, heads: int, *widths: int) -> list[Value]:
    first = g.fresh(batch, heads, None, widths[0])
    return [first, *(g.tensor([*first.shape[:3], width]) for width in widths[1:])]


@recipe("Attention", weight=2)
def attention(g: Builder, op: str) -> list[Value]:
    shared, width, value_width = g.one(1, 2), g.one(2, 4), g.one(2, 3)
    heads = shared * g.one(1, 2)
    q, batch, length = tokens(g, heads * width)
    total = keys = g.one(length, g.fresh(None).shape[0])
    if g.chance():
        k, v = (g.tensor([batch, keys, shared * each]) for each in (width, value_width))
        named = {"q_num_heads": heads, "kv_num_heads": shared}
    else:
        q, named = g.tensor([batch, heads, length, width]), {}
        k, v = (g.tensor([batch, shared, keys, each]) for each in (width, value_width))
    past = cache(g, batch, shared, width, value_width) if g.chance() else []
    if past:
        total = combine(g, "Add", past[0].shape[2], keys)
    mask = g.maybe(g.tensor([*g.one([], [batch, 1], [1, heads]), length, total]))
    return g.ops(op, g.one(3, 4) if past else 1, q, k, v, mask, *past, is_causal=g.flag(), **named)


@recipe(ms="Attention QAttention")
def packed_attention(g: Builder, op: str) -> list[Value]:
    heads, width = g.one(1, 2), g.one(2, 4)
    x, batch, length = tokens(g, g.one(3, 4))
    past = g.maybe(g.fresh(2, batch, heads, None, width))
    mask = None if past else g.maybe(g.tensor(g.one([batch], [batch, length]), np.int32, 1, 2))
    outputs, total = 2 if past else 1, 3 * heads * width
    if op.endswith("QAttention"):
        operands = [g.cast(x, np.uint8), g.weight(x.shape[2], total, dtype=np.uint8), g.weight(total), 1.0, 1.0]
        return g.ops(op, outputs, *operands, mask, past=past, num_heads=heads)
    sizes = None if past else g.maybe([heads * width, heads * width, heads * 3])
    total = sum(sizes) if sizes else total
    weights = g.weight(x.shape[2], total)
    return g.ops(op, outputs, x, weights, g.weight(total), mask, past, num_heads=heads, qkv_hidden_sizes=sizes)


@recipe(ms="MultiHeadAttention")
def multi_head_attention(g: Builder, op: str) -> list[Value]:
    heads, width = g.one(1, 2), g.one(2, 4)
    q, batch, length = tokens(g, heads * width)
    keys, value_width = g.one(length, g.fresh(None).shape[0]), g.one(width, width, 3)
    if g.chance(0.25):
        return g.ops(op, 1, q, *cache(g, batch, heads, width, value_width), num_heads=heads)
    k, v = (g.tensor([batch, keys, heads * each]) for each in (width, value_width))
    past = cache(g, batch, heads, width, value_width) if g.chance() else []
    mask = None if past else g.maybe(g.tensor([batch, keys], np.int32, 1, 2))
    return g.ops(op, 3 if past else g.one(1, 3), q, k, v, None, mask, None, *past, num_heads=heads)


@recipe(ms="GroupQueryAttention")
def group_query_attention(g: Builder, op: str) -> list[Value]:
    shared, width, packed = g.one(1, 2), 8, g.chance(0.3)
    heads = shared * g.one(1, 2)
    q, batch, length = tokens(g, (heads + 2 * shared * packed) * width)
    k = None if packed else g.tensor([batch, length, shared * width])
    past = cache(g, batch, shared, width, width) if g.chance(0.7) else []
    total = combine(g, "Add", past[0].shape[2], length) if past and g.chance(0.7) else length
    last = g.cast(g.op("Expand", [combine(g, "Sub", total, 1)], [batch]), np.int32)
    lengths = {"seqlens_k": last, "total_sequence_length": g.cast(g.operand(total), np.int32)}
    return g.ops(op, 3, q, k, k, *past, num_heads=heads, kv_num_heads=shared, **lengths)


@recipe("LinearAttention", ms="LinearAttention", weight=0.8, reference=True)
def linear_attention(g: Builder, op: str) -> list[Value]:
    shared, width, value_width = g.one(1, 2), g.one(2, 4), g.one(2, 3)
    heads = shared * g.one(1, 2)
    q, batch, length = tokens(g, heads * width)
    k, v = (g.tensor([batch, length, shared * each]) for each in (width, value_width))
    past = g.maybe(g.tensor([batch, shared, width, value_width]))
    return g.ops(op, 2, q, k, v, past, q_num_heads=heads, kv_num_heads=shared, update_rule="linear")


@recipe("RotaryEmbedding", ms="RotaryEmbedding")
def rotary_embedding(g: Builder, op: str) -> Value:
    heads, width = g.one(1, 2), g.one(2, 4)
    x, batch, length = tokens(g, heads * width)
    if g.chance():
        x = g.tensor([batch, heads, length, width])
    positions, table = g.tensor([batch, length], np.int64, 0, 2), g.weight(16, width // 2)
    if op != "RotaryEmbedding":
        return g.op(op, x, g.one(positions, g.constant([0])), table, table, num_heads=heads)
    if g.chance():
        table = g.tensor([batch, length, width // 2])
        return g.op(op, x, table, table, num_heads=heads)
    return g.op(op, x, table, table, positions, num_heads=heads)


@recipe(ms="EmbedLayerNormalization", weight=0.5)
def embed_layer_norm(g: Builder, op: str) -> list[Value]:
    ids, width = g.tensor(g.pick(2).shape[:2], np.int32, 0, 2), g.one(2, 4)
    segments, gamma = g.maybe(ids), g.weight(width)
    tables = [g.weight(4, width), g.weight(12, width), segments and g.weight(2, width)]
    return g.ops(op, g.one(2, 3), ids, segments, *tables, gamma, gamma, g.maybe(g.tensor(ids.shape, np.int32, 1, 2)))


@recipe(ms="NGramRepeatBlock", weight=0.2)
def n_gram_repeat_block(g: Builder, op: str) -> Value:
    scores = g.pick(2, 2)
    return g.op(op, g.fresh(scores.shape[0], None, dtype=np.int64, low=0, high=1), scores, ngram_size=2)
