"""One seed's work: build a graph, run it, and judge shapecheck's answer."""

import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .case import Case, Run
from .folding import judge_fold
from .generate import generate
from .graphs import operator, walk
from .probes import without_skipped_concats
from .runtime import Runtime, needs_reference
from .verdict import Failure, Judge, Verdict, judge

ATTEMPTS = 16
RUNTIME = Runtime()


@dataclass(frozen=True)
class Trial:
    seed: int
    tally: Counter[str]
    operators: set[str]
    """Those of a graph of which some run was checked."""
    failed: tuple[Case, Failure] | None


def judge_types(program: Path, case: Case, runs: list[Run]) -> Verdict:
    """Probes cost two more runs for each, so only a failure gets them."""
    verdict = judge(program, case, runs)
    if verdict.failure and len(kept := without_skipped_concats(RUNTIME, case, runs)) < len(runs):
        verdict = judge(program, case, kept)
        verdict.tally["runs exempt: Concat skipped an empty operand"] += len(runs) - len(kept)
    return verdict


def judge_folds(program: Path, case: Case, runs: list[Run]) -> Verdict:
    """A plain function, so that each process of a pool uses its own runtime."""
    return judge_fold(RUNTIME, program, case, runs)


def trial(judged_by: Judge, program: Path, only: str | None, seed: int) -> Trial:
    restarts = RUNTIME.restarts
    case = generate(RUNTIME, seed, only)
    runs = case.explore(RUNTIME, random.Random(seed), ATTEMPTS)
    verdict = judged_by(program, case, runs)
    nodes = list(walk(case.model.graph.node, case.model.functions))
    runner = "the reference evaluator" if needs_reference(case.model) else "onnxruntime"
    verdict.tally.update({"graphs": 1, f"graphs that {runner} ran": int(bool(runs)), "nodes": len(nodes)})
    verdict.tally["crashes and hangs of the runtime"] += RUNTIME.restarts - restarts
    operators = set(map(operator, nodes)) if verdict.tally["runs checked"] else set()
    return Trial(seed, verdict.tally, operators, (case, verdict.failure) if verdict.failure else None)
