"""The tester must notice each way in which a written model can differ from its original."""

import random
from dataclasses import replace

import onnx
import pytest

from .claims import declared_in, parse
from .declarations import declare, declares_truly
from .engine import Answer
from .inference import judge_answer
from .samples import JOIN, RUNTIME, Scripted, case_of, editing, entry, failure_of, hearing_of, replacing
from .verdict import verdict

SIZES = {"n": 2, "m": 5}


def declaring(name, shape):
    declared = onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
    return editing(lambda model: model.graph.value_info.append(declared))


def only_with_last_outputs(rewrite):
    return lambda model: rewrite(model) if len(onnx.load_from_string(model).graph.output) == 2 else model


@pytest.mark.parametrize(
    ("rewrite", "assumptions", "group"),
    [
        (replacing("Relu", "Relu"), [], None),
        (replacing("Relu", "Abs"), [], "written-differs Relu"),
        (replacing("Transpose", "Identity"), [], "written-differs Transpose"),
        (replacing("Relu", "Not"), [], "written-fails"),
        (replacing("Relu", "Abs"), [entry("n == 4")], None),
        (replacing("Relu", "Abs"), [entry("n == 2")], "written-differs Relu"),
        (only_with_last_outputs(replacing("Relu", "Abs")), [], "written-differs Concat"),
        (editing(lambda model: model.graph.output.pop()), [], "written-differs Transpose"),
        (editing(lambda model: model.graph.input[0].type.tensor_type.shape.dim.add()), [], "wrong-declaration input"),
    ],
)
def test_judges_written_models(rewrite, assumptions, group):
    assert failure_of(Scripted(Answer(assumptions=assumptions), rewrite), case_of(JOIN), SIZES) == group


def test_sees_a_difference_that_only_the_optimiser_makes():
    case = case_of("(float[n] a) => (y) { r = Relu(a) y = Shape(r) }")
    rewrite = declaring("r", [7])
    engine = Scripted(rewrite=lambda m: rewrite(m) if len(onnx.load_from_string(m).graph.output) == 1 else m)
    failure = verdict(judge_answer, hearing_of(engine, case, {"n": 2}))
    assert failure.group == "written-differs Shape"
    assert failure.claimed.startswith("last outputs, optimised")


@pytest.mark.parametrize(("old", "new", "group"), [("Neg", "Neg", None), ("Neg", "Abs", "written-differs Neg")])
def test_a_random_operator_excuses_only_its_own_elements(old, new, group):
    case = case_of("(float[n] a) => (y) { drawn = RandomNormalLike(a) y = Neg(a) }")
    assert failure_of(Scripted(rewrite=replacing(old, new)), case, {"n": 9}) == group


LOOP = """(float[a,b,c] x) => (y) <int64[1] zero = {0}, int64 trips = {1}> {
  z = Loop(trips, "", x) <body = b (int64 i, bool go, float[] state) => (more, next) {
    more = Identity(go)
    next = Identity(state)
  }>
  first = Shape<end = 1>(z)
  target = Concat<axis = 0>(first, zero, zero)
  y = Reshape(z, target)
}"""


@pytest.mark.parametrize(("b", "exempt"), [(0, 2), (2, 0)])
def test_a_pass_that_is_wrong_on_empty_tensors_is_told_from_the_rest(b, exempt):
    declared = onnx.helper.make_tensor_value_info("first", onnx.TensorProto.INT64, [1])

    def edit(model):
        model.graph.value_info.extend([declared] * (len(model.graph.output) == 1))

    hearing = hearing_of(Scripted(rewrite=editing(edit)), case_of(LOOP), {"a": 1, "b": b, "c": 2})
    assert verdict(judge_answer, hearing) is None
    assert hearing.tally["comparisons exempt: ReshapeFusion is wrong on an empty tensor"] == exempt


def test_declares_what_all_runs_show():
    case = case_of(LOOP)
    runs = case.run_each(RUNTIME, [{"a": 1, "b": 2, "c": 3}, {"a": 4, "b": 2, "c": 5}])
    declared = declare(replace(case, sizes=runs[0].sizes), runs, random.Random(0))
    assert declared_in(declared.model)["z_node:body"]["next"] == parse("float[a, b, c]")
    assert all(declares_truly(declared.model, run) for run in runs)
    declared.model.graph.node[0].attribute[0].g.output[1].type.tensor_type.shape.dim[0].dim_value = 1
    assert [declares_truly(declared.model, run) for run in runs] == [True, False]
