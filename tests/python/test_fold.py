import numpy as np
import onnx
import onnxruntime
import pytest

from shapecheck import ModelError, fold
from support import ENCODER, declared, dense, parse


def run(model, feeds):
    return onnxruntime.InferenceSession(model).run(None, feeds)[0]


def test_the_folded_model_gives_the_same_outputs():
    model, draw = parse(ENCODER), np.random.default_rng(0)
    folded = fold(model, dims={"batch": 2, "seq": 7})
    assert (folded.before.nodes, folded.after.operators) == (6, {"Add": 1, "Gather": 1, "Reshape": 1})
    assert repr(folded).startswith("Folded: 6 to 3 nodes")
    assert declared(folded.to_onnx())["heads"] == [2, 7, 4, 16]
    feeds = {"x": draw.random((2, 7, 64), np.float32), "table": draw.random((512, 64), np.float32)}
    np.testing.assert_array_equal(run(folded.to_bytes(), feeds), run(model.SerializeToString(), feeds))


def test_the_size_limit():
    model = parse("g () => (y) <int64[1] size = {1000}> { y = ConstantOfShape(size) }")
    assert (fold(model).after.nodes, fold(model, size_limit=100).after.nodes) == (0, 1)


def test_assumptions_are_listed():
    model = parse("""g (float[n] x) => (y) <int64[1] two = {2}> { s = Shape(x)  y = Min(s, two) }""")
    folded = fold(model, assume="n >= 2")
    assert folded.after.nodes == 0 and [it.condition for it in folded.assumptions] == ["n >= 2"]


def test_external_data_goes_with_the_model(tmp_path):
    onnx.save(dense(), tmp_path / "m.onnx", save_as_external_data=True)
    (tmp_path / "out").mkdir()
    assert fold(tmp_path / "m.onnx").save(tmp_path / "out" / "m.onnx").parent == tmp_path / "out"
    feeds = {"x": np.ones((1, 64), np.float32)}
    np.testing.assert_array_equal(run(tmp_path / "out" / "m.onnx", feeds), run(tmp_path / "m.onnx", feeds))


def test_a_model_in_error_is_refused():
    with pytest.raises(ModelError, match="the model requires seq <= 512") as caught:
        fold(parse(ENCODER), dims={"seq": 600})
    assert caught.value.analysis.rejection.nearest[0].below == 512
    with pytest.raises(TypeError, match="unexpected keyword argument 'check'"):
        fold(parse(ENCODER), check=False)


def test_rules_apply_in_every_round():
    model = parse("g (float[n] x) => (y) { t = my.Op(x)  y = Shape(t)  z = my.Op(y) }")
    model.graph.output.add(name="z")
    assert fold(model, rules={"my.Op": lambda node: "float[3]"}).after.operators == {"my.Op": 1}

    def once(node, calls=iter(range(2))):  # noqa: B008
        return f"float[{1 + next(calls)}]"

    with pytest.raises(StopIteration):
        fold(model, rules={"my.Op": once})
