"""Puts to the test the sizes that `check` offers in place of ones that it refuses."""

import re
from collections import ChainMap
from dataclasses import replace

import onnx

from .case import Case, Sizes, axis_sizes
from .claims import ANYTHING, Claim, Claims, declared_in
from .engine import Answer, Check
from .formulas import is_false
from .graphs import MAIN, axis_name, descendants, dims, operator, reads, walk
from .runtime import RunError
from .verdict import BrokenPromiseError, Hearing

MOST_QUESTIONS = 2
FAILING_NODE = re.compile(r"while running \w+ node\. Name:'(\w+)'")
SIZED_BY_DATA = {"Compress", "NonMaxSuppression", "NonZero", "StringNormalizer", "StringSplit", "Tokenizer", "Unique"}
RUN_AT_TIMES = {"Scan", "MaxPool", "AveragePool", "LpPool"}
MISMATCH = re.compile("broadcast|mismatch|must match|cannot be reshaped")
"""onnxruntime's words for operands that do not fit each other."""


def _questions(hearing: Hearing, answer: Answer) -> list[Sizes]:
    """Sizes that fail, and that each break other requirements. Those that break most come first."""
    by_broken: dict[tuple[bool, ...], Sizes] = {}
    for sizes in hearing.failed:
        pins = hearing.case.pins(sizes)
        broken = tuple(is_false(each["condition"], pins) for each in [*answer.requirements, *answer.guarded])
        by_broken.setdefault(broken, sizes)
    return [by_broken[broken] for broken in sorted(by_broken, key=sum, reverse=True)[:MOST_QUESTIONS]]


def _fed_by_pins(case: Case, dropped: list[str]) -> Case:
    """An axis without a name, or with a dropped one, follows a symbol in the runs but is offered a size of its own."""
    feeds = {}
    for value in case.model.graph.input:
        named = [
            dim.dim_param if dim.dim_param and dim.dim_param not in dropped else axis_name(value.name, axis)
            for axis, dim in enumerate(dims(value))
        ]
        feed = case.feeds[value.name]
        pairs = zip(feed.dims, named, strict=True)
        feeds[value.name] = replace(feed, dims=tuple(name if isinstance(dim, str) else dim for dim, name in pairs))
    return replace(case, feeds=feeds)


def _steered_by_data(model: onnx.ModelProto, claims: dict[str, Claim]) -> set[str]:
    """The values whose sizes, or whether they can be computed, may depend on the elements of an input."""
    from_data, steered = {value.name for value in model.graph.input}, []
    for top in model.graph.node:
        read = from_data.intersection(reads(top))
        if read and top.op_type not in ("Shape", "Size"):
            from_data.update(top.output)
            is_selecting = any(node.op_type in SIZED_BY_DATA for node in walk([top], model.functions))
            if is_selecting or not all("float" in claims.get(name, ANYTHING).kind for name in read):
                steered.append(top)
    return descendants(model, steered)


def _failing_nodes(model: onnx.ModelProto, error: str) -> tuple[onnx.NodeProto, onnx.NodeProto] | None:
    """The innermost node that failed, and the last node of the main graph that holds or calls it."""
    for name in reversed(FAILING_NODE.findall(error)):
        for top in reversed(model.graph.node):
            for node in walk([top], model.functions):
                if f"_{node.name}_" in f"_{name}_":  # onnxruntime adds to the names in a function.
                    return node, top
    return None


def _declares_another_rank(model: onnx.ModelProto, claims: Claims) -> bool:
    pairs = (
        (declared.dims, claims.get(scope, {}).get(name, ANYTHING).dims)
        for scope, values in declared_in(model).items()
        for name, declared in values.items()
    )
    return any(ours is not None and theirs is not None and len(ours) != len(theirs) for ours, theirs in pairs)


def _outside_the_contract(
    hearing: Hearing, pins: Sizes, node: onnx.NodeProto, top: onnx.NodeProto, error: str
) -> str | None:
    """Why the contract need not have foreseen that `node` fails."""
    claims = hearing.engine.ask(hearing.case.serialized, pins).claims
    if top.output[0] in _steered_by_data(hearing.case.model, claims[MAIN]):
        return "it depends on data"
    if _declares_another_rank(hearing.case.model, claims):
        return "a subgraph's declaration is untrue at these sizes"
    by_name = ChainMap(*claims.values())
    shapes = [by_name.get(name, ANYTHING).dims for name in [*reads(node), *node.output] if name]
    sizes = [size for shape in shapes for size in ([None] if shape is None else shape)]
    if not all(isinstance(size, int) for size in sizes):
        return "a size is unknown"
    # The standard allows an empty tensor in many places where a kernel refuses one, and so does shapecheck.
    return "a kernel refuses an empty tensor" if 0 in sizes and not MISMATCH.search(error) else None


def _is_said_to_be_unchecked(model: onnx.ModelProto, check: Check, node: onnx.NodeProto, top: onnx.NodeProto) -> bool:
    """Whether `check` names the node, or a Scan or a pool before it whose result may have another shape."""
    if any(each["node"] == node.name for each in check.unchecked):
        return True
    names = {each["node"] for each in check.unchecked if each["operator"] in RUN_AT_TIMES}
    holders = (node for node in model.graph.node if any(it.name in names for it in walk([node], model.functions)))
    return top.output[0] in descendants(model, holders)


def judge_failure(
    hearing: Hearing, kind: str, check: Check, pins: Sizes, error: RunError, claimed: str, sizes: Sizes
) -> str:
    """The model of the hearing fails at sizes that `check` accepts. Returns why that is exempt, or else raises."""
    model = hearing.case.model
    if "std::bad_alloc" in str(error):
        return "it needs more memory than a run may take"
    if not (nodes := _failing_nodes(model, str(error))):
        return "the runtime crashes, or names no node"
    if reason := _outside_the_contract(hearing, pins, *nodes, str(error)):
        return reason
    if _is_said_to_be_unchecked(model, check, *nodes):
        return "check says that the node is unchecked"
    raise BrokenPromiseError(kind, operator(nodes[0]), claimed, str(error), sizes) from error


def _try(hearing: Hearing, case: Case, refused: Sizes, pins: Sizes, claimed: str) -> None:
    check = hearing.engine.check(case.serialized, pins)
    for error in check.errors:
        raise BrokenPromiseError("offer-refused", "", claimed, f"check: {error['message']}", refused)
    hearing.tally["offers checked"] += 1
    if not case.is_small(pins):
        hearing.tally["offers too large to run"] += 1
        return
    try:
        hearing.runtime.observe(case.serialized, case.arrays(pins))
    except RunError as error:
        reason = judge_failure(hearing, "offer-fails", check, pins, error, claimed, refused)
        hearing.tally[f"offers that fail, exempt: {reason}"] += 1


def judge_offers(hearing: Hearing, answer: Answer) -> None:
    for refused in _questions(hearing, answer) if not answer.errors else ():
        pins = hearing.case.pins(refused)
        check = hearing.engine.check(hearing.case.serialized, pins)
        case = _fed_by_pins(hearing.case, check.dropped_names)
        known = pins | axis_sizes(hearing.case.arrays(refused))
        for offer in check.offers:
            claimed = ", ".join(f"{name} = {size}" for name, size in offer.items()) + " works"
            _try(hearing, case, refused, {name: known[name] for name in case.symbols} | offer, claimed)
