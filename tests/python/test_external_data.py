"""A result in memory outlives the moment at which its model was read. It must keep that model's weights."""

import os

import numpy as np
import onnx
import onnx_ir
import pytest

import shapecheck
from support import with_weights

FEED = {"x": np.ones((1, 64), np.float32)}
MAKERS = [shapecheck.simplify, shapecheck.Editor]


def save(folder, factor):
    folder.mkdir(exist_ok=True)
    model = with_weights("g (float[n, 64] x) => (y) { y = MatMul(x, w) }", w=np.full((64, 32), factor, "f"))
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, location="weights")
    return folder / "m.onnx"


def factor_in(path):
    return onnx.numpy_helper.to_array(onnx.load(path).graph.initializer[0])[0, 0]


@pytest.mark.parametrize("make", MAKERS)
def test_the_working_directory_may_change(make, tmp_path, monkeypatch):
    save(tmp_path / "one", 1), save(tmp_path / "two", 2)
    monkeypatch.chdir(tmp_path / "one")
    made, report = make("m.onnx"), shapecheck.report("m.onnx")
    monkeypatch.chdir(tmp_path / "two")
    made.save(tmp_path / "out.onnx")
    assert factor_in(tmp_path / "out.onnx") == made.to_ir().graph.initializers["w"].const_value.numpy()[0, 0] == 1
    with pytest.raises(OSError, match="external data"):
        report.save(tmp_path / "one/weights")


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("is_replaced", [False, True])
def test_data_that_is_gone_or_has_changed_is_not_saved(make, is_replaced, tmp_path):
    made = make(save(tmp_path, 1))
    was = (tmp_path / "weights").stat()
    (tmp_path / "weights").unlink()
    if is_replaced:
        save(tmp_path, 2)
        os.utime(tmp_path / "weights", (was.st_atime, was.st_mtime + 2))
    with pytest.raises(OSError, match="`weights` has changed or is gone"):
        made.save(tmp_path / "out.onnx")
    with pytest.raises(shapecheck.InputError, match="`weights` has changed or is gone"):
        shapecheck.fold(made)
    assert not list(tmp_path.glob("out*"))


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_a_model_in_a_cache_of_links_is_verified(tmp_path):
    save(tmp_path / "blobs", 1)
    (tmp_path / "snapshot").mkdir()
    for name in ("m.onnx", "weights"):
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{name}")
    path = tmp_path / "snapshot/m.onnx"
    assert shapecheck.verify(shapecheck.simplify(path), FEED, original=path).differences


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_verify_follows_no_link_that_the_analysis_has_not_checked(tmp_path):
    original = save(tmp_path / "one", 1)
    model = onnx.load(save(tmp_path / "two", 1), load_external_data=False)
    (tmp_path / "one/link").symlink_to("../two/weights")
    model.graph.initializer[0].external_data[0].value = "link"
    with pytest.raises(Exception, match="escapes"):
        shapecheck.verify(model, FEED, original=original)


def test_weights_in_a_function_are_found(tmp_path):
    editor = shapecheck.Editor.empty(21)
    editor.add(shapecheck.Operation("Constant", [], "y", {"value": np.full(1024, 3, "f")}))
    editor.add_output("y")
    editor.fuse("y", "my", "Table")
    onnx.save(editor.to_onnx(), tmp_path / "m.onnx", save_as_external_data=True, convert_attribute=True)
    (function,) = shapecheck.analyze(tmp_path / "m.onnx").to_ir().functions.values()
    tensor = function[0].attributes["value"].as_tensor()
    assert isinstance(tensor, onnx_ir.ExternalTensor) and tensor.numpy()[0] == 3


@pytest.mark.filterwarnings("error")
def test_a_typed_model_warns_if_it_leaves_its_data_behind(tmp_path):
    analysis = shapecheck.analyze(save(tmp_path / "source", 1))
    analysis.save(tmp_path / "source/typed.onnx")
    with pytest.warns(UserWarning, match=r"not copied.*weights"):
        analysis.save(tmp_path / "typed.onnx")
