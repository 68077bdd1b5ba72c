"""Asks the shapecheck program about a model."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx

SECONDS = 30


class EngineError(Exception):
    """The program crashed, hung, could not read the model, or contradicted itself."""


@dataclass(frozen=True)
class Claim:
    """An inferred type: the start of a kind such as `seq(tensor(float))`, and the dims of the innermost tensor."""

    kind: str = ""
    dims: tuple[int | str | None, ...] | None = None

    def __str__(self) -> str:
        dims = "*" if self.dims is None else ", ".join("?" if dim is None else str(dim) for dim in self.dims)
        return f"{self.kind or '?'}[{dims}]"


@dataclass(frozen=True)
class Answer:
    claims: dict[str, Claim]
    requirements: list[dict[str, Any]]
    """Each has a `condition` and a `node`, and a `guard` if it only holds on some paths."""
    assumptions: list[dict[str, Any]]
    errors: list[dict[str, Any]]


def claim_of(declared: onnx.TypeProto) -> Claim:
    match declared.WhichOneof("value"):
        case "tensor_type":
            tensor = declared.tensor_type
            element = onnx.TensorProto.DataType.Name(tensor.elem_type).lower() + ")" if tensor.elem_type else ""
            dims = tuple(d.dim_value if d.HasField("dim_value") else d.dim_param or None for d in tensor.shape.dim)
            return Claim(f"tensor({element}", dims if tensor.HasField("shape") else None)
        case "sequence_type":
            container, inner = "seq", claim_of(declared.sequence_type.elem_type)
        case "optional_type":
            container, inner = "optional", claim_of(declared.optional_type.elem_type)
        case _:
            return Claim()
    return Claim(f"{container}({inner.kind}" + ")" * inner.kind.endswith(")"), inner.dims)


def _call(*command: str | Path) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=SECONDS)
    except subprocess.TimeoutExpired as error:
        raise EngineError(f"{command[1]} gave no answer in {SECONDS} s") from error
    if done.returncode not in (0, 1):
        raise EngineError(f"{command[1]} exited with {done.returncode}: {done.stderr.strip()[:300]}")
    return done


def ask(program: Path, model: bytes) -> Answer:
    with tempfile.TemporaryDirectory() as folder:
        source, annotated = Path(folder, "in.onnx"), Path(folder, "out.onnx")
        source.write_bytes(model)
        refused = _call(program, "infer", source, "-o", annotated, "--quiet").returncode == 1
        graph = onnx.GraphProto() if refused else onnx.load_from_string(annotated.read_bytes()).graph
        printed = _call(program, "check", source, "--json").stdout
    try:
        report = json.loads(printed)
    except json.JSONDecodeError as error:
        raise EngineError(f"check printed no JSON: {printed[:300]}") from error
    errors = [each for each in report["diagnostics"] if each["severity"] == "error"]
    if refused != bool(errors):
        raise EngineError(f"infer {'refused' if refused else 'accepted'} it, and check lists {len(errors)} errors")
    claims = {value.name: claim_of(value.type) for value in [*graph.value_info, *graph.output, *graph.input]}
    return Answer(claims, report["requirements"] + report["guarded"], report["assumptions"], errors)
