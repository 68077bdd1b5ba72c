import gc
import tempfile
import types

import numpy as np
import onnx
import onnx_ir
import pytest

import shapecheck
from shapecheck import _ir, analyze
from support import dense, save_over_2_gib

FEED = {"x": np.arange(128, dtype=np.float32).reshape(2, 64)}
WEIGHTS = onnx.numpy_helper.to_array(dense().graph.initializer[0])


def weights_of(model):
    return model.graph.initializers["w"].const_value.numpy()


@pytest.fixture(params=["in memory", "in a file", "too large"])
def model(request, tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    if request.param == "too large":
        monkeypatch.setattr(_ir, "_MOST_INLINE", 100)
    if request.param != "in a file":
        return onnx_ir.from_proto(dense())
    (tmp_path / "source").mkdir()
    onnx.save(dense(), tmp_path / "source/m.onnx", save_as_external_data=True)
    return onnx_ir.load(tmp_path / "source/m.onnx")


@pytest.mark.parametrize("make", [analyze, shapecheck.fold, shapecheck.simplify, shapecheck.relax, shapecheck.Editor])
def test_a_model_comes_back_with_its_weights_and_leaves_no_file(model, make, tmp_path):
    if make is shapecheck.relax:
        model.graph.inputs[0].shape = onnx_ir.Shape([1, 64])
    before = onnx_ir.to_proto(model)
    result = make(model).to_ir()
    gc.collect()
    assert not list((tmp_path / "scratch").iterdir())
    assert onnx_ir.to_proto(model) == before
    assert str(result.graph.outputs[0].shape) in ("[2*n,32]", "[2,32*batch]", "[2*batch,32]")
    np.testing.assert_array_equal(weights_of(result), WEIGHTS)


def test_the_weights_are_within_reach(model, tmp_path):
    np.testing.assert_array_equal(analyze(model).tensor("w"), WEIGHTS)
    assert shapecheck.verify(shapecheck.simplify(model), FEED, original=model)
    shapecheck.fold(model).save(tmp_path / "folded.onnx")
    gc.collect()
    np.testing.assert_array_equal(weights_of(onnx_ir.load(tmp_path / "folded.onnx")), WEIGHTS)


@pytest.mark.parametrize("model", ["too large"], indirect=True)
def test_nothing_refers_to_a_temporary_file(model, tmp_path):
    analyze(model).save(tmp_path / "typed.onnx")
    proto = analyze(model).to_onnx()
    gc.collect()
    for typed in (onnx_ir.load(tmp_path / "typed.onnx"), onnx_ir.from_proto(proto)):
        np.testing.assert_array_equal(weights_of(typed), WEIGHTS)


def test_weights_in_a_file_are_not_copied(tmp_path):
    path = save_over_2_gib(tmp_path)
    for source in (path, onnx_ir.load(path)):
        (weight,) = analyze(source).to_ir().graph.initializers.values()
        assert weight.const_value.path == str(tmp_path / "weights.bin")


def test_the_exporters_program_is_pointed_to_its_model():
    with pytest.raises(TypeError, match=r"pass its \.model"):
        analyze(types.SimpleNamespace(model=onnx_ir.from_proto(dense())))
