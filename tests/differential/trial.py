"""One seed's work: build a graph, run it, and judge shapecheck's answer."""

import random
from collections import Counter
from dataclasses import dataclass, replace

from .case import Case
from .declarations import declare
from .engine import Engine
from .generate import generate
from .graphs import operator, walk
from .runtime import Runtime, needs_reference
from .tracing import has_scopes
from .verdict import Failure, Hearing, Judge, verdict

ATTEMPTS = 16
BATCHED_ATTEMPTS = 5
"""Such a graph is run on several samples at each size that is used, so few sizes are."""
RUNTIME = Runtime()
"""Each process of a pool has its own."""


@dataclass(frozen=True)
class Trial:
    seed: int
    tally: Counter[str]
    operators: set[str]
    """Those of a graph of which some run was checked."""
    failed: tuple[Case, Failure] | None


def prepare(
    runtime: Runtime, engine: Engine, only: str | None, seed: int, patterns: bool = False, batched: bool = False
) -> Hearing:
    case, draw = generate(runtime, seed, only, patterns, batched), random.Random(seed)
    hearing = Hearing(runtime, engine, case, *case.explore(runtime, draw, BATCHED_ATTEMPTS if batched else ATTEMPTS))
    if hearing.runs and draw.random() < (0.4 if has_scopes(case.model) else 0.1):
        declared = declare(case, hearing.runs, draw)
        if runs := declared.run_each(runtime, [run.sizes for run in hearing.runs]):
            # The declarations are true of these runs only, so no other sizes are asked about.
            return Hearing(runtime, engine, declared, runs, tally=Counter({"graphs with declared types": 1}))
    return hearing


def _judged(judge: Judge, engine: Engine, only: str | None, seed: int, patterns: bool, batched: bool) -> Trial:
    crashes = RUNTIME.crashes
    hearing = prepare(RUNTIME, engine, only, seed, patterns, batched)
    failure, model, tally = verdict(judge, hearing), hearing.case.model, hearing.tally
    nodes = list(walk(model.graph.node, model.functions))
    runner = "the reference evaluator" if needs_reference(model) else "onnxruntime"
    tally.update({"graphs": 1, f"graphs that {runner} ran": int(bool(hearing.runs)), "nodes": len(nodes)})
    tally["crashes and hangs of the runtime"] += RUNTIME.crashes - crashes
    operators = set(map(operator, nodes)) if tally["runs checked"] else set()
    return Trial(seed, tally, operators, (hearing.case, failure) if failure else None)


def trial(
    judge: Judge, engine: Engine, only: str | None, seed: int, patterns: bool = False, batched: bool = False
) -> Trial:
    """A failure counts only if it happens again in a new process, which no earlier model can have damaged."""
    first = _judged(judge, engine, only, seed, patterns, batched)
    if not first.failed:
        return first
    RUNTIME.restart()
    second = _judged(judge, engine, only, seed, patterns, batched)
    return (
        second if second.failed else replace(second, tally=second.tally + Counter({"failures that did not repeat": 1}))
    )
