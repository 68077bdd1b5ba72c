"""The known ways in which onnxruntime's optimiser makes a written model differ from its original."""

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


def passes_wrong_on_integers(run: Run) -> tuple[str, ...]:
    """The same for a pass that `simplify` can set off, by removing the nodes between a Div and a Mul.

    core/optimizer/div_mul_fusion.cc makes `y / x` of `(1 / x) * y`, even for integers.
    """
    divisions = run.steps_by_operator.get("Div", ())
    is_met = any("int" in step.values[step.node.output[0]].kind and set(step.input(0)) <= {1} for step in divisions)
    return ("DivMulFusion",) if is_met else ()
