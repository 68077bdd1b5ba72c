"""Holds `shapecheck check --dim` against the sizes at which a model really runs and fails."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import onnx

from .feeds import Inputs, make_feed
from .formulas import Sizes
from .graphs import dims_of, fed_inputs
from .observe import open_session
from .tools import SHAPECHECK

# More than the 512 positions that many text models have.
LONG = 520


@dataclass
class Predictions:
    ran: int = 0
    failed: int = 0
    missed: list[Sizes] = field(default_factory=list)
    """The model fails, and `check` accepts the sizes."""
    false_alarms: list[Sizes] = field(default_factory=list)
    """The model runs, and `check` refuses the sizes."""


def _trials(inputs: Inputs) -> list[Sizes]:
    """The first sizes of `inputs`, with one of them changed at a time."""
    usual = inputs.sizes[0]
    return [
        usual | {name: other}
        for name, size in usual.items()
        for other in sorted({1, size + 1, 2 * size, *([] if name.startswith("batch") else [LONG])} - {size})
    ]


def _is_accepted(path: Path, sizes: Sizes) -> bool:
    pins = [f"--dim={name}={size}" for name, size in sizes.items()]
    done = subprocess.run([SHAPECHECK, "check", path, *pins], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"shapecheck check has the exit status {done.returncode}: {done.stderr}")
    return done.returncode == 0


def _declared(model: onnx.ModelProto, sizes: Sizes) -> Sizes:
    """Those of `sizes` that an input names. An exporter may have turned `total` into `past + seq`."""
    dims = {dim for value in fed_inputs(model) for dim in dims_of(value.type.tensor_type) or []}
    return {name: size for name, size in sizes.items() if name in dims}


def try_sizes(model: onnx.ModelProto, path: Path, inputs: Inputs) -> Predictions:
    """onnxruntime runs `model`, and `check` reads it from `path`."""
    session, result, tried = open_session(model), Predictions(), []
    for trial in _trials(inputs):
        sizes = _declared(model, trial)
        if sizes in tried:
            continue
        tried.append(sizes)
        feed, is_accepted = make_feed(model, inputs, sizes, seed=0), _is_accepted(path, sizes)
        try:
            session.run(None, feed)
        except Exception:  # onnxruntime's errors share no base class.
            result.failed += 1
            result.missed += [sizes] if is_accepted else []
        else:
            result.ran += 1
            result.false_alarms += [] if is_accepted else [sizes]
    return result
