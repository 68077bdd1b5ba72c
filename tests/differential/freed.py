"""Runs a relaxed model at new sizes, and holds the types that it declares against those runs."""

from dataclasses import replace

import onnx

from .case import Case, Feed, Run, Sizes
from .claims import Claim, Claims, bound_visits, declared_in
from .engine import Answer, Relaxed
from .exemptions import checked_by_runtime, meeting
from .exports import Export
from .formulas import is_false
from .graphs import dims, tidy, walk
from .offers import judge_failure
from .runtime import Arrays, RunError
from .soundness import check_types
from .verdict import BrokenPromiseError, Hearing

MOST_OTHER_SIZES = 3
CHANGES = [(1, 1), (2, 0), (1, -1), (3, 0), (1, 2), (0.5, 0)]
"""A factor and a summand for a length. Many contracts allow only a multiple of the old one."""


def _as_case(hearing: Hearing, result: bytes, sizes: Sizes) -> Case:
    """Every value is an output. The nodes get names that can be told apart, also in the runtime's errors."""
    model = onnx.load_from_string(result)
    tidy(model)
    for number, node in enumerate(walk([*model.graph.node, *(it for each in model.functions for it in each.node)])):
        node.name = f"{node.op_type}_{number}"
    feeds: dict[str, Feed] = {}
    for value in model.graph.input:
        declared = tuple(dim.dim_param or dim.dim_value for dim in dims(value))
        feeds[value.name] = replace(hearing.case.feeds[value.name], dims=declared)
    return Case(model, feeds, sizes)


def _own_declarations(case: Case, answer: Answer) -> Claims:
    """A rank that shapecheck does not know is the original's, which need hold only of the original's runs."""

    def own(scope: str, name: str, claim: Claim) -> Claim:
        return replace(claim, dims=None) if answer.claims.get(scope, {}).get(name, claim).dims is None else claim

    declared = declared_in(case.model).items()
    return {scope: {name: own(scope, name, claim) for name, claim in claims.items()} for scope, claims in declared}


def _judge_types(hearing: Hearing, claims: Claims, runs: list[Run]) -> None:
    for run in runs:
        visits = list(bound_visits(claims, run.main, run.input_sizes, {}))
        check_types("relax-declaration", claims, visits, run)
        hearing.tally["runs of a result held against its types"] += 1


def judge_types(hearing: Hearing, result: bytes, sizes: Sizes, feeds: Arrays) -> None:
    case = _as_case(hearing, result, sizes)
    fed = {name: feeds[name] for name in case.inputs}
    _judge_types(hearing, declared_in(case.model), case.run_fed(hearing.runtime, sizes, [fed]))


def _other_sizes(old: Sizes, lengths: list[str]) -> list[Sizes]:
    groups = [lengths[:1], lengths] if len(lengths) > 1 else [lengths]
    return [old | {name: int(a * old[name]) + b for name in names} for a, b in CHANGES for names in groups]


def _is_allowed(relaxed: Relaxed, sizes: Sizes) -> bool:
    clauses = [*relaxed.requirements, *relaxed.assumptions]
    return not any(is_false(each["condition"], sizes) and not is_false(each["guard"], sizes) for each in clauses)


def _excuse(hearing: Hearing, relaxed: Relaxed, sizes: Sizes, error: RunError) -> str:
    """The rules of an offer hold. But `check` may know more at these sizes than the contract of all sizes says."""
    pins = hearing.case.pins(sizes)
    check, claimed = hearing.engine.check(hearing.case.serialized, pins), f"it runs at {pins}"
    if not check.errors:
        return judge_failure(hearing, "length-fails", check, pins, error, claimed, sizes)
    if not relaxed.unchecked:
        raise BrokenPromiseError("length-fails", check.errors[0]["operator"], claimed, str(error), sizes)
    return "relax says that nodes are unchecked"


def judge_other_lengths(hearing: Hearing, export: Export, relaxed: Relaxed, result: bytes, old: Sizes) -> None:
    """Nothing says what the outputs should be there, but the model must run wherever its contract allows it."""
    case = _as_case(hearing, result, old)
    if not case.model.graph.node:
        return
    choices = _other_sizes(old, sorted(set(export.lengths.values())))
    allowed = [sizes for sizes in choices if _is_allowed(relaxed, sizes) and case.is_small(sizes)][:MOST_OTHER_SIZES]
    hearing = replace(hearing, case=case, runs=case.run_each(hearing.runtime, allowed))
    hearing.tally["runs at other lengths"] += len(hearing.runs)
    if hearing.runs:
        answer = hearing.engine.ask(case.serialized)
        covered = meeting(hearing, answer.assumptions, checked_by_runtime(hearing, answer))
        _judge_types(hearing, _own_declarations(case, answer), covered)
    for sizes in (sizes for sizes in allowed if all(run.sizes != sizes for run in hearing.runs)):
        try:
            hearing.runtime.observe(case.serialized, case.arrays(sizes))
        except RunError as error:
            hearing.tally[f"other lengths that fail, exempt: {_excuse(hearing, relaxed, sizes, error)}"] += 1
