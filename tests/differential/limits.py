"""The known way in which a written model may differ from its original. docs/writing.md describes it."""

from .case import Run


def passes_wrong_on_empty(run: Run, adds_nodes: bool = False) -> tuple[str, ...]:
    """The passes of onnxruntime's optimiser that a true declaration can set off, and that are wrong on this run.

    core/optimizer/reshape_fusion.cc puts -1 for an entry of a target once it knows that it has one element, which
    fails beside a 0. core/optimizer/expand_elimination.cc takes an Expand from 1 to 0 to change nothing.
    A command that `adds_nodes` may put either operator on any empty tensor of the run.
    """
    passes = {"Reshape": "ReshapeFusion", "Expand": "ExpandElimination"}
    if adds_nodes and any(0 in shape for it in run.main.walk() for seen in it.values.values() for shape in seen.shapes):
        return tuple(passes.values())
    return tuple(
        name for op, name in passes.items() if any(0 in step.output() for step in run.steps_by_operator.get(op, ()))
    )
