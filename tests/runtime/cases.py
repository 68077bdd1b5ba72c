"""The files of `tests/cases`, and the header lines that say how to run them."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import onnx

FOLDER = Path(__file__).parents[1] / "cases"

# These change what a command prints or its exit status, and no type.
DISPLAY_FLAGS = {"--all", "--io", "--quiet"}
STRICT_FLAGS = {"--require-exact", "--strict"}

Operator = tuple[str, str]
"""A domain, with `ai.onnx` for the standard one, and a name."""


def _lines(text: str, word: str) -> list[str]:
    return re.findall(rf"^# {word} (.*)$", text, re.MULTILINE)


@dataclass(frozen=True)
class Command:
    """A `# shapecheck` line, and the text up to the next one."""

    text: str

    @property
    def words(self) -> list[str]:
        return shlex.split(self.text.splitlines()[0])

    def lines(self, word: str) -> list[str]:
        return _lines(self.text, word)


@dataclass(frozen=True)
class Case:
    path: Path

    @property
    def name(self) -> str:
        return self.path.with_suffix("").relative_to(FOLDER).as_posix()

    @cached_property
    def model(self) -> onnx.ModelProto:
        return onnx.parser.parse_model(self.path.read_text())

    def lines(self, word: str) -> list[str]:
        """The rest of each line that starts with this word. Those after `# shapecheck` belong to that command."""
        return _lines(self._parts[0], word)

    @property
    def commands(self) -> list[Command]:
        return [Command(text) for text in self._parts[1:]]

    @cached_property
    def _parts(self) -> list[str]:
        return re.split(r"^# shapecheck ", self.path.read_text(), flags=re.MULTILINE)

    @property
    def twin(self) -> onnx.ModelProto | None:
        """The model as its author would have written it with free sizes."""
        path = self.path.with_suffix(".twin")
        return onnx.parser.parse_model(path.read_text()) if path.exists() else None

    @property
    def flags(self) -> list[str]:
        """Those that bear on the analysis."""
        line = re.sub(r"--range \S+", "", " ".join(self.lines("flags")))
        flags = [flag for flag in shlex.split(line) if flag not in DISPLAY_FLAGS | STRICT_FLAGS]
        names_a_value = self.lines("command") == ["explain"] and flags and not flags[0].startswith("-")
        return flags[1:] if names_a_value else flags

    @property
    def is_in_error(self) -> bool:
        """Whether the model cannot run at the sizes that its flags allow. A strict flag fails models that can."""
        is_strict = any(flag in line for flag in STRICT_FLAGS for line in self.lines("flags"))
        return self.lines("exit") == ["1"] and not is_strict

    @property
    def refusal(self) -> str | None:
        """Words of the error with which onnxruntime refuses a model that is not in error."""
        return next(iter(self.lines("refused")), None)

    @property
    def buffers(self) -> dict[str, str]:
        """The outputs that a kernel writes into the memory of an input, and those inputs."""
        return dict(pair.split("=") for line in self.lines("in-place") for pair in line.split())

    @property
    def uses_reference(self) -> bool:
        return self.lines("evaluator") == ["reference"]

    @property
    def runs(self) -> bool:
        return not self.is_in_error and (self.refusal is None or self.uses_reference)


def all_cases() -> list[Case]:
    return [Case(path) for path in sorted(FOLDER.rglob("*.onnxtxt"))]


def operators(nodes: Iterable[onnx.NodeProto]) -> Iterator[Operator]:
    return ((node.domain or "ai.onnx", node.op_type) for node in nodes)


def free_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    stored = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in stored]
