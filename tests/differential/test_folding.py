"""The tester must notice each way in which a fold can damage a model."""

import onnx
import pytest

from . import folding
from .engine import Fold
from .runtime import MEMORY_BYTES
from .test_verdict import PROGRAM, RUNTIME, answer, case_at, condition


def replacing(old, new, assumptions=()):
    def fold(program, model, pins):
        proto = onnx.load_from_string(model)
        for node in proto.graph.node:
            node.op_type = new if node.op_type == old else node.op_type
        return Fold(proto.SerializeToString(), list(assumptions))

    return fold


def wasting(size):
    def fold(program, model, pins):
        proto = onnx.load_from_string(model)
        proto.graph.initializer.append(onnx.helper.make_tensor("floats", onnx.TensorProto.INT64, [1], [size // 4]))
        proto.graph.node.append(onnx.helper.make_node("ConstantOfShape", ["floats"], ["waste"]))
        return Fold(proto.SerializeToString() if len(proto.graph.initializer) == 1 else model)

    return fold


def growing(program, model, pins):
    proto = onnx.load_from_string(model)
    proto.doc_string += "again"
    return Fold(proto.SerializeToString())


@pytest.mark.parametrize(
    ("fold", "group"),
    [
        (replacing("Relu", "Relu"), None),
        (replacing("Relu", "Abs"), "fold-differs Relu"),
        (replacing("Transpose", "Identity"), "fold-differs Transpose"),
        (replacing("Relu", "Abs", [condition("n == 4")]), None),
        (replacing("Relu", "Abs", [condition("n == 2")]), "fold-differs Relu"),
        (replacing("Relu", "Not"), "fold-fails"),
        (wasting(2 * MEMORY_BYTES), None),
        (wasting(2 * folding.FOLDED_ALLOWANCE * MEMORY_BYTES), "fold-fails"),
        (lambda *_: Fold(None), "fold-refused"),
        (growing, "fold-unsettled"),
    ],
)
def test_judges(monkeypatch, fold, group):
    monkeypatch.setattr(folding, "ask", lambda *_: answer())
    monkeypatch.setattr(folding, "fold", fold)
    case = case_at(2, 5)
    failure = folding.judge_fold(RUNTIME, PROGRAM, case, [case.run(RUNTIME, case.sizes)]).failure
    assert (failure and failure.group) == group
