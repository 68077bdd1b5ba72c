"""shapecheck and its peers, and how each is called."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
from onnx.onnx_cpp2py_export import shape_inference as onnx_native

ROOT = Path(__file__).parents[2]
SHAPECHECK = Path(os.environ.get("SHAPECHECK", ROOT / "target/release/shapecheck")).resolve()


@dataclass(frozen=True)
class Tool:
    name: str
    infer: Callable[[Any], Any]
    """From what `prepare` gives to the tool's own form of the answer. Only this part is timed."""
    to_proto: Callable[[Any], onnx.ModelProto]
    turns: int
    """How often it is timed. The tools that use SymPy take seconds."""
    prepare: Callable[[Path], Any] = Path


def _load(path: Path) -> onnx.ModelProto:
    return onnx.load(path, load_external_data=False)


def _shapecheck(path: Path) -> Path:
    written = path.with_name("inferred.onnx")
    done = subprocess.run([SHAPECHECK, "infer", path, "--quiet", "-o", written], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"exit status {done.returncode}: {done.stderr}")
    return written


def _onnx(path: Path) -> Any:
    """This is what `infer_shapes(data_prop=True)` calls. It spares onnx the time of making Python objects."""
    return onnx_native.infer_shapes(path.read_bytes(), False, False, True)


def _onnxruntime(model: onnx.ModelProto) -> Any:
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    # It leaves a file in the working folder when it gives up.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return SymbolicShapeInference.infer_shapes(model, auto_merge=True)


def _onnx_shape_inference(path: Path) -> Any:
    import onnx_ir
    from onnx_shape_inference import infer_symbolic_shapes

    return infer_symbolic_shapes(onnx_ir.load(path))


def _from_onnx_ir(model: Any) -> Any:
    import onnx_ir

    return onnx_ir.to_proto(model)


OURS = Tool("shapecheck", _shapecheck, _load, turns=11)
ONNX = Tool("onnx", _onnx, onnx.load_from_string, turns=11)
TOOLS = [
    OURS,
    ONNX,
    # It reads some weights, and fails if they are not loaded.
    Tool("onnxruntime", _onnxruntime, lambda model: model, turns=3, prepare=onnx.load),
    Tool("onnx-shape-inference", _onnx_shape_inference, _from_onnx_ir, turns=3),
]
