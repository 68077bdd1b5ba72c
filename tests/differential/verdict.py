"""What a judge is given, and what it finds."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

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


def verdict(judge: Judge, hearing: Hearing) -> Failure | None:
    try:
        judge(hearing)
    except BrokenPromiseError as broken:
        return broken.failure
    except (EngineError, SyntaxError) as error:
        return Failure("no-answer", "", repr(error), f"{len(hearing.runs)} runs succeed", hearing.case.sizes)
    return None
