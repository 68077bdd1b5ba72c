"""The tester must notice each way in which a pass can damage a model, and must reach every pass."""

from collections import Counter
from dataclasses import replace

import onnx
import pytest

from .engine import Written
from .forms import SOME_OUTPUTS
from .generate import generate
from .graphs import with_last_outputs
from .recipes import RECIPES
from .samples import ENGINE, JOIN, RUNTIME, Scripted, case_of, editing, entry, failure_of, hearing_of, replacing
from .simplifying import judge_simplify
from .summary import Summary
from .trial import Trial
from .verdict import verdict

PATTERNS = [name for name, each in RECIPES.items() if each.is_pattern]


class Simplifying(Scripted):
    def __init__(self, simplify=bytes, exactly=bytes, fold=bytes):
        super().__init__()
        self.simplified, self.exactly, self.folded = simplify, exactly, fold

    def fold(self, model, pins):
        return Written(self.folded(model))

    def simplify(self, model, pins, exact=False):
        result = (self.exactly if exact else self.simplified)(model)
        return Written(result, errors=[entry()], rewrites={"busy": 1, "idle": 0})


def becoming(text):
    """Puts other nodes in the place of the old ones, in the forms where `s` is no output."""

    def edit(model):
        if any(value.name == "s" for value in model.graph.output):
            return
        del model.graph.node[:]
        model.graph.node.extend(onnx.parser.parse_graph(f"g () => () {{ {text} }}").node)

    return editing(edit)


@editing
def growing(model):
    model.doc_string += "again"


@editing
def newer(model):
    model.opset_import[0].version = 22


@editing
def unsorted(model):
    model.graph.node.sort(key=lambda node: node.op_type)


@editing
def misdeclared(model):
    """onnxruntime only warns of this."""
    del model.graph.value_info[:]
    model.graph.value_info.append(onnx.helper.make_tensor_value_info("r", onnx.TensorProto.FLOAT, [None, 4]))


@editing
def wrong_beside_an_inner_output(model):
    if len(model.graph.output) == 2:
        model.graph.node[0].op_type = "Abs"


@pytest.mark.parametrize(
    ("engine", "group"),
    [
        (Simplifying(), None),
        (Simplifying(replacing("Relu", "Abs")), "simplify-differs Relu"),
        (Simplifying(replacing("Relu", "Not")), "simplify-fails"),
        (Simplifying(lambda _: None), "simplify-refused Concat"),
        (Simplifying(growing), "simplify-unsettled"),
        (Simplifying(newer), "simplify-opset"),
        (Simplifying(unsorted), "simplify-invalid"),
        (Simplifying(unsorted, fold=unsorted), "simplify-invalid"),
    ],
)
def test_judges_results(engine, group):
    assert failure_of(engine, case_of(JOIN), {"n": 2, "m": 5}, judge_simplify) == group


@pytest.mark.parametrize(("fold", "group"), [(bytes, "simplify-invalid"), (misdeclared, None)])
def test_only_a_fold_excuses_a_type_that_onnx_would_not_infer(fold, group):
    case = case_of("(float[n,3] x) => (y) { r = Relu(x) y = Neg(r) }")
    case = replace(case, model=with_last_outputs(case.model))
    assert failure_of(Simplifying(misdeclared, fold=fold), case, {"n": 2}, judge_simplify) == group


def test_some_inner_values_are_outputs():
    case = case_of("(float[n] x) => (y) { c = Relu(x) a = Neg(c) y = Neg(a) }")
    failure = verdict(judge_simplify, hearing_of(Simplifying(wrong_beside_an_inner_output), case, {"n": 9}))
    assert failure.claimed.startswith(SOME_OUTPUTS)


def test_refuses_an_operator_from_outside_the_standard():
    engine, case = Simplifying(becoming("y = com.microsoft.Gelu(x)")), case_of("(float[n] x) => (y) { y = Gelu(x) }")
    case.model.opset_import.add(domain="com.microsoft", version=1)
    assert failure_of(engine, case, {"n": 9}, judge_simplify) == "simplify-foreign com.microsoft.Gelu"


NUMBERS = "a = Constant<value_float = 0.1>() b = Constant<value_float = 0.0>() c = Constant<value_float = 7.0>() "
CHOICE = "t = Equal(x, x) s = Neg(x) y = Where(t, s, x)"


@pytest.mark.parametrize(
    ("old", "new", "group"),
    [
        ("s = Mul(x, a) y = Mul(s, c)", "s = Mul(x, c) y = Mul(s, a)", "exact-differs Mul"),
        ("s = Neg(x) y = Add(s, b)", "s = Neg(x) y = Identity(s)", "exact-differs Add"),
        ("s = Neg(x) t = Add(s, b) y = Div(c, t)", "s = Neg(x) y = Div(c, s)", "exact-differs Div"),
        (CHOICE, "t = Equal(x, x) s = Neg(x) y = Identity(s)", None),
    ],
)
def test_only_exact_must_keep_every_bit(old, new, group):
    case = case_of(f"(float[n] x) => (y) {{ {NUMBERS}{old} }}", x=range(50))
    change = becoming(NUMBERS + new)
    assert failure_of(Simplifying(simplify=change), case, {"n": 50}, judge_simplify) is None
    assert failure_of(Simplifying(exactly=change), case, {"n": 50}, judge_simplify) == group


def test_the_summary_names_a_pass_that_no_graph_reached():
    hearing, summary = hearing_of(Simplifying(), case_of(JOIN), {"n": 2, "m": 5}), Summary()
    judge_simplify(hearing)
    summary.add(Trial(0, hearing.tally, set(), None))
    assert "Passes not reached: idle\n" in summary.report(set())


def test_each_pattern_runs_and_each_pass_is_reached():
    rewrites = Counter()
    for name in PATTERNS:
        cases = [generate(RUNTIME, seed, name) for seed in range(8)]
        assert any(case.model.graph.node and case.run(RUNTIME, case.sizes) for case in cases), name
        for case in (case for case in cases if case.model.graph.node):
            rewrites.update(ENGINE.simplify(with_last_outputs(case.model).SerializeToString(), {}).rewrites)
    assert rewrites
    assert [name for name, count in rewrites.items() if not count] == []
