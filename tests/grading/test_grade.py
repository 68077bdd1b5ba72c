"""A grade must catch each kind of wrong claim, and count nothing as exact that is not."""

import onnx
import pytest

from benches.compare.feeds import Inputs, constant
from benches.compare.formulas import evaluate
from benches.compare.grade import grade
from benches.compare.graphs import erase_shapes, scopes
from benches.compare.observe import observe

HEAD = '<ir_version: 10, opset_import: ["": 21]>'
INPUTS = Inputs(("n",), [(2,), (3,), (7,)])

DOUBLING = """g (float[n, 4] x) => (float[?] y) {
    flat = Constant<value_ints = [-1]>()
    twice = Concat<axis = 0>(x, x)
    y = Reshape(twice, flat)
}"""


def parse(text):
    model = onnx.parser.parse_model(HEAD + text)
    erase_shapes(model)
    return model


def graded(text, claims, inputs=INPUTS):
    """`claims` has an element type and dims for some values, whose names may have the prefix of a subgraph."""
    model = parse(text)
    truth = observe(model, inputs)
    for prefix, graph in scopes(model.graph):
        for name in (name for node in graph.node for name in node.output if prefix + name in claims):
            element, dims = claims[prefix + name]
            kind = onnx.TensorProto.DataType.Value(element.upper())
            graph.value_info.append(onnx.helper.make_tensor_value_info(name, kind, dims))
    return grade(model, truth)


def names(lines):
    return [line.partition(":")[0] for line in lines]


@pytest.mark.parametrize("size", ["8*n", "floor(17*n/2 - n/2)", "Max(1, 8*n)", "(16*n + 1)//2"])
def test_a_right_formula_is_exact_in_any_spelling(size):
    result = graded(DOUBLING, {"twice": ("float", ["2*n", 4]), "y": ("float", [size])})
    assert (result.exact, result.counted, result.wrong, result.inexact) == (2, 2, [], [])


@pytest.mark.parametrize(
    "claim",
    [
        ("float", [4, 4]),  # True of the first run only.
        ("float", ["min(2*n, 6)", 4]),  # True of all but the last sizes.
        ("float", ["n", 4]),
        ("float", ["2*n + 1/2", 4]),
        ("float", ["2*n"]),
        ("float", [None, None, None]),
        ("double", ["2*n", 4]),
        ("double", None),
    ],
)
def test_a_claim_that_a_run_contradicts_is_wrong(claim):
    result = graded(DOUBLING, {"twice": claim, "y": ("float", ["8*n"])})
    assert (names(result.wrong), result.share) == (["twice"], 0.5)


@pytest.mark.parametrize(
    "claim",
    [
        ("float", [None, 4]),
        ("float", ["unk__0", 4]),
        ("float", ["2*unk__0", 4]),
        ("float", ["not a formula!", 4]),
        ("float", None),
        ("undefined", ["2*n", 4]),
    ],
)
def test_an_unknown_is_neither_exact_nor_wrong(claim):
    result = graded(DOUBLING, {"twice": claim, "y": ("float", ["8*n"])})
    assert (result.wrong, names(result.inexact), result.share) == ([], ["twice"], 0.5)


@pytest.mark.parametrize(("size", "wrong"), [("4*rows", []), ("rows", ["y"]), ("3*rows", ["y"])])
def test_a_made_up_name_stands_for_one_size(size, wrong):
    result = graded(DOUBLING, {"twice": ("float", ["rows", 4]), "y": ("float", [size])})
    assert (names(result.wrong), result.exact) == (wrong, 0)


def test_a_shape_that_varies_with_the_data_does_not_count_but_can_be_wrong():
    # Token ids are drawn from 1 to 99, so the length of this range differs between seeds.
    text = """g (int64[n] ids) => (int64[?] y) <int64 one = {1}> {
        total = ReduceSum<keepdims = 0>(ids)
        y = Range(one, total, one)
    }"""
    honest = graded(text, {"total": ("int64", []), "y": ("int64", ["length"])})
    assert (honest.exact, honest.counted, honest.wrong) == (1, 1, [])
    assert names(graded(text, {"y": ("int64", ["n"])}).wrong) == ["y"]


def test_the_values_of_the_branch_that_ran_are_graded():
    text = """g (float[n] x, bool flag) => (float[?] y) {
        y = If<
            then_branch = taken () => (float[?] out) { out = Concat<axis = 0>(x, x) },
            else_branch = other () => (float[?] out) { out = Relu(x) }
        >(flag)
    }"""
    inputs = Inputs(INPUTS.names, INPUTS.points, {"flag": constant(True)})
    right = graded(text, {"y/then_branch/out": ("float", ["2*n"]), "y/else_branch/out": ("float", ["n"])}, inputs)
    assert (right.exact, right.counted, right.wrong) == (1, 2, [])
    assert names(graded(text, {"y/then_branch/out": ("float", ["n"])}, inputs).wrong) == ["y/then_branch/out"]


def test_a_claim_in_a_loop_must_hold_on_every_trip():
    text = """g (float[n] x) => (float[?] y) <int64 trips = {3}> {
        y = Loop<body = body (int64 i, bool go, float[?] state) => (bool again, float[?] longer) {
            again = Identity(go)
            longer = Concat<axis = 0>(state, x)
        }>(trips, "", x)
    }"""
    result = graded(text, {"y/body/longer": ("float", ["2*n"]), "y": ("float", ["4*n"])})
    assert (names(result.wrong), names(result.inexact), result.exact) == (["y/body/longer"], ["y/body/again"], 1)


def test_a_division_is_not_rounded_as_a_float():
    assert evaluate("floor(n/49*49)", {"n": 1}) == 1
