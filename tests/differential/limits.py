"""The known ways in which onnxruntime treats a written model otherwise than its original. See docs/writing.md."""

from .case import Run


def passes_wrong_on_empty(run: Run, adds_nodes: bool = False) -> tuple[str, ...]:
    """The passes of onnxruntime's optimiser that a true declaration can set off, and that are wrong on this run.

    core/optimizer/reshape_fusion.cc puts -1 for an entry of a target once it knows that it has one element, which
    fails beside a 0. core/optimizer/expand_elimination.cc takes an Expand from 1 to 0 to change nothing.
    A command that `adds_nodes` may put either operator on any empty tensor of the run.
    """
    passes = {"Reshape": "ReshapeFusion", "Expand": "ExpandElimination"}
    if adds_nodes and run.has_empty_tensor:
        return tuple(passes.values())
    return tuple(
        name for op, name in passes.items() if any(0 in step.output() for step in run.steps_by_operator.get(op, ()))
    )


def slices_by_a_range(run: Run) -> tuple[str, ...]:
    """The pass that static sizes can keep from showing, if this run has its pattern.

    core/optimizer/gather_fusion.cc makes a Slice of a Range and a Gather, and passes the limit on as the end. A limit
    of -1 then means the last place, and not the one before the first.
    """
    ranges = {step.node.output[0] for step in run.steps_by_operator.get("Range", ())}
    has_pattern = any(step.node.input[1] in ranges for step in run.steps_by_operator.get("Gather", ()))
    return ("GatherToSliceFusion",) * has_pattern


def transposes_empty(run: Run) -> bool:
    """Whether a kernel that transposes its operands itself was given an empty one.

    core/framework/transpose_helper.cc divides by the sizes around the axis that moves. An axis of 1 needs no move, so
    the kernel can pass with one sample and die with several.
    """
    steps = (step for op in ("Einsum", "Scan") for step in run.steps_by_operator.get(op, ()))
    return any(0 in step.input(at) for step in steps for at in range(len(step.node.input)) if step.has_input(at))
