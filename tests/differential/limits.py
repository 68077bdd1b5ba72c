"""The known ways in which a written model may differ from its original."""

from typing import Any

import numpy as np
import onnx

from .case import Run
from .graphs import standard_opset


def refuses_old_if(model: onnx.ModelProto, error: str) -> bool:
    """Before opset 11, onnxruntime refuses an If whose branches it can see to have two shapes."""
    return standard_opset(model) < 11 and "Op (If) [ShapeInferenceError]" in error


def differs_in_rows_of_no_trip(run: Run, name: str, got: Any, wanted: Any) -> bool:
    """After no trip, a scan output has the row sizes that onnxruntime knew at load."""
    is_scanned = any(step.operator == "Loop" and not step.inner and name in step.node.output for step in run.steps)
    return is_scanned and all(isinstance(each, np.ndarray) and each.shape[:1] == (0,) for each in (got, wanted))


def passes_wrong_on_empty(run: Run) -> tuple[str, ...]:
    """The passes of onnxruntime's optimiser that a true declaration can set off, and that are wrong on this run.

    core/optimizer/reshape_fusion.cc puts -1 for an entry of a target once it knows that it has one element, which
    fails beside a 0. core/optimizer/expand_elimination.cc takes an Expand from 1 to 0 to change nothing.
    """
    passes = {"Reshape": "ReshapeFusion", "Expand": "ExpandElimination"}
    return tuple(
        name for op, name in passes.items() if any(0 in step.output() for step in run.steps_by_operator.get(op, ()))
    )
