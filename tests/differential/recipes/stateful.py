"""onnxruntime's recurrences, and its operators for one step of decoding."""

import numpy as np

from ..arithmetic import combine
from ..builder import Builder
from ..draft import Value
from .attention import cache, tokens
from .registry import recipe


def one_sequence(g: Builder, length: int) -> Value:
    """The cumulative lengths of a packed batch of one."""
    return g.cast(g.operand([0, length]), np.int32)


@recipe(ms="DynamicQuantizeLSTM AttnLSTM", weight=0.4)
def lstm(g: Builder, op: str) -> list[Value]:
    x, _, batch = tokens(g, 3)
    hidden, ways = g.one(2, 4), g.one(1, 2)
    state = g.maybe(g.tensor([ways, batch, hidden]))
    named = {"hidden_size": hidden, "direction": "bidirectional" if ways == 2 else None, "initial_h": state}
    if op.endswith("AttnLSTM"):
        named |= {"QW": g.weight(ways, hidden, 2), "MW": g.weight(ways, 5, 2), "V": g.weight(ways, 2)}
        weights = [g.weight(ways, 4 * hidden, width) for width in (3 + 5, hidden)]
        return g.ops(op, 3, x, *weights, M=g.tensor([batch, 2, 5]), **named)
    weights = [g.weight(ways, width, 4 * hidden, dtype=np.uint8) for width in (3, hidden)]
    scale, zero = g.weight(ways), g.weight(ways, dtype=np.uint8)
    return g.ops(op, 3, x, *weights, W_scale=scale, W_zero_point=zero, R_scale=scale, R_zero_point=zero, **named)


@recipe(ms="GatedDeltaNet", weight=0.4)
def gated_delta_net(g: Builder, op: str) -> list[Value]:
    (batch, length), shared, size, value_size = g.pick(2).shape[:2], g.one(1, 2), g.one(2, 4), g.one(2, 3)
    heads, rows = shared * g.one(1, 2), g.one([batch, length], [length])
    batch = batch if len(rows) == 2 else 1
    if g.chance():
        operands = [*[g.tensor([*rows, shared, size])] * 2, g.tensor([*rows, heads, value_size])]
    else:
        operands = [g.tensor([*rows, 2 * shared * size + heads * value_size])]
    capacity = g.one(0, 2)
    return g.ops(
        op,
        3,
        *operands,
        cu_seqlens=g.maybe(one_sequence(g, length)) if len(rows) == 1 else None,
        decay=g.tensor([*rows, heads, *g.one([], [size])], low=0, high=1),
        initial_state=g.tensor([batch, heads, value_size, size]),
        capture_count=g.tensor([batch], np.int32, 0, 2) if capacity else None,
        state_update_capacity=capacity,
        update_rule="gated",
    )


@recipe(ms="LinearAttentionGate", weight=0.2)
def linear_attention_gate(g: Builder, op: str) -> list[Value]:
    x = g.pick(3, 3)
    return g.ops(op, 2, x, g.tensor(x.shape[2:]), g.tensor(x.shape[2:]), g.tensor(x.shape))


@recipe(ms="VarlenCausalConvWithState", weight=0.2)
def packed_causal_conv(g: Builder, op: str) -> list[Value]:
    x, taps, dilation = g.pick(2, 2), g.between(1, 3), g.one(1, 2)
    length, channels = x.shape
    state = g.tensor([1, channels, (taps - 1) * dilation])
    return g.ops(op, 3, x, g.tensor([channels, 1, taps]), one_sequence(g, length), None, state, dilation=dilation)


@recipe(ms="NGramHashMapping VarlenNGramHashMapping", weight=0.3)
def hash_n_grams(g: Builder, op: str) -> list[Value]:
    order, heads, (batch, length) = g.one(2, 3), g.one(1, 2), g.pick(2).shape[:2]
    tables = [g.weight(count, dtype=np.int64) for count in (order, (order - 1) * heads)]
    named = {"max_ngram_size": order, "n_head_per_ngram": heads, "pad_id": 0}
    if "Varlen" in op:
        return g.ops(op, 2, g.tensor([length], np.int64, 0), *tables, one_sequence(g, length), **named)
    past = g.maybe(g.tensor([batch, order - 1], np.int64, 0))
    return g.ops(op, 2, g.tensor([batch, length], np.int64, 0), *tables, past, **named)


@recipe(ms="DecoderMaskedMultiHeadAttention", weight=0.3)
def decoder_attention(g: Builder, op: str) -> list[Value]:
    batch, heads = g.pick(1).shape[0], g.one(1, 2)
    x, (key, value) = g.tensor([batch, 1, heads * 4]), cache(g, batch, heads, 4, 4)
    used = g.constant([0], np.int32)
    return g.ops(op, 3, x, x, x, None, None, key, value, used, num_heads=heads, past_present_share_buffer=1)


@recipe(ms="BifurcationDetector", weight=0.2)
def bifurcation(g: Builder, op: str) -> list[Value]:
    source, current = (g.fresh(None, dtype=np.int64, low=0, high=2) for _ in range(2))
    predicted = g.maybe(g.tensor([combine(g, "Add", source.shape[0], 1)], np.int64, 0, 2))
    return g.ops(op, 2, source, current, g.constant(g.one(0, [0])), predicted)
