"""ONNX models as their authors published them on huggingface.co."""

import shutil
from pathlib import Path

from huggingface_hub import hf_hub_download


def minilm(path: Path) -> None:
    """all-MiniLM-L6-v2 by Sentence Transformers, converted by Xenova. Apache-2.0."""
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)


def piper(path: Path) -> None:
    """A voice of Rhasspy's Piper, trained on LJ Speech. MIT."""
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    shutil.copyfile(hf_hub_download("rhasspy/piper-voices", voice), path)


def kokoro(path: Path) -> None:
    """Kokoro-82M by hexgrad, converted by the ONNX Community. Apache-2.0."""
    shutil.copyfile(hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"), path)
