"""Encoders and decoders from transformers. They have the usual number of layers, but are narrow."""

from pathlib import Path
from typing import Any

import torch
import transformers

from .exporters import Call, Examples, Exporter, dynamo, seeded, torchscript

VOCABULARY = 128
HEAD_SIZE = 16


def _tokens(length: int, name: str) -> tuple[Any, dict[int, str]]:
    return torch.ones(2, length, dtype=torch.int64), {0: "batch", 1: name}


def _encoder(model: Any, export: Exporter, path: Path) -> None:
    encode = Call(model, lambda model, ids, mask: model(input_ids=ids, attention_mask=mask).last_hidden_state)
    export(encode, {"input_ids": _tokens(9, "seq"), "attention_mask": _tokens(9, "seq")}, path)


def bert(path: Path) -> None:
    config = transformers.BertConfig(vocab_size=VOCABULARY, hidden_size=64, num_attention_heads=4, intermediate_size=96)
    _encoder(seeded(transformers.BertModel, config), dynamo, path)


def t5_encoder(path: Path) -> None:
    config = transformers.T5Config(vocab_size=VOCABULARY, d_model=64, d_kv=HEAD_SIZE, num_heads=4, d_ff=96)
    _encoder(seeded(transformers.T5EncoderModel, config), torchscript, path)


def _decode(model: Any, ids: Any, mask: Any, positions: Any, *past: Any) -> tuple[Any, ...]:
    cache = transformers.DynamicCache()
    for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
        cache.update(keys, values, layer)
    logits = model(input_ids=ids, attention_mask=mask, position_ids=positions, past_key_values=cache).logits
    return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))


def _decoder(model: Any, cache_heads: int, export: Exporter, path: Path) -> None:
    examples: Examples = {
        "input_ids": _tokens(3, "seq"),
        "attention_mask": _tokens(8, "total"),
        "position_ids": _tokens(3, "seq"),
    }
    for layer in range(model.config.num_hidden_layers):
        for part in ("key", "value"):
            examples[f"past_{part}_{layer}"] = torch.rand(2, cache_heads, 5, HEAD_SIZE), {0: "batch", 2: "past"}
    export(Call(model, _decode), examples, path)


def gpt2(path: Path) -> None:
    config = transformers.GPT2Config(vocab_size=VOCABULARY, n_embd=64, n_head=4, bos_token_id=0, eos_token_id=0)
    _decoder(seeded(transformers.GPT2LMHeadModel, config), 4, torchscript, path)


def _llama(export: Exporter, path: Path) -> None:
    config = transformers.LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=64,
        intermediate_size=96,
        num_hidden_layers=16,
        num_attention_heads=4,
        num_key_value_heads=2,
    )
    _decoder(seeded(transformers.LlamaForCausalLM, config), 2, export, path)


def llama_traced(path: Path) -> None:
    _llama(torchscript, path)


def llama_captured(path: Path) -> None:
    _llama(dynamo, path)
