"""One seed's work: build a graph, run it, and judge shapecheck's answer."""

import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .case import Case, Run
from .folding import judge_fold
from .generate import generate
from .graphs import operator, walk
from .runtime import Runtime, needs_reference
from .verdict import Failure, Judge, Verdict

ATTEMPTS = 16
RUNTIME = Runtime()


@dataclass(frozen=True)
class Trial:
    seed: int
    tally: Counter[str]
    operators: set[str]
    """Those of a graph of which some run was checked."""
    failed: tuple[Case, Failure] | None


def judge_folds(program: Path, case: Case, runs: list[Run]) -> Verdict:
    """A plain function, so that each process of a pool uses its own runtime."""
    return judge_fold(RUNTIME, program, case, runs)


def trial(judge: Judge, program: Path, only: str | None, seed: int) -> Trial:
    restarts = RUNTIME.restarts
    case = generate(RUNTIME, seed, only)
    runs = case.explore(RUNTIME, random.Random(seed), ATTEMPTS)
    verdict = judge(program, case, runs)
    nodes = list(walk(case.model.graph.node, case.model.functions))
    runner = "the reference evaluator" if needs_reference(case.model) else "onnxruntime"
    verdict.tally.update({"graphs": 1, f"graphs that {runner} ran": int(bool(runs)), "nodes": len(nodes)})
    verdict.tally["crashes and hangs of the runtime"] += RUNTIME.restarts - restarts
    operators = set(map(operator, nodes)) if verdict.tally["runs checked"] else set()
    return Trial(seed, verdict.tally, operators, (case, verdict.failure) if verdict.failure else None)
