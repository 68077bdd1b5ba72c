"""Which runs the promise covers. Each exemption is a policy or a documented difference, and each is counted."""

import copy
from collections.abc import Iterator
from itertools import chain

from .case import Run
from .claims import contradicted
from .empty import SKIPPED_CHECKS, VACUOUS_CHECKS, Excuse
from .engine import Answer, Entry
from .formulas import is_false
from .graphs import walk
from .soundness import bounds, broken_requirements, with_sizes
from .verdict import Hearing
from .visits import Step


def _ignored_dilation(step: Step) -> bool:
    sizes = step.input(0)[2:]
    strides = step.attribute("strides", [1] * len(sizes))
    standard = tuple(-(-size // stride) for size, stride in zip(sizes, strides, strict=True))
    is_dilated = max(step.attribute("dilations", [1])) > 1
    return is_dilated and step.attribute("auto_pad", b"").startswith(b"SAME") and step.output()[2:] != standard


# core/providers/cpu/nn/pool_attributes.h pads for the undilated kernel. The standard's own tests contradict that.
DILATION = Excuse("MaxPool AveragePool LpPool", "SAME padding left out the dilation", _ignored_dilation)
# onnxruntime 1.32 runs this, and contrib_ops/cpu/inverse.cc hands the matrix to Eigen, which needs a square one. The
# elements are then arbitrary, and so is every size that depends on them.
OBLONG = Excuse("com.microsoft.Inverse", "the matrix was not square", lambda step: len(set(step.input(0)[-2:])) > 1)
RUN_AS_FUNCTIONS = ("Attention", "CausalConvWithState", "LinearAttention")


def _excused(excuses: list[Excuse], run: Run) -> Iterator[tuple[Step, Excuse]]:
    for excuse in excuses:
        for operator in excuse.operators.split():
            for step in filter(excuse.applies, run.steps_by_operator.get(operator, ())):
                yield step, excuse


def _broken_assumptions(assumptions: list[Entry], run: Run) -> Iterator[str]:
    for each in assumptions:
        if is_false(each["condition"], run.input_sizes) and not is_false(each["guard"], run.input_sizes):
            yield "an assumption does not hold"
        # Trips that depend on data are in no condition, but the run shows them.
        is_of_trips = each["condition"] is None and each["operator"] == "Loop"
        if is_of_trips and any(step.node.name == each["node"] and not step.inner for step in run.steps):
            yield "a Loop made no trip, where one is assumed"
        if each["condition"] is None and "no axis is empty" in each["reason"] and run.has_empty_tensor:
            yield "a tensor is empty, where none is assumed to be"


def _forbids_more_than_zero(requirement: Entry, run: Run) -> bool:
    """Whether it stays false with 1 or 2 for each size that is 0. That holds of `n == 4`, not `n >= 1`."""
    raised = ({name: size or least for name, size in run.input_sizes.items()} for least in (1, 2))
    return any(is_false(requirement["condition"], sizes) for sizes in raised)


def _untrue(answer: Answer, run: Run) -> tuple[set[tuple[str, str]], bool]:
    """The scope and the name of each value of a wrong type, and whether a bound is wrong."""
    visits = with_sizes(answer.claims, answer, run)
    values = {(visit.scope, name) for visit, sizes in visits for name in contradicted(answer.claims, visit, sizes)}
    return values, any(is_false(bound, sizes) for _, bound, sizes in bounds(answer, visits))


def _narrows_earlier_sizes(hearing: Hearing, answer: Answer, run: Run, names: set[str]) -> bool:
    """Whether the answer is wrong about what these nodes read, and right once they have no rule.

    A requirement on a size that depends on data is in no contract. It shows only in types and bounds.
    """
    wrong, has_wrong_bound = _untrue(answer, run)
    if not wrong and not has_wrong_bound:
        return False
    model = copy.deepcopy(hearing.case.model)
    for node in walk(model.graph.node, model.functions):
        if node.name in names:
            node.domain = "opaque"
    for opsets in (model.opset_import, *(function.opset_import for function in model.functions)):
        opsets.add(domain="opaque", version=1)
    without = hearing.engine.ask(model.SerializeToString())
    is_earlier = has_wrong_bound or any(without.claims[scope][name].dims is not None for scope, name in wrong)
    return is_earlier and _untrue(without, run) == (set(), False)


def _vacuous_checks(hearing: Hearing, answer: Answer, run: Run) -> Iterator[tuple[Step, Excuse]]:
    if not (excused := list(_excused(VACUOUS_CHECKS, run))):
        return
    broken = broken_requirements(answer, run)
    for step, excuse in excused:
        own = [*answer.errors, *(broken if excuse.may_forbid_zero else [])]
        # The contract merges the conditions on one size, so a line that says more may name another node.
        if any(each["node"] == step.node.name for each in own) or any(
            _forbids_more_than_zero(each, run) for each in broken
        ):
            yield step, excuse
    if _narrows_earlier_sizes(hearing, answer, run, {step.node.name for step, _ in excused}):
        yield excused[0]


def _without(hearing: Hearing, reasons: list[tuple[Run, Iterator[str]]]) -> list[Run]:
    kept = []
    for run, found in reasons:
        if reason := next(found, None):
            hearing.tally[f"runs exempt: {reason}"] += 1
        else:
            kept.append(run)
    return kept


def checked_by_runtime(hearing: Hearing, answer: Answer) -> list[Run]:
    """The runs that did not pass only by a check that the runtime skipped."""

    def reasons(run: Run) -> Iterator[str]:
        for step, excuse in chain(
            _excused([*SKIPPED_CHECKS, DILATION, OBLONG], run), _vacuous_checks(hearing, answer, run)
        ):
            yield f"{step.operator}: {excuse.reason}"

    return _without(hearing, [(run, reasons(run)) for run in hearing.runs])


def fitting_attention(hearing: Hearing, errors: list[Entry], runs: list[Run]) -> list[Run]:
    """onnxruntime runs three operators as functions, which pass some sizes that the standard forbids.

    shapecheck assumes that symbolic sizes fit, and refuses pinned ones that do not: see docs/differences.md.
    """
    nodes = {each["node"] for each in errors if each["operator"] in RUN_AS_FUNCTIONS}
    assumptions = hearing.engine.ask(hearing.case.serialized).assumptions if nodes else []
    return meeting(hearing, [each for each in assumptions if each["node"] in nodes], runs)


def meeting(hearing: Hearing, assumptions: list[Entry], runs: list[Run]) -> list[Run]:
    return _without(hearing, [(run, _broken_assumptions(assumptions, run)) for run in runs])
