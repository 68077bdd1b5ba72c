import numpy as np
import onnx
import pytest

from shapecheck import MismatchError, Type, verify
from support import ENCODER, dense, parse


def ones(*shape):
    return np.ones(shape, np.float32)


def test_every_value_is_confirmed():
    result = verify(parse(ENCODER), {"x": ones(2, 7, 64), "table": ones(512, 64)})
    assert result and repr(result) == "8 confirmed, 0 wrong, 0 unchecked"
    assert result.sizes == {"batch": 2, "seq": 7}


def test_feeds_may_be_nested_lists():
    result = verify(parse("g (float[n, 2] x) => (y) { y = Concat<axis = 0>(x, x) }"), {"x": [[1.0, 2.0]]})
    assert (result.confirmed, result.sizes) == (("x", "y"), {"n": 1})


def test_unknowns_sequences_and_types_that_numpy_lacks():
    model = parse("""g (float[n] x, int64 k, string[m] words, bool c) => (y) <int64 zero = {0}, int64 one = {1}> {
        found = NonZero(x)
        twice = Concat<axis = 1>(found, found)
        count = Range(zero, k, one)
        parts = SplitToSequence(x)
        short = Cast<to = 16>(x)
        same = Identity(words)
        y = If(c) <then_branch = t () => (a) { a = Relu(x) }, else_branch = e () => (b) { b = Neg(x) }>
    }""")
    feeds = {"x": np.float32([1, 0, 2]), "k": np.array(-4), "words": np.array(["a", "b"]), "c": np.array(True)}
    result = verify(model, feeds)
    assert {"found", "twice", "count", "parts", "short", "same", "y"} <= set(result.confirmed)
    assert [name.split(" > ")[-1] for name in result.unchecked] == ["a", "b"]


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        ("float[n + 1]", "its axis 0 is 3, not 4"),
        ("float[n, 1]", "its rank is 1, not 2"),
        ("double[n]", "its element type is float, not double"),
        ("seq(float[n], 2)", "its kind is tensor, not sequence"),
    ],
)
def test_a_wrong_type_is_caught(wrong, reason):
    model, rules = parse("g (float[n] x) => (y) { y = Relu(x) }"), {"Relu": lambda node: wrong}
    with pytest.raises(MismatchError, match=reason) as caught:
        verify(model, {"x": ones(3)}, rules=rules)
    result = verify(model, {"x": ones(3)}, rules=rules, check=False)
    assert not result and result == caught.value.verification
    assert [(it.value, it.inferred) for it in result.mismatches] == [("y", wrong)]


def test_one_name_must_be_one_size():
    def one_size(node):
        return [Type.tensor("float", [node.data_dependent()])] * 2

    model = parse("g (float[5] x) => (a) { a, b = Split<num_outputs = 2>(x) }")
    assert [it.value for it in verify(model, {"x": ones(5)}, rules={"Split": one_size}, check=False).mismatches] == [
        "b"
    ]


def test_a_broken_assumption_is_named():
    result = verify(dense(), {"x": ones(3, 64)}, assume="n >= 8")
    assert [it.condition for it in result.broken_assumptions] == ["n >= 8"]


def test_external_data_is_found_beside_the_model(tmp_path):
    onnx.save(dense(), tmp_path / "m.onnx", save_as_external_data=True)
    assert verify(tmp_path / "m.onnx", {"x": ones(3, 64)}).confirmed == ("x", "p", "y")
