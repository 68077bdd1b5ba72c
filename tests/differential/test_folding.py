"""The tester must notice each way in which a fold can damage a model."""

import onnx
import pytest

from .comparison import ALLOWANCE
from .engine import Written
from .folding import judge_fold
from .runtime import MEMORY_BYTES
from .samples import JOIN, Scripted, case_of, editing, entry, failure_of, replacing


class Folding(Scripted):
    def __init__(self, fold, assumptions=()):
        super().__init__()
        self.folded, self.assumptions = fold, list(assumptions)

    def fold(self, model, pins):
        return Written(self.folded(model), self.assumptions, errors=[entry()])


def wasting(size):
    def edit(model):
        if all(tensor.name != "floats" for tensor in model.graph.initializer):
            model.graph.initializer.append(onnx.helper.make_tensor("floats", onnx.TensorProto.INT64, [1], [size // 4]))
            model.graph.node.append(onnx.helper.make_node("ConstantOfShape", ["floats"], ["waste"]))

    return editing(edit)


def growing(model):
    model.doc_string += "again"


@pytest.mark.parametrize(
    ("engine", "group"),
    [
        (Folding(replacing("Relu", "Relu")), None),
        (Folding(replacing("Relu", "Abs")), "fold-differs Relu"),
        (Folding(replacing("Transpose", "Identity")), "fold-differs Transpose"),
        (Folding(replacing("Relu", "Abs"), [entry("n == 4")]), "fold-differs Concat"),  # Only once it is pinned.
        (Folding(replacing("Relu", "Abs"), [entry("n == 2")]), "fold-differs Relu"),
        (Folding(replacing("Relu", "Not")), "fold-fails"),
        (Folding(wasting(MEMORY_BYTES + (1 << 20))), None),
        (Folding(wasting(2 * ALLOWANCE * MEMORY_BYTES)), "fold-fails ConstantOfShape"),
        (Folding(lambda _: None), "fold-refused Concat"),
        (Folding(editing(growing)), "fold-unsettled"),
    ],
)
def test_judges_folds(engine, group):
    assert failure_of(engine, case_of(JOIN), {"n": 2, "m": 5}, judge_fold) == group


def test_an_empty_tensor_excuses_no_refusal():
    assert failure_of(Folding(lambda _: None), case_of(JOIN), {"n": 0, "m": 5}, judge_fold) == "fold-refused Concat"


@pytest.mark.parametrize(("old", "new", "group"), [("Floor", "Neg", None), ("Relu", "Abs", "fold-differs Relu")])
def test_a_rounded_float16_excuses_only_what_follows_from_it(old, new, group):
    case = case_of("(float16[n] h, float[n] x) => (y) { whole = Floor(h) y = Relu(x) }")
    assert failure_of(Folding(replacing(old, new)), case, {"n": 9}, judge_fold) == group
