import numpy as np
import pytest

from shapecheck import InputError, MismatchError, ModelError, RelaxError, analyze, relax, verify
from support import CLASH, parse

# The mean is over everything, and the target has the batch and the length baked in.
STATIC = """g (float[1, 8, 6] x) => (y, mean) <int64[3] heads = {8, 2, 3}> {
    mean = ReduceMean<keepdims = 0>(x)  centred = Sub(x, mean)  [split] y = Reshape(centred, heads)
}"""
CENTRED = "g (float[batch, 8, 6] x) => (y) { [mean] m = ReduceMean(x)  y = Sub(x, m) }"


def feeds(*shape):
    return {"x": np.random.default_rng(0).standard_normal(shape, np.float32)}


def test_the_batch_is_freed_and_compared_sample_by_sample():
    result = relax(parse(STATIC))
    assert (result.batch, str(result.analysis["y"])) == ("batch", "float[8*batch, 2, 3]")
    assert [(it.input, it.axis, it.was, it.now) for it in result.axes] == [("x", 0, 1, "batch")]
    assert [(it.name, it.axis, it.runs) for it in result.outputs] == [("y", 0, 1), ("mean", 0, 1)]
    verification = verify(result, feeds(3, 8, 6), original=parse(STATIC))
    assert verification and [it.output for it in verification.differences] == ["y", "mean"]


def test_a_length_is_solved_and_its_formulas_are_listed():
    result = relax(parse(STATIC), inputs={"x": "float[n, seq, 6]"}, samples="n")
    assert [str(it) for it in result.formulas] == ["split shape[0]: 8 -> seq"]
    assert "x: float[n, seq, 6]" in repr(result)
    assert verify(result, feeds(2, 5, 6)).sizes == {"n": 2, "seq": 5}


def test_verify_finds_the_sample_that_a_renamed_axis_gets_wrong():
    original = parse(CENTRED.replace("batch", "1"))
    with pytest.raises(MismatchError, match=r"sample \d of y differs from the original"):
        verify(parse(CENTRED), feeds(3, 8, 6), original=original, samples="batch")


def test_verify_refuses_samples_that_are_all_equal():
    with pytest.raises(InputError, match="all equal"):
        verify(relax(parse(STATIC)), {"x": np.ones((3, 8, 6), np.float32)}, original=parse(STATIC))


def test_an_original_with_a_larger_batch_is_compared_too():
    original = parse("g (float[2, 6] x) => (y) <int64[2] rows = {4, 3}> { y = Reshape(x, rows) }")
    assert verify(relax(original), feeds(5, 6), original=original)


def test_a_refusal_names_every_node_in_the_way():
    model = parse("g (float[1, 4] x) => (a, b) { [first] a = NonZero(x)  [second] b = my.Op(x) }")
    with pytest.raises(RelaxError, match="NonZero gives each sample a size of its own") as caught:
        relax(model)
    assert [(it.code, it.node.name) for it in caught.value.diagnostics] == [
        ("cannot-relax", "first"),
        ("cannot-relax", "second"),
    ]
    with pytest.raises(ModelError):
        relax(parse(CLASH))


def test_sizes_that_the_model_does_not_show_can_be_given():
    model = parse("g (float[1, h, w] x) => (y) <int64[2] flat = {1, 24}> { y = Reshape(x, flat) }")
    with pytest.raises(RelaxError, match="runs only where"):
        relax(model, deny="frozen-size")
    assert str(relax(model, traced={"h": 4, "w": 6}, deny="frozen-size").analysis["y"]) == "float[batch, h*w]"


def test_samples_are_checked():
    mixed = analyze(parse(CENTRED)).check_samples()
    assert (bool(mixed), mixed.verdict, mixed.node.name) == (False, "mixed", "mean")
    assert str(mixed).startswith("the samples are mixed: node mean ")
    apart = relax(parse(CENTRED)).analysis.check_samples("batch")
    assert apart and [(it.name, it.axis) for it in apart.outputs] == [("y", 0)]
    with pytest.raises(InputError, match="no input size named `n`"):
        analyze(parse(CENTRED)).check_samples("n")


def test_a_refusal_says_what_to_do_and_a_result_what_is_proved():
    model = parse("g (float[1, 4] x) => (y) { y = Relu(x) }")
    with pytest.raises(RelaxError, match="samples"):
        relax(model, inputs={"x": "float[b, 4]"})
    assert "proved: at any b," in repr(relax(model, inputs={"x": "float[b, 4]"}, samples="b"))
