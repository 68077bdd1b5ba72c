"""Asks the shapecheck program about a model."""

import json
import subprocess
import tempfile
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Fold:
    model: bytes | None
    """None if the fold was refused."""
    assumptions: list[dict[str, Any]] = field(default_factory=list)
    nodes_removed: int = 0
    errors: list[str] = field(default_factory=list)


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


def _report(*command: str | Path) -> Any:
    printed = _call(*command, "--json").stdout
    try:
        return json.loads(printed)
    except json.JSONDecodeError as error:
        raise EngineError(f"{command[1]} printed no JSON: {printed[:300]}") from error


def _errors(report: Any) -> list[dict[str, Any]]:
    return [each for each in report["diagnostics"] if each["severity"] == "error"]


def ask(program: Path, model: bytes) -> Answer:
    with tempfile.TemporaryDirectory() as folder:
        source, annotated = Path(folder, "in.onnx"), Path(folder, "out.onnx")
        source.write_bytes(model)
        refused = _call(program, "infer", source, "-o", annotated, "--quiet").returncode == 1
        graph = onnx.GraphProto() if refused else onnx.load_from_string(annotated.read_bytes()).graph
        report = _report(program, "check", source)
    errors = _errors(report)
    if refused != bool(errors):
        raise EngineError(f"infer {'refused' if refused else 'accepted'} it, and check lists {len(errors)} errors")
    claims = {value.name: claim_of(value.type) for value in [*graph.value_info, *graph.output, *graph.input]}
    requirements = [each | {"guard": "True"} for each in report["requirements"]] + report["guarded"]
    return Answer(claims, requirements, report["assumptions"], errors)


def fold(program: Path, model: bytes, pins: dict[str, int]) -> Fold:
    with tempfile.TemporaryDirectory() as folder:
        source, folded = Path(folder, "in.onnx"), Path(folder, "out.onnx")
        source.write_bytes(model)
        report = _report(program, "fold", source, "-o", folded, *(f"--dim={name}={pins[name]}" for name in pins))
        if not report["consistent"]:
            return Fold(None, errors=[each["message"] for each in _errors(report)])
        return Fold(folded.read_bytes(), report["assumptions"], report["before"]["nodes"] - report["after"]["nodes"])
