"""Asks the shapecheck program about a model."""

import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .case import Sizes
from .claims import Claims, parse
from .graphs import MAIN

SECONDS = 120
"""An answer takes milliseconds, so even the busiest machine reaches this only if the program hangs."""

Entry = dict[str, Any]
"""An object of the program's JSON, as docs/json.md describes it."""


class EngineError(Exception):
    """The program crashed, hung, could not read the model, or contradicted itself."""


@dataclass(frozen=True)
class Answer:
    """What `infer` and `check` say of a model."""

    claims: Claims = field(default_factory=dict)
    unknowns: list[Entry] = field(default_factory=list)
    requirements: list[Entry] = field(default_factory=list)
    guarded: list[Entry] = field(default_factory=list)
    assumptions: list[Entry] = field(default_factory=list)
    errors: list[Entry] = field(default_factory=list)
    written: bytes | None = None
    """The model as `infer -o` writes it, unless it is in error."""


@dataclass(frozen=True)
class Check:
    """What `check` says of chosen sizes."""

    errors: list[Entry] = field(default_factory=list)
    offers: list[Sizes] = field(default_factory=list)
    """Each changes one size or several, and is said to work if the others stay."""
    dropped_names: list[str] = field(default_factory=list)
    unchecked: list[Entry] = field(default_factory=list)


@dataclass(frozen=True)
class Written:
    """What `infer -o`, `fold` or `simplify` made of a model."""

    model: bytes | None
    """None if it was refused."""
    assumptions: list[Entry] = field(default_factory=list)
    nodes_removed: int = 0
    errors: list[Entry] = field(default_factory=list)
    rewrites: dict[str, int] = field(default_factory=dict)
    """By the name of each pass of `simplify`."""


@dataclass(frozen=True)
class Relaxed:
    """What `relax` made of a model."""

    model: bytes | None
    """None if it was refused."""
    outputs: list[Entry] = field(default_factory=list)
    """Where the samples lie in each."""
    axes: list[Entry] = field(default_factory=list)
    assumptions: list[Entry] = field(default_factory=list)
    requirements: list[Entry] = field(default_factory=list)
    """The guarded ones too."""
    unchecked: list[Entry] = field(default_factory=list)
    errors: list[Entry] = field(default_factory=list)


@dataclass(frozen=True)
class Samples:
    """What `check --samples` says of a size."""

    verdict: str
    outputs: list[Entry] = field(default_factory=list)
    node: str | None = None
    operator: str | None = None
    reason: str | None = None

    def __str__(self) -> str:
        return f"{self.operator or ''} {self.reason}".strip()


def _errors(report: Entry) -> list[Entry]:
    return [each for each in report["diagnostics"] if each["severity"] == "error"]


class Engine:
    def __init__(self, program: Path) -> None:
        self.program = program

    def ask(self, model: bytes, pins: Sizes | None = None) -> Answer:
        inferred, written = self._write("infer", model, pins or {})
        checked = self._report("check", model, pins or {})
        if _errors(inferred) and checked["consistent"]:
            raise EngineError(f"check passes what infer refuses: {_errors(inferred)[0]['message']}")
        claims: Claims = {}
        for value in inferred["values"]:
            claims.setdefault([MAIN, *value["scope"]][-1], {})[value["name"]] = parse(value["type"])
        contract = checked["requirements"], checked["guarded"], checked["assumptions"]
        return Answer(claims, inferred["unknowns"], *contract, _errors(checked), written)

    def write(self, model: bytes, pins: Sizes) -> Written:
        report, written = self._write("infer", model, pins)
        return Written(written, report["assumptions"], errors=_errors(report))

    def check(self, model: bytes, pins: Sizes) -> Check:
        report = self._report("check", model, pins)
        nearest = [(each["name"], each[side]) for each in report["nearest"] for side in ("below", "above")]
        offers = [*({name: size} for name, size in nearest if size is not None), report.get("together")]
        dropped = [each["name"] for each in report.get("dropped_names", [])]
        return Check(_errors(report), list(filter(None, offers)), dropped, report.get("unchecked", []))

    def fold(self, model: bytes, pins: Sizes) -> Written:
        return self._shrink("fold", model, pins)

    def simplify(self, model: bytes, pins: Sizes, exact: bool = False) -> Written:
        return self._shrink("simplify", model, pins, *["--exact"] * exact)

    def relax(self, model: bytes, flags: list[str]) -> Relaxed:
        with tempfile.TemporaryDirectory() as folder:
            target = Path(folder, "out.onnx")
            report, succeeded = self._run("relax", model, "-o", str(target), *flags)
            if not succeeded == target.exists() == (not _errors(report)):
                raise EngineError("relax must write a model and exit with 0 exactly if it finds no error")
            if not succeeded:
                return Relaxed(None, errors=_errors(report))
            contract = report["assumptions"], [*report["requirements"], *report["guarded"]], report["unchecked"]
            return Relaxed(target.read_bytes(), report["outputs"], report["axes"], *contract)

    def samples(self, model: bytes, size: str) -> Samples:
        report, succeeded = self._run("check", model, f"--samples={size}")
        found = report["samples"]
        if succeeded != (found["verdict"] == "apart"):
            raise EngineError("the exit status of check --samples and its verdict disagree")
        return Samples(found["verdict"], found["outputs"], found["node"], found["operator"], found["reason"])

    def _shrink(self, command: str, model: bytes, pins: Sizes, *flags: str) -> Written:
        report, result = self._write(command, model, pins, *flags)
        removed = report["before"]["nodes"] - report["after"]["nodes"] if result else 0
        rewrites = {each["name"]: each["rewrites"] for each in report.get("passes", [])}
        return Written(result, report.get("assumptions", []), removed, _errors(report), rewrites)

    def _write(self, command: str, model: bytes, pins: Sizes, *flags: str) -> tuple[Entry, bytes | None]:
        with tempfile.TemporaryDirectory() as folder:
            target = Path(folder, "out.onnx")
            report = self._report(command, model, pins, "-o", str(target), *flags)
            if target.exists() != report["consistent"]:
                raise EngineError(f"{command} must write a model exactly if it finds no error")
            return report, target.read_bytes() if target.exists() else None

    def _report(self, command: str, model: bytes, pins: Sizes, *flags: str) -> Entry:
        report, succeeded = self._run(command, model, *flags, *(f"--dim={name}={size}" for name, size in pins.items()))
        if not succeeded == report["consistent"] == (not _errors(report)):
            raise EngineError(f"the exit status of {command}, its errors and its `consistent` disagree")
        return report

    def _run(self, command: str, model: bytes, *flags: str) -> tuple[Entry, bool]:
        line = [str(self.program), command, "-", "--json", *flags]
        try:
            done = subprocess.run(line, input=model, capture_output=True, timeout=SECONDS)
        except subprocess.TimeoutExpired as error:
            raise EngineError(f"{command} gave no answer in {SECONDS} s") from error
        if done.returncode not in (0, 1):
            raise EngineError(f"{command} exited with {done.returncode}: {done.stderr.decode().strip()[:300]}")
        try:
            report: Entry = json.loads(done.stdout)
        except json.JSONDecodeError as error:
            raise EngineError(f"{command} printed no JSON: {done.stdout[:300]!r}") from error
        return report, done.returncode == 0
