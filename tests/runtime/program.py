"""Calls the shapecheck command."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx

from .cases import Case
from .claims import Claim, parse_claim

SHAPECHECK = Path(os.environ.get("SHAPECHECK", Path(__file__).parents[2] / "target/release/shapecheck")).resolve()
SECONDS = 60


def report(*arguments: str | Path, folder: Path | None = None) -> Any:
    command: list[str | Path] = [SHAPECHECK, *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, timeout=SECONDS)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


@dataclass(frozen=True)
class Analysis:
    is_consistent: bool
    claims: dict[str, Claim]
    """The types of the main graph's values."""
    unknowns: list[dict[str, Any]]
    requirements: list[str]
    assumptions: list[str]


def analyze(case: Case) -> Analysis:
    inferred, contract = (
        report(command, case.path, *case.flags, folder=case.path.parent) for command in ("infer", "check")
    )
    values = [value for value in inferred["values"] if not value["scope"]]
    guarded = [f"not ({each['guard']}) or ({each['condition']})" for each in contract["guarded"] if each["guard"]]
    return Analysis(
        is_consistent=inferred["consistent"],
        claims={value["name"]: parse_claim(value["type"]) for value in values},
        unknowns=inferred["unknowns"],
        requirements=[each["condition"] for each in contract["requirements"]] + guarded,
        assumptions=[each["condition"] for each in contract["assumptions"] if each["condition"] and not each["guard"]],
    )


def written(case: Case, command: str, scratch: Path) -> onnx.ModelProto:
    """The model that `infer -o`, `fold` or `simplify` makes of a case."""
    source, result = scratch / "original.onnx", scratch / f"{command}.onnx"
    source.write_bytes(case.model.SerializeToString())
    said = report(command, source, "-o", result, *case.flags, folder=case.path.parent)
    assert said["consistent"], said["diagnostics"]
    return onnx.load_from_string(result.read_bytes())
