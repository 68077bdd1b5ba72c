"""Holds shapecheck's answer against the runs of a model."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import onnx

from .case import Case, Run, Sizes
from .engine import Answer, Claim, EngineError, ask
from .exemptions import exemptions, had_nothing_to_check, names_empty_operand
from .formulas import evaluate, is_false
from .graphs import operator, tidy, walk
from .runtime import Seen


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


@dataclass
class Verdict:
    failure: Failure | None = None
    tally: Counter[str] = field(default_factory=Counter)


Judge = Callable[[Path, Case, list[Run]], Verdict]


class ExemptError(Exception):
    """The run is outside the promise."""


def _bind(case: Case, answer: Answer, run: Run) -> Sizes:
    """Gives each name, an input's or a made-up one, the size of the first axis that carries it."""
    sizes: Sizes = {}
    for name, seen in run.values.items():
        if seen.kind.startswith("tensor") and seen.shapes:
            for dim, size in zip(answer.claims.get(name, Claim()).dims or (), seen.shapes[0], strict=False):
                if isinstance(dim, str) and dim.isidentifier():
                    sizes.setdefault(dim, size)
    return {name: run.sizes[name] for name in case.symbols} | sizes


def _contradicts(claim: Claim, seen: Seen, sizes: Sizes) -> bool:
    if not seen.kind.startswith(claim.kind):
        return True
    try:
        return claim.dims is not None and any(
            len(shape) != len(claim.dims)
            or any(evaluate(dim, sizes) not in (None, size) for dim, size in zip(claim.dims, shape, strict=True))
            for shape in seen.shapes
        )
    except ZeroDivisionError:
        return True


def _locate(model: onnx.ModelProto, label: str | None) -> tuple[onnx.NodeProto, onnx.NodeProto]:
    """The innermost node that `label` names, and the node of the main graph that holds or calls it."""
    names = set(re.findall(r"\w+", label or ""))
    found = [(top, node) for top in model.graph.node for node in walk([top], model.functions) if node.name in names]
    named_tops = [pair for pair in found if pair[0].name in names]
    top, node = (named_tops or found or [(onnx.NodeProto(), onnx.NodeProto())])[-1]
    return node, top


def check_run(case: Case, answer: Answer, run: Run) -> Failure | None:
    model, sizes = case.model, _bind(case, answer, run)
    if any(is_false(each["condition"], sizes) for each in answer.assumptions):
        raise ExemptError("an assumption does not hold")
    # The number of trips that depends on data is in no condition, but a scan output shows it.
    unstated = (each for each in answer.assumptions if each["condition"] is None)
    looping = (_locate(model, each["node"])[1] for each in unstated if "one trip" in each["reason"])
    if any(run.values[name].is_empty for top in looping for name in top.output if name in run.values):
        raise ExemptError("a Loop made no trip, where one is assumed")
    if reason := next(exemptions(model, run), None):
        raise ExemptError(reason)

    faults = [("refused", each["node"], each["message"]) for each in answer.errors]
    for each in answer.requirements:
        guard = each.get("guard", "True")  # None where it is no condition on the inputs.
        if guard and not is_false(guard, sizes) and evaluate(guard, sizes) and is_false(each["condition"], sizes):
            faults.append(("false-requirement", each["node"], f"{each['condition']} ({each['reason']})"))
    # What follows from a skipped check is void too, so one such fault exempts the whole run.
    for _, label, claimed in faults:
        node, top = _locate(model, label)
        if had_nothing_to_check(model, node, top, run) or names_empty_operand(node, claimed):
            raise ExemptError(f"{operator(node)} skipped a check on an empty tensor")
    for kind, label, claimed in faults:
        return Failure(kind, operator(_locate(model, label)[0]), f"{label}: {claimed}", "the model runs", run.sizes)
    for at, name in _contradicted(model, answer, run, sizes):
        claimed, seen = f"{name}: {answer.claims[name]}", f"{name}: {run.values[name]}"
        return Failure("wrong-type", operator(model.graph.node[at]), claimed, seen, run.sizes)
    return None


def _contradicted(model: onnx.ModelProto, answer: Answer, run: Run, sizes: Sizes) -> Iterator[tuple[int, str]]:
    """The values whose types are wrong, each with the position of its node."""
    for at, node in enumerate(model.graph.node):
        for name in filter(None, node.output):
            if _contradicts(answer.claims.get(name, Claim()), run.values[name], sizes):
                yield at, name


def _follows_from_skipped_check(program: Path, case: Case, answer: Answer, run: Run) -> bool:
    """Whether a wrong type comes right once the next node that read an empty tensor is gone, with all after it.

    A requirement on a size that depends on data is in no contract, but it changes the types before it.
    """
    wrong, _ = next(_contradicted(case.model, answer, run, _bind(case, answer, run)))
    later = list(enumerate(case.model.graph.node))[wrong + 1 :]
    cut = next((at for at, node in later if had_nothing_to_check(case.model, node, node, run)), None)
    if cut is None:
        return False
    head = onnx.ModelProto()
    head.CopyFrom(case.model)
    del head.graph.node[cut:]
    tidy(head)
    without_tail = ask(program, head.SerializeToString())
    return not any(_contradicted(head, without_tail, run, _bind(case, without_tail, run)))


def judge(program: Path, case: Case, runs: list[Run]) -> Verdict:
    """Finds the first broken promise, and counts the runs that were checked and those that were exempt."""
    verdict = Verdict()
    try:
        answer = ask(program, case.serialized)
        claims = [answer.claims.get(value.name, Claim()) for value in case.model.graph.output]
        verdict.tally.update({"values": len(claims), "values with a shape": sum(c.dims is not None for c in claims)})
        verdict.tally["requirements"] += len(answer.requirements)
        for run in runs:
            try:
                failure = check_run(case, answer, run)
                if failure and failure.kind == "wrong-type" and _follows_from_skipped_check(program, case, answer, run):
                    raise ExemptError("a later node skipped a check on an empty tensor")
                verdict.failure = failure
            except ExemptError as reason:
                verdict.tally[f"runs exempt: {reason}"] += 1
                continue
            verdict.tally["runs checked"] += 1
            verdict.tally["runs checked with a size of 0"] += any(run.sizes[name] == 0 for name in case.symbols)
            if verdict.failure:
                break
    except (EngineError, SyntaxError) as error:
        verdict.failure = Failure("no-answer", "", repr(error), f"{len(runs)} runs succeed", case.sizes)
    return verdict
