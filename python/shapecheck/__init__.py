"""Symbolic shape inference for ONNX: every size as a formula, and the input sizes that a model accepts.

`analyze` is the place to start. `shapecheck.shape_inference` and `shapecheck.symbolic_shape_infer` stand in for the
modules of those names in onnx and onnxruntime.
"""

from ._analysis import Analysis, analyze, report
from ._cost import Amount, Caveat, Cost, Dynamism, Figures, MemoryStep, Peak, Work, cost
from ._deploy import Hole, InputShapes, LargestOutput, Profile, RangeCheck
from ._dims import Condition, Dim
from ._documents import Documents
from ._editor import Editor
from ._errors import Error, InputError, MismatchError, ModelError, RelaxError
from ._fold import Folded, fold
from ._graph import GraphNode, Inference, Operation
from ._native import VERSION as __version__
from ._operators import KnownOperator, UsedOperator, known_operators, operators
from ._options import Options
from ._records import (
    Answer,
    Census,
    Choice,
    Clause,
    Diagnostic,
    Difference,
    Explanation,
    FreedAxis,
    Gap,
    Location,
    Mismatch,
    Nearest,
    NewFormula,
    NodeValues,
    Operand,
    OutputSamples,
    PassTally,
    Rejection,
    SampleCheck,
    Step,
    Unknown,
    Verification,
)
from ._relax import Relaxed, relax
from ._report import Report
from ._rules import Node
from ._simplify import Simplified, simplify
from ._tensors import Tensor
from ._types import Type
from ._verify import verify

__all__ = [
    "Amount",
    "Analysis",
    "Answer",
    "Caveat",
    "Census",
    "Choice",
    "Clause",
    "Condition",
    "Cost",
    "Diagnostic",
    "Difference",
    "Dim",
    "Documents",
    "Dynamism",
    "Editor",
    "Error",
    "Explanation",
    "Figures",
    "Folded",
    "FreedAxis",
    "Gap",
    "GraphNode",
    "Hole",
    "Inference",
    "InputError",
    "InputShapes",
    "KnownOperator",
    "LargestOutput",
    "Location",
    "MemoryStep",
    "Mismatch",
    "MismatchError",
    "ModelError",
    "Nearest",
    "NewFormula",
    "Node",
    "NodeValues",
    "Operand",
    "Operation",
    "Options",
    "OutputSamples",
    "PassTally",
    "Peak",
    "Profile",
    "RangeCheck",
    "Rejection",
    "RelaxError",
    "Relaxed",
    "Report",
    "SampleCheck",
    "Simplified",
    "Step",
    "Tensor",
    "Type",
    "Unknown",
    "UsedOperator",
    "Verification",
    "Work",
    "__version__",
    "analyze",
    "cost",
    "fold",
    "known_operators",
    "operators",
    "relax",
    "report",
    "simplify",
    "verify",
]
