"""The known way in which a written model may differ from its original. docs/writing.md describes it."""

from .case import Run


def passes_wrong_on_empty(run: Run) -> tuple[str, ...]:
    """The passes of onnxruntime's optimiser that a true declaration can set off, and that are wrong on this run.

    core/optimizer/reshape_fusion.cc puts -1 for an entry of a target once it knows that it has one element, which
    fails beside a 0. core/optimizer/expand_elimination.cc takes an Expand from 1 to 0 to change nothing.
    """
    passes = {"Reshape": "ReshapeFusion", "Expand": "ExpandElimination"}
    return tuple(
        name for op, name in passes.items() if any(0 in step.output() for step in run.steps_by_operator.get(op, ()))
    )
