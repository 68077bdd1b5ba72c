"""Holds what shapecheck says of a model against one run: its errors, requirements, types and bounds."""

import re
from collections.abc import Iterator

from .case import Run, Sizes
from .claims import Claims, bound_visits, contradicted
from .engine import Answer, Entry
from .formulas import evaluate, is_false
from .graphs import operator
from .verdict import BrokenPromiseError
from .visits import Visit

Visits = list[tuple[Visit, Sizes]]
"""Each visit of a run, with the sizes that the names in its types stand for."""


def _fed_integers(answer: Answer, run: Run) -> Sizes:
    """An element of a small integer input is named after the input, with its index if there are several."""
    sizes = {}
    for unknown in (each for each in answer.unknowns if each["cause"] == "data" and each["input"] in run.feeds):
        elements = run.feeds[unknown["input"]].ravel()
        if index := re.fullmatch(rf"{unknown['input']}(?:_at_(\d+))?", unknown["name"]):
            sizes[unknown["name"]] = int(elements[int(index[1] or 0)])
    return sizes


def with_sizes(claims: Claims, answer: Answer, run: Run) -> Visits:
    trips = {each["node"]: each["name"] for each in answer.unknowns if each["name"].startswith("trip_")}
    return list(bound_visits(claims, run.main, run.input_sizes | _fed_integers(answer, run), trips))


def _applies(requirement: Entry, run: Run) -> bool:
    """Whether a guarded requirement is in force. Where its guard has no formula, the run shows if the node ran."""
    if guard := requirement["guard"]:
        return not is_false(guard, run.input_sizes) and bool(evaluate(guard, run.input_sizes))
    # The node may have run in another call of its function than the one that the requirement is about.
    is_in_function = any(":" not in scope for scope in requirement["scope"])
    return not is_in_function and any(step.node.name == requirement["node"] for step in run.steps)


def broken_requirements(answer: Answer, run: Run) -> list[Entry]:
    in_force = [*answer.requirements, *(each for each in answer.guarded if _applies(each, run))]
    return [each for each in in_force if is_false(each["condition"], run.input_sizes)]


def check_contract(answer: Answer, run: Run) -> None:
    for error in answer.errors:
        claimed = f"{error['node']}: {error['message']}"
        raise BrokenPromiseError("refused", error["operator"], claimed, "the model runs", run.sizes)
    for each in broken_requirements(answer, run):
        claimed = f"{each['node']}: {each['condition']} ({each['reason']})"
        raise BrokenPromiseError("false-requirement", each["operator"], claimed, "the model runs", run.sizes)


def check_types(kind: str, claims: Claims, visits: Visits, run: Run) -> None:
    for visit, sizes in visits:
        for name in contradicted(claims, visit, sizes):
            maker = next((operator(node) for node in visit.nodes if name in node.output), "input")
            place = f"{visit.scope} {name}".strip()
            claimed, seen = f"{place}: {claims[visit.scope][name]}", f"{place}: {visit.values[name]}"
            raise BrokenPromiseError(kind, maker, claimed, seen, run.sizes)


def bounds(answer: Answer, visits: Visits) -> Iterator[tuple[Entry, str, Sizes]]:
    """Each bound of an unknown as a condition, for each visit that shows the unknown's size."""
    for _, sizes in visits:
        for unknown in (each for each in answer.unknowns if each["name"] in sizes):
            for side, sign in (("at_least", ">="), ("at_most", "<=")):
                if unknown[side] is not None:
                    yield unknown, f"{unknown['name']} {sign} ({unknown[side]})", sizes


def check_bounds(answer: Answer, visits: Visits, run: Run) -> int:
    """Returns how many bounds could be put to the test."""
    tested = 0
    for unknown, bound, sizes in bounds(answer, visits):
        if is_false(bound, sizes):
            seen = f"{unknown['name']} = {sizes[unknown['name']]}"
            raise BrokenPromiseError("wrong-bound", unknown["operator"], bound, seen, run.sizes)
        tested += evaluate(bound, sizes) is not None
    return tested
