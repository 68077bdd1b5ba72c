"""Holds the outputs of a written or folded model against those of its original."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import onnx

from .case import Run
from .graphs import descendants, operator, walk
from .limits import passes_wrong_on_empty, slices_by_a_range
from .runtime import Arrays, Results, RunError, Runtime, describe, needs_reference
from .verdict import BrokenPromiseError, Hearing

RANDOM = ("Bernoulli", "Multinomial", "Random")
FAILING_OPERATOR = re.compile(r"(?:while running |Op \()(\w+)")
ALLOWANCE = 8
"""An original that only just meets the runtime's limits must not make its rewrite fail by chance."""


class ExemptError(Exception):
    """The two models cannot be compared on this run."""


@dataclass(frozen=True)
class Rewrite:
    command: str
    form: str
    original: onnx.ModelProto
    result: bytes
    is_exact: bool = False
    """Whether floats must keep every bit. That can hold only without optimisations."""

    @cached_property
    def serialized(self) -> bytes:
        return self.original.SerializeToString()

    def feeds(self, run: Run) -> Arrays:
        return {value.name: run.feeds[value.name] for value in self.original.graph.input}

    def outputs(
        self, runtime: Runtime, run: Run, wanted: Results, optimised: bool, without: tuple[str, ...]
    ) -> Results:
        """What the result gives in place of `wanted`, the original's outputs on this run."""
        return runtime.compute(self.result, self.feeds(run), optimised, ALLOWANCE, without)

    @cached_property
    def random_values(self) -> set[str]:
        """Recipes pass on only the difference of such a value with itself, so no later value is random."""
        return {node.output[0] for node in self.original.graph.node if node.op_type.startswith(RANDOM)}

    @cached_property
    def after_choice(self) -> set[str]:
        """These kernels choose by a comparison, in which -0 and 0 are equal.

        core/providers/cpu/tensor/where_op.cc merges both sides by a test for 0. For Min and Max,
        core/providers/cpu/math/element_wise_ops.cc orders the operands by which of them is broadcast.
        """
        return self._after("Max", "Min", "Where")

    @cached_property
    def after_division(self) -> set[str]:
        """A pass that rounds may change the sign of a zero, and so that of a quotient by it."""
        return self._after("Div", "Reciprocal") if self.command == "simplify" else set()

    def _after(self, *operators: str) -> set[str]:
        nodes = walk(self.original.graph.node, self.original.functions)
        return descendants(self.original, (node for node in nodes if node.op_type in operators))


def _is_close(rewrite: Rewrite, name: str, got: Any, wanted: Any) -> bool:
    if isinstance(wanted, list):
        return all(_is_close(rewrite, name, *pair) for pair in zip(got, wanted, strict=True))
    if not isinstance(wanted, np.ndarray) or wanted.dtype.kind != "f":
        return np.array_equal(got, wanted)
    if rewrite.is_exact:
        has_signs = name in rewrite.after_choice or not (np.signbit(got) != np.signbit(wanted))[wanted == 0].any()
        return has_signs and np.array_equal(got, wanted, equal_nan=True)
    if name in rewrite.after_division:
        got = np.where(np.isinf(got) & np.isinf(wanted), wanted, got)
    tolerance = 1e-2 if wanted.dtype == np.float16 else 1e-4
    return np.allclose(got, wanted, tolerance, tolerance, equal_nan=True)


def _differences(rewrite: Rewrite, got: Results, wanted: Results) -> list[str]:
    return [
        name
        for name, (kind, data) in wanted.items()
        if name not in got
        or describe(*got[name]) != describe(kind, data)
        or not (name in rewrite.random_values or _is_close(rewrite, name, got[name][1], data))
    ]


def _after_rounded_halves(rewrite: Rewrite, run: Run) -> set[str]:
    """onnxruntime carries float16 from node to node as float32, where a fold rounds each result as the standard does.

    The two can end on different whole numbers.
    """
    rounding = (
        step.node
        for step in run.steps
        if step.operator in ("Cast", "Ceil", "Floor", "Round")
        and step.values[step.node.input[0]].kind == "tensor(float16)"
        and (step.operator != "Cast" or "int" in step.values[step.node.output[0]].kind)
    )
    return descendants(rewrite.original, rounding)


def _after_carried_halves(rewrite: Rewrite, run: Run, got: Results, wanted: Results) -> set[str]:
    """The outputs that follow from a float16, and differ by no more than its rounding.

    core/optimizer/insert_cast_transformer.cc rounds to float16 only before a node that has a kernel for it, such as a
    Transpose. So to move such a node moves a rounding.
    """
    halves = (step.node for step in run.steps if any(it.kind == "tensor(float16)" for it in step.values.values()))

    def is_close(a: Any, b: Any) -> bool:
        return all(map(is_close, a, b)) if isinstance(b, list) else np.allclose(a, b, 1e-2, 1e-2, equal_nan=True)

    alike = (name for name in wanted if name in got and describe(*got[name]) == describe(*wanted[name]))
    return {
        name for name in descendants(rewrite.original, halves) & set(alike) if is_close(got[name][1], wanted[name][1])
    }


def _compare_run(hearing: Hearing, rewrite: Rewrite, run: Run, optimised: bool, without: tuple[str, ...] = ()) -> None:
    runtime, form = hearing.runtime, rewrite.form + ", optimised" * optimised
    feeds = rewrite.feeds(run)
    try:
        wanted = runtime.compute(rewrite.serialized, feeds, optimised, without=without)
    except RunError as error:
        raise ExemptError("the original does not run" + " with optimisations" * optimised) from error
    try:
        got = rewrite.outputs(runtime, run, wanted, optimised, without)
    except RunError as error:
        kind, blamed = f"{rewrite.command}-fails", "".join(FAILING_OPERATOR.findall(str(error))[-1:])
        raise BrokenPromiseError(kind, blamed, f"{form}: it runs", str(error), run.sizes) from error
    if not (names := _differences(rewrite, got, wanted)):
        return
    name = names[0]
    if optimised and _differences(rewrite, wanted, runtime.compute(rewrite.serialized, feeds, False, ALLOWANCE)):
        raise ExemptError("the optimiser changes the original's own outputs")
    if rewrite.command != "written" and set(names) <= _after_rounded_halves(rewrite, run):
        raise ExemptError("a float16 is rounded to a whole number")
    if rewrite.command not in ("written", "fold") and set(names) <= _after_carried_halves(rewrite, run, got, wanted):
        raise ExemptError("the runtime rounds a float16 at another node")
    maker = next((operator(node) for node in rewrite.original.graph.node if name in node.output), "")
    claimed, seen = (
        f"{describe(*results[name])} {' '.join(str(results[name][1]).split())[:200]}" if name in results else "nothing"
        for results in (got, wanted)
    )
    raise BrokenPromiseError(f"{rewrite.command}-differs", maker, f"{form}: {name} = {claimed}", seen, run.sizes)


def _compare_within_limits(hearing: Hearing, rewrite: Rewrite, run: Run, optimised: bool) -> None:
    try:
        _compare_run(hearing, rewrite, run, optimised)
    except BrokenPromiseError as broken:
        is_relaxed = rewrite.command == "relax"
        on_empty, on_range = passes_wrong_on_empty(run, is_relaxed), slices_by_a_range(run) * is_relaxed
        if not optimised or not (passes := on_empty + on_range):
            raise
        _compare_run(hearing, rewrite, run, optimised, passes)
        where = "an empty tensor" if on_empty else "a negative bound"
        raise ExemptError(f"{' or '.join(passes)} is wrong on {where}") from broken


def compare_once(hearing: Hearing, rewrite: Rewrite, run: Run, optimised: bool, is_repeated: bool = False) -> None:
    try:
        if not is_repeated:
            _compare_within_limits(hearing, rewrite, run, optimised)
        hearing.tally["outputs compared" + " with optimisations" * optimised + " bit for bit" * rewrite.is_exact] += 1
    except ExemptError as reason:
        hearing.tally[f"comparisons exempt: {reason}"] += 1


def compare(hearing: Hearing, rewrite: Rewrite, runs: list[Run]) -> None:
    """Runs both models without optimisations, and then with onnxruntime's default ones."""
    feeds = list(map(rewrite.feeds, runs))
    for optimised in (False,) if rewrite.is_exact or needs_reference(rewrite.original) else (False, True):
        repeated = hearing.runtime.repeats(rewrite.serialized, rewrite.result, feeds, optimised)
        for run, is_repeated in zip(runs, repeated, strict=True):
            compare_once(hearing, rewrite, run, optimised, is_repeated)
