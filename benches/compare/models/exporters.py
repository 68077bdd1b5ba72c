"""PyTorch's two exporters, behind one signature."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

Examples = dict[str, tuple[Any, dict[int, str]]]
"""For each input, a tensor to trace with and the names of its free axes."""

Exporter = Callable[[Any, Examples, Path], None]


class Call(torch.nn.Module):
    """Gives a library's model the positional tensors that an exporter passes."""

    def __init__(self, model: Any, call: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *tensors: Any) -> Any:
        return self.call(self.model, *tensors)


def seeded(make: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    torch.manual_seed(0)
    return make(*arguments, **options).eval()


def torchscript(model: Any, examples: Examples, path: Path) -> None:
    torch.onnx.export(
        model.eval(),
        tuple(tensor for tensor, _ in examples.values()),
        path,
        input_names=list(examples),
        dynamic_axes={name: axes for name, (_, axes) in examples.items()},
        opset_version=17,
        dynamo=False,
    )


def dynamo(model: Any, examples: Examples, path: Path) -> None:
    free_axes = tuple(axes for _, axes in examples.values())
    torch.onnx.export(
        model.eval(),
        tuple(tensor for tensor, _ in examples.values()),
        path,
        input_names=list(examples),
        # `Call` takes all its tensors as one argument.
        dynamic_shapes=(free_axes,) if isinstance(model, Call) else free_axes,
        external_data=False,
        verbose=False,
        dynamo=True,
    )
