"""Classifiers, a segmenter and detectors, from torchvision and transformers, with random weights."""

from pathlib import Path

import torch
import transformers
from torchvision import models

from .exporters import Call, Examples, dynamo, seeded, torchscript


def _images() -> Examples:
    return {"image": (torch.rand(2, 3, 224, 256), {0: "batch", 2: "height", 3: "width"})}


def resnet18(path: Path) -> None:
    dynamo(seeded(models.resnet18), _images(), path)


def mobilenet_v3(path: Path) -> None:
    torchscript(seeded(models.mobilenet_v3_small), _images(), path)


def vit(path: Path) -> None:
    config = transformers.ViTConfig(hidden_size=48, num_attention_heads=4, intermediate_size=96)
    model = Call(seeded(transformers.ViTForImageClassification, config), lambda model, image: model(image).logits)
    dynamo(model, {"image": (torch.rand(2, 3, 224, 224), {0: "batch"})}, path)


def swin(path: Path) -> None:
    torchscript(seeded(models.swin_t), _images(), path)


def deeplab_v3(path: Path) -> None:
    model = seeded(models.segmentation.deeplabv3_mobilenet_v3_large, weights_backbone=None)
    dynamo(Call(model, lambda model, image: model(image)["out"]), _images(), path)


def faster_rcnn(path: Path) -> None:
    """With its resizing and its non-maximum suppression, so that many sizes depend on the data."""
    model = seeded(models.detection.fasterrcnn_mobilenet_v3_large_320_fpn, weights_backbone=None, num_classes=5)
    detect = Call(model, lambda model, image: tuple(model([image])[0].values()))
    torchscript(detect, {"image": (torch.rand(3, 224, 256), {1: "height", 2: "width"})}, path)


def detr(path: Path) -> None:
    backbone = transformers.ResNetConfig(embedding_size=16, hidden_sizes=[16, 32, 64, 128], out_features=["stage4"])
    config = transformers.DetrConfig(backbone_config=backbone, d_model=64, encoder_ffn_dim=96, decoder_ffn_dim=96)
    model = seeded(transformers.DetrForObjectDetection, config)
    torchscript(Call(model, lambda model, image: model(image)[:2]), _images(), path)
