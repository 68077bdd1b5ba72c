"""Speech encoders from transformers. They have the usual number of layers, but are narrow."""

from pathlib import Path

import torch
import transformers

from .exporters import Call, dynamo, seeded, torchscript


def whisper_encoder(path: Path) -> None:
    config = transformers.WhisperConfig(d_model=48, encoder_attention_heads=2, encoder_ffn_dim=96, decoder_layers=1)
    encoder = seeded(transformers.WhisperModel, config).encoder
    encode = Call(encoder, lambda model, features: model(features).last_hidden_state)
    dynamo(encode, {"features": (torch.rand(2, 80, 3000), {0: "batch"})}, path)


def wav2vec2(path: Path) -> None:
    config = transformers.Wav2Vec2Config(hidden_size=64, num_attention_heads=4, intermediate_size=96, conv_dim=[32] * 7)
    transcribe = Call(seeded(transformers.Wav2Vec2ForCTC, config), lambda model, audio: model(audio).logits)
    torchscript(transcribe, {"audio": (torch.rand(2, 8000), {0: "batch", 1: "samples"})}, path)
