"""One model of the comparison, and its file in the cache."""

import contextlib
import importlib
import multiprocessing
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ..feeds import Inputs


@dataclass(frozen=True)
class Entry:
    name: str
    """Ends in the model's origin: `ts` and `dynamo` are PyTorch's exporters, `skl` is skl2onnx, `hub` is published."""
    kind: str
    builder: str
    """The `module.function` of this package that writes the model to a path. A name, so that it is imported late."""
    inputs: Inputs

    def path(self, cache: Path) -> Path:
        return cache / f"{self.name}.onnx"


def _build(builder: str, path: Path) -> None:
    module, function = builder.split(".")
    # An interrupted build must not leave a file that the next run takes for the model.
    unfinished = path.with_suffix(".part.onnx")
    with contextlib.redirect_stdout(sys.stderr), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            getattr(importlib.import_module(f".{module}", __package__), function)(unfinished)
        except Exception as error:  # Not every library's errors can be sent to another process.
            raise RuntimeError(f"{type(error).__name__}: {error}") from None
    unfinished.replace(path)


def build_missing(entries: list[Entry], cache: Path) -> dict[str, str]:
    """Fills the cache, and gives the reason for each model that could not be had.

    A child process does the work, so that PyTorch is not loaded in the process that is timed.
    """
    cache.mkdir(parents=True, exist_ok=True)
    failures = {}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        for entry in entries:
            if not entry.path(cache).exists():
                print(f"building {entry.name}", file=sys.stderr)
                try:
                    child.submit(_build, entry.builder, entry.path(cache)).result()
                except RuntimeError as error:
                    failures[entry.name] = f"could not be built or fetched: {error}"
    return failures
