"""The list of models, with the sizes that each is run at.

A model is here because it is typical of its kind. Never take one out because a tool does badly on it.
"""

import numpy as np

from ..feeds import Filler, Inputs, constant, lengths, sentences
from .entry import Entry

IMAGES = Inputs(("batch", "height", "width"), [(2, 64, 96), (1, 224, 224), (3, 97, 75), (1, 130, 161)])
PHOTOS = Inputs(("height", "width"), [(96, 128), (240, 320), (171, 133), (200, 90)])
BATCHES = Inputs(("batch",), [(2,), (1,), (5,), (7,)])
TOKENS = [(2, 7), (3, 11), (1, 1), (5, 40)]
MASK: dict[str, Filler] = {"attention_mask": constant(1)}
TEXTS = Inputs(("batch", "seq"), TOKENS, MASK)
# A prompt has an empty cache, and a step of generation has one new token.
CACHED = Inputs(
    ("batch", "seq", "past", "total"), [(2, 3, 5, 8), (1, 9, 0, 9), (3, 1, 17, 18), (5, 11, 6, 17)], fillers=MASK
)
SOUNDS = Inputs(("batch", "samples"), [(2, 4000), (1, 16000), (3, 5555), (1, 801)])
SENTENCE_PAIRS = Inputs(("batch_size", "sequence_length"), TOKENS, MASK | {"token_type_ids": constant(0)})
# The first and last of Piper's scales are noise. Without it, the same feed gives the same length of speech.
PIPER = Inputs(
    ("batch_size", "phonemes"),
    [(1, 7), (2, 11), (3, 5), (1, 30)],
    {"input_lengths": lengths("phonemes"), "scales": constant(np.array([0, 1, 0]))},
)
KOKORO = Inputs(("sequence_length",), [(7,), (13,), (4,), (22,)], {"speed": constant(1)})
PADDED = Inputs(("batch", "seq"), TOKENS, {"lengths": lengths("seq")})
DOCUMENTS = Inputs(("batch",), BATCHES.points, {"text": sentences})

MODELS = [
    Entry("resnet18.dynamo", "vision", "vision.resnet18", IMAGES),
    Entry("mobilenet_v3.ts", "vision", "vision.mobilenet_v3", IMAGES),
    Entry("vit.dynamo", "vision", "vision.vit", BATCHES),
    Entry("swin.ts", "vision", "vision.swin", IMAGES),
    Entry("deeplab_v3.dynamo", "segmentation", "vision.deeplab_v3", IMAGES),
    Entry("faster_rcnn.ts", "detection", "vision.faster_rcnn", PHOTOS),
    Entry("detr.ts", "detection", "vision.detr", IMAGES),
    Entry("minilm.hub", "encoder", "published.minilm", SENTENCE_PAIRS),
    Entry("bert.dynamo", "encoder", "text.bert", TEXTS),
    Entry("t5_encoder.ts", "encoder", "text.t5_encoder", TEXTS),
    Entry("gpt2_kv.ts", "decoder", "text.gpt2", CACHED),
    Entry("llama_kv.ts", "decoder", "text.llama_traced", CACHED),
    Entry("llama_kv.dynamo", "decoder", "text.llama_captured", CACHED),
    Entry("whisper_encoder.dynamo", "speech", "speech.whisper_encoder", BATCHES),
    Entry("wav2vec2.ts", "speech", "speech.wav2vec2", SOUNDS),
    Entry("piper.hub", "speech", "published.piper", PIPER),
    Entry("kokoro.hub", "speech", "published.kokoro", KOKORO),
    Entry("lstm_tagger.ts", "recurrent", "modules.lstm_tagger", PADDED),
    Entry("decoding_loop.dynamo", "control flow", "modules.decoding_loop", TEXTS),
    Entry("early_exit.dynamo", "control flow", "modules.early_exit", TEXTS),
    Entry("random_forest.skl", "classical", "classical.random_forest", BATCHES),
    Entry("nearest_neighbours.skl", "classical", "classical.nearest_neighbours", BATCHES),
    Entry("tfidf.skl", "classical", "classical.tfidf", DOCUMENTS),
]
