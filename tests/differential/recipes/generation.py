"""onnxruntime's operators that generate tokens, around small decoders.

The kernels feed these subgraphs, and learn from their declared types what to feed. Each decoder's logits depend on the
sizes that it is fed, so other feeds give other tokens.
"""

from typing import Any

import numpy as np
import onnx

from ..arithmetic import combine
from ..builder import Builder
from ..draft import Value
from .registry import recipe

WORDS = 4
"""The size of the vocabulary, and of each head."""
CONSTANTS = """<
  float[4,4] table = {-9,0,0.5,0.25, -9,-4,3,1, -9,1,-5,3, -9,2,1,-3}, float[4] slope = {0,0.5,-0.25,0.125},
  int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}
>"""
SCORE = """
  fed_shape = Shape(input_ids)
  fed_length = Gather(fed_shape, one)
  fed_real = Cast<to = 1>(fed_length)
  tilt = Mul(slope, fed_real)
  embedded = Gather(table, input_ids)
  tilted = Add(embedded, tilt)
  new = Unsqueeze(embedded, one)
"""


def subgraph(g: Builder, inputs: list[str], outputs: list[str], nodes: str) -> onnx.GraphProto:
    graph = onnx.parser.parse_graph(
        f"{g.name('body')} ({', '.join(inputs)}) => ({', '.join(outputs)}) {CONSTANTS} {{ {nodes} }}"
    )
    for node in graph.node:
        node.name = g.name(f"{node.op_type}_")
    return graph


def dim(g: Builder, name: str) -> str:
    return g.one(name, name, "?")


def gpt_decoder(g: Builder) -> onnx.GraphProto:
    """One that keeps no cache has sizes that only its declarations give."""
    rows, fed, total, past = (dim(g, name) for name in ("rows", "fed", "total", "past"))
    keeps_cache = g.chance(0.7)
    inputs = [
        f"int32[{rows},{fed}] input_ids",
        f"int32[{rows},{fed}] position_ids",
        f"int32[{rows},{total}] attention_mask",
        f"float[2,{rows},1,{past},4] past_0",
    ]
    outputs = [f"float[{rows},{fed},4] logits", f"float[2,{rows},1,{total if keeps_cache else past},4] present_0"]
    nodes = f"""
      key = Unsqueeze(new, zero)
      pair = Concat<axis = 0>(key, key)
      present_0 = {"Concat<axis = 3>(past_0, pair)" if keeps_cache else "Identity(past_0)"}
      cache_shape = Shape(present_0)
      cache_real = Cast<to = 1>(cache_shape)
      cache_sum = ReduceSum<keepdims = 0>(cache_real)
      drift = Mul(slope, cache_sum)
      logits = Add(tilted, drift)
    """
    return subgraph(g, inputs, outputs, SCORE + nodes)


def encoder(g: Builder, is_audio: bool) -> onnx.GraphProto:
    """It also takes the decoder's first step."""
    rows, source = dim(g, "rows"), dim(g, "source")
    if is_audio:
        inputs = [f"float[{rows},4,{source}] encoder_input_ids"]
        hidden = "encoder_hidden_states = Transpose<perm = [0, 2, 1]>(encoder_input_ids)"
    else:
        inputs = [f"int32[{rows},{source}] encoder_{name}" for name in ("input_ids", "attention_mask")]
        hidden = "encoder_hidden_states = Gather(table, encoder_input_ids)"
    first = g.one("1", "first")
    outputs = [
        f"float[{rows},{first},4] logits",
        f"float[{rows},{source},4] encoder_hidden_states",
        *(f"float[{rows},1,{first},4] present_{half}_self_0" for half in ("key", "value")),
        *(f"float[{rows},1,{source},4] present_{half}_cross_0" for half in ("key", "value")),
    ]
    nodes = f"""
      {hidden}
      logits = Gather(table, decoder_input_ids)
      present_key_self_0 = Unsqueeze(logits, one)
      present_value_self_0 = Unsqueeze(logits, one)
      present_key_cross_0 = Unsqueeze(encoder_hidden_states, one)
      present_value_cross_0 = Unsqueeze(encoder_hidden_states, one)
    """
    return subgraph(g, [*inputs, f"int32[{rows},{first}] decoder_input_ids"], outputs, nodes)


def cross_decoder(g: Builder, is_audio: bool) -> onnx.GraphProto:
    """It is fed one token if it declares one, and otherwise all so far."""
    rows, source, past, total = (dim(g, name) for name in ("rows", "source", "past", "total"))
    fed = "1" if is_audio else g.one("1", "1", "fed")
    inputs = [
        f"int32[{rows},{fed}] input_ids",
        *[f"int32[{rows},{source}] encoder_attention_mask"] * (not is_audio),
        *[f"float[{rows},{source},4] encoder_hidden_states"] * g.one(0, 1),
        *(f"float[{rows},1,{past},4] past_{half}_self_0" for half in ("key", "value")),
        *(f"float[{rows},1,{source},4] past_{half}_cross_0" for half in ("key", "value")),
    ]
    outputs = [
        f"float[{rows},{fed},4] logits",
        *(f"float[{rows},1,{total},4] present_{half}_self_0" for half in ("key", "value")),
    ]
    nodes = """
      present_key_self_0 = Concat<axis = 2>(past_key_self_0, new)
      present_value_self_0 = Concat<axis = 2>(past_value_self_0, new)
      remembered = ReduceSum<keepdims = 0>(present_value_self_0, two)
      logits = Add(tilted, remembered)
    """
    return subgraph(g, inputs, outputs, SCORE + nodes)


def prompt(g: Builder) -> Value:
    return g.tensor(g.pick(2).shape[:2], np.int32, 1, WORDS)


def count(g: Builder, number: int) -> Value:
    return g.cast(g.operand([number]), np.int32) if g.chance() else g.constant([number], np.int32)


def limits(g: Builder, start: int) -> dict[str, Any]:
    """What every search takes. `start` is the length of its first sequences."""
    longest = combine(g, "Add", start, g.between(1, 3)) if g.chance() else start + g.between(1, 3)
    return {"max_length": count(g, longest), "eos_token_id": g.one(0, 0, 3), "pad_token_id": 0}


def beams(g: Builder) -> dict[str, Any]:
    width = g.between(1, 2)
    counts = {"min_length": 1, "num_beams": width, "num_return_sequences": g.between(1, width)}
    penalties = dict.fromkeys(["length_penalty", "repetition_penalty"], g.constant([1.0]))
    return {name: count(g, number) for name, number in counts.items()} | penalties


@recipe(ms="GreedySearch Sampling", weight=0.6, since=13)
def greedy_search(g: Builder, op: str) -> Value:
    ids = prompt(g)
    decoders = {"decoder": gpt_decoder(g), "init_decoder": gpt_decoder(g) if g.chance(0.3) else None}
    seed = {"seed": count(g, 7)} if op.endswith("Sampling") else {}
    return g.op(op, ids, vocab_size=g.maybe(WORDS), **limits(g, ids.shape[1]), **decoders, **seed)


@recipe(ms="BeamSearch", weight=0.8, since=13)
def beam_search(g: Builder, op: str) -> list[Value]:
    ids = prompt(g)
    if g.chance():
        named = limits(g, ids.shape[1]) | {"decoder": gpt_decoder(g), "vocab_size": g.maybe(WORDS)}
    else:
        named = limits(g, max(1, ids.shape[1])) | {"encoder": encoder(g, False), "decoder": cross_decoder(g, False)}
        named |= {"model_type": 1, "decoder_start_token_id": 1}
    return g.ops(op, g.between(1, 3), ids, **named, **beams(g))


@recipe(ms="WhisperBeamSearch", weight=0.3, since=13)
def transcribe(g: Builder, op: str) -> list[Value]:
    batch, frames = g.pick(2).shape[:2]
    graphs = {"encoder": encoder(g, True), "decoder": cross_decoder(g, True)}
    named = limits(g, frames) | beams(g) | {"model_type": 2, "decoder_start_token_id": 1}
    return g.ops(op, g.between(1, 3), g.tensor([batch, WORDS, frames]), **graphs, **named)
