"""Holds the outputs of a folded model against those of the original."""

import copy
import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from .case import Case, Run, Sizes
from .engine import Answer, EngineError, ask, fold
from .exemptions import had_nothing_to_check
from .graphs import operator, reads, retain, standard_opset, walk
from .runtime import Results, RunError, Runtime, describe
from .verdict import ExemptError, Failure, Verdict, check_run

RANDOM = re.compile("Bernoulli|Dropout|Multinomial|Random.*")
UNSET_IF_EMPTY = re.compile("MatMul|Gemm|LSTM|GRU|RNN|ConvInteger|QLinearConv")
"""onnxruntime may leave their results unset when there is nothing to add up."""
FOLDED_ALLOWANCE = 8
"""An original that only just meets the runtime's limits must not make its fold fail by chance."""


@dataclass(frozen=True)
class Variant:
    """One way to fold a case, and the runs that the result must repeat."""

    name: str
    model: onnx.ModelProto
    runs: list[Run]
    pins: Sizes = dataclasses.field(default_factory=dict)

    def original(self) -> bytes:
        """The model with its pins declared, since what onnxruntime infers at load can change a run."""
        model = copy.deepcopy(self.model)
        for dim in (dim for dim in _input_dims(model) if dim.dim_param in self.pins):
            dim.dim_value = self.pins[dim.dim_param]
        return model.SerializeToString()


def _input_dims(model: onnx.ModelProto) -> list[onnx.TensorShapeProto.Dimension]:
    return [dim for value in model.graph.input for dim in value.type.tensor_type.shape.dim]


def _variants(case: Case, runs: list[Run]) -> Iterator[Variant]:
    yield Variant("every value an output", case.model, runs)
    # Only a value that is no output can go away.
    model = copy.deepcopy(case.model)
    read = {name for node in model.graph.node for name in reads(node)}
    retain(model.graph.output, (value.name not in read for value in model.graph.output))
    yield Variant("dynamic", model, runs)
    for run in runs[-1:]:
        named = {dim.dim_param for dim in _input_dims(model)}
        if pins := {name: run.sizes[name] for name in case.symbols if name in named}:
            yield Variant("pinned", model, [run], pins)
        frozen = copy.deepcopy(case.model)
        del frozen.graph.input[:]
        for name, feed in case.inputs.items():
            frozen.graph.initializer.append(onnx.numpy_helper.from_array(feed.array(run.sizes), name))
        yield Variant("constant inputs", frozen, [run])


def _is_close(got: Any, wanted: Any) -> bool:
    if isinstance(wanted, list):
        return all(map(_is_close, got, wanted))
    if isinstance(wanted, np.ndarray) and wanted.dtype.kind == "f":
        tolerance = 1e-2 if wanted.dtype == np.float16 else 1e-4
        return np.allclose(got, wanted, tolerance, tolerance, equal_nan=True)
    return np.array_equal(got, wanted)


def _first_difference(got: Results, wanted: Results) -> str | None:
    for name, (kind, data) in wanted.items():
        if name not in got or describe(*got[name]) != describe(kind, data) or not _is_close(got[name][1], data):
            return name
    return None


def _has_arbitrary_elements(case: Case, folded: bytes, run: Run) -> bool:
    model = onnx.load_from_string(folded)
    left = {node.name for node in walk(model.graph.node, model.functions)}
    for top in case.model.graph.node:
        for node in (node for node in walk([top], case.model.functions) if node.name in left):
            if RANDOM.fullmatch(node.op_type):
                return True
            if UNSET_IF_EMPTY.search(node.op_type) and had_nothing_to_check(case.model, node, top, run):
                return True
    return False


def _magnifies_half_precision(case: Case, run: Run) -> bool:
    """onnxruntime carries float16 from node to node as float32, where the standard rounds each result."""
    return any(
        run.values[node.input[0]].kind == "tensor(float16)"
        and (node.op_type != "Cast" or "int" in run.values[node.output[0]].kind)
        for node in case.model.graph.node
        if node.op_type in ("Cast", "Ceil", "Floor", "Round") and node.input[0] in run.values
    )


def _made_no_trip(case: Case, assumptions: list[dict[str, Any]], run: Run) -> bool:
    """Where the trips depend on data, the assumption of one has no condition that could be tested."""
    is_assumed = any("at least one trip" in each["reason"] for each in assumptions)
    loops = [top for top in case.model.graph.node if "Loop" in map(operator, walk([top], case.model.functions))]
    return is_assumed and any(run.values[name].is_empty for top in loops for name in top.output if name)


def _are_both_without_rows(got: Any, wanted: Any) -> bool:
    return all(isinstance(each, np.ndarray) and each.shape[:1] == (0,) for each in (got, wanted))


def _compare(runtime: Runtime, case: Case, variant: Variant, folded: bytes, run: Run) -> Failure | None:
    feeds = {value.name: case.feeds[value.name].array(run.sizes) for value in variant.model.graph.input}
    try:
        wanted = runtime.compute(variant.original(), feeds)
    except RunError as error:
        raise ExemptError("the original does not run in this form") from error
    try:
        got = runtime.compute(folded, feeds, FOLDED_ALLOWANCE)
    except RunError as error:
        if "Op (If) [ShapeInferenceError]" in str(error) and standard_opset(case.model) < 11:
            raise ExemptError("the checks at load refuse an old If with two shapes") from error
        if "ShapeInferenceError" in str(error) and any(seen.is_empty for seen in run.values.values()):
            raise ExemptError("the checks at load refuse an empty tensor that they now see") from error
        return Failure("fold-fails", "", f"{variant.name}: the result runs", " ".join(str(error).split()), run.sizes)
    if (name := _first_difference(got, wanted)) is None:
        return None
    if name in got and describe(*got[name]) == describe(*wanted[name]) and _has_arbitrary_elements(case, folded, run):
        raise ExemptError("the elements are random or left unset")
    if _magnifies_half_precision(case, run):
        raise ExemptError("a float16 is rounded to a whole number")
    maker = next(node for node in case.model.graph.node if name in node.output)
    if name in got and maker.op_type == "Loop" and _are_both_without_rows(got[name][1], wanted[name][1]):
        raise ExemptError("a scan output without rows has the sizes that were known at load")
    claimed, seen = (" ".join(str(results.get(name)).split())[:300] for results in (got, wanted))
    return Failure("fold-differs", operator(maker), f"{variant.name}: {name} = {claimed}", seen, run.sizes)


def _judge(runtime: Runtime, program: Path, case: Case, answer: Answer, variant: Variant, verdict: Verdict) -> None:
    once = fold(program, variant.model.SerializeToString(), variant.pins)
    # The fold's own list is put to the test, which may be shorter. A refusal lists none.
    promise = dataclasses.replace(answer, assumptions=once.assumptions) if once.model else answer
    for run in variant.runs:
        try:
            check_run(case, promise, run)
            if _made_no_trip(case, once.assumptions, run):
                raise ExemptError("an assumption does not hold")
            if once.model:
                verdict.failure = _compare(runtime, case, variant, once.model, run)
            elif any(seen.is_empty for seen in run.values.values()):
                raise ExemptError("a refusal where a check on an empty tensor may have been skipped")
            else:
                verdict.failure = Failure("fold-refused", "", f"{variant.name}: {once.errors}", "it runs", run.sizes)
        except ExemptError as reason:
            verdict.tally[f"runs exempt: {reason}"] += 1
            continue
        verdict.tally["runs checked"] += 1
        if verdict.failure:
            return
    if once.model:
        verdict.tally.update({"folds": 1, "nodes folded away": once.nodes_removed})
        if fold(program, once.model, {}).model != once.model:
            claimed = f"{variant.name}: a second fold changes nothing"
            verdict.failure = Failure("fold-unsettled", "", claimed, "other bytes", variant.runs[0].sizes)


def judge_fold(runtime: Runtime, program: Path, case: Case, runs: list[Run]) -> Verdict:
    """Finds the first fold that changes an output, breaks the model, or leaves something for a second fold."""
    verdict = Verdict()
    try:
        answer = ask(program, case.serialized)
        for variant in _variants(case, runs) if runs else ():
            _judge(runtime, program, case, answer, variant, verdict)
            if verdict.failure:
                break
    except (EngineError, SyntaxError) as error:
        verdict.failure = Failure("no-answer", "", repr(error), f"{len(runs)} runs succeed", case.sizes)
    return verdict
