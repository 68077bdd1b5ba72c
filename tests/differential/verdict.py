"""What a judge is given, and what it finds."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import onnx

from .case import Case, Run, Sizes
from .engine import Engine, EngineError
from .runtime import Runtime


@dataclass(frozen=True)
class Failure:
    kind: str
    operator: str
    claimed: str
    seen: str
    sizes: Sizes
    exhibit: onnx.ModelProto | None = None
    """The model that shapecheck was given, where that has other inputs than the case."""

    @property
    def group(self) -> str:
        return f"{self.kind} {self.operator}".strip()


class BrokenPromiseError(Exception):
    """Ends a hearing at its first failure."""

    def __init__(self, kind: str, operator: str | None, claimed: str, seen: str, sizes: Sizes) -> None:
        self.failure = Failure(kind, operator or "", claimed, seen, sizes)


@dataclass(frozen=True)
class Hearing:
    """A case with its evidence, the two programs to question, and a count of what was checked and what was exempt."""

    runtime: Runtime
    engine: Engine
    case: Case
    runs: list[Run]
    failed: list[Sizes] = field(default_factory=list)
    """Sizes at which the model does not run."""
    tally: Counter[str] = field(default_factory=Counter)


Judge = Callable[[Hearing], None]
"""Raises `BrokenPromiseError` if it finds a fault."""


@contextmanager
def exhibiting(model: onnx.ModelProto, command: str, sizes: Sizes) -> Iterator[None]:
    """A failure inside names the model and the command that repeat it, and the sizes of the case that lead to them."""
    try:
        try:
            yield
        except EngineError as error:
            raise BrokenPromiseError("no-answer", "", "it answers", str(error), sizes) from error
    except BrokenPromiseError as broken:
        claimed = f"{command}: {broken.failure.claimed}"
        broken.failure = replace(broken.failure, claimed=claimed, sizes=sizes, exhibit=model)
        raise


def verdict(judge: Judge, hearing: Hearing) -> Failure | None:
    try:
        judge(hearing)
    except BrokenPromiseError as broken:
        return broken.failure
    except (EngineError, SyntaxError) as error:
        return Failure("no-answer", "", repr(error), f"{len(hearing.runs)} runs succeed", hearing.case.sizes)
    return None
