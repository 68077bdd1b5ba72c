import inspect
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime.quantization import quant_pre_process, quantize_dynamic
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference as Theirs

import shapecheck.symbolic_shape_infer
from shapecheck.symbolic_shape_infer import SymbolicShapeInference as Ours
from support import CLASH, declared, dense, parse, save_over_2_gib, with_weights


def test_it_takes_the_same_arguments_and_agrees():
    ours, theirs = (inspect.signature(it.infer_shapes).parameters.values() for it in (Ours, Theirs))
    assert [(it.name, it.default) for it in ours][:-1] == [(it.name, it.default) for it in theirs]
    assert declared(Ours.infer_shapes(dense())) == declared(Theirs.infer_shapes(dense()))


def test_no_flag_makes_it_guess(caplog):
    model = parse("g (float[n] a, float[m] b) => (sum) { sum = Add(a, b)  t = my.Op(a) }")
    typed = Ours.infer_shapes(model, 100, auto_merge=True, guess_output_rank=True)
    assert typed == Ours.infer_shapes(model)
    [size] = declared(typed)["sum"]
    assert [eval(size, {"n": n, "m": m}) for n, m in [(1, 5), (5, 1), (0, 1)]] == [5, 5, 0]
    assert "t" not in declared(typed) and "no-rule" in caplog.text
    with pytest.raises(shapecheck.ModelError):
        Ours.infer_shapes(parse(CLASH), auto_merge=True)


def test_a_model_over_2_gib_in_memory(tmp_path):
    model = onnx.load(save_over_2_gib(tmp_path))
    with pytest.raises(shapecheck.InputError, match="pass its path"):
        shapecheck.analyze(model)
    typed = Ours.infer_shapes(model)
    assert declared(typed) == {"y": ["n + 540000", 1024]}
    [weight] = typed.graph.initializer
    assert weight.HasField("raw_data") and not weight.external_data


def test_it_lets_quantisation_start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weights = np.random.default_rng(0).random((64, 8), np.float32)
    graph = """g (float[n, 64] x) => (float[n, 8] y) <int64[1] rest = {-1}> {
        rows = Shape<end = 1>(x)
        to = Concat<axis = 0>(rows, rest)
        grown = Mish(x)
        flat = Reshape(grown, to)
        y = MatMul(flat, w)
    }"""
    onnx.save(with_weights(graph, w=weights), "in.onnx")
    monkeypatch.setitem(sys.modules, "onnxruntime.tools.symbolic_shape_infer", shapecheck.symbolic_shape_infer)
    quant_pre_process("in.onnx", "ready.onnx")
    assert declared(onnx.load("ready.onnx"))["flat"] == ["n", 64]
    # Without VNNI, the sums of full-range products saturate.
    quantize_dynamic("ready.onnx", "small.onnx", reduce_range=True)
    feeds = {"x": np.ones((3, 64), np.float32)}
    exact, rough = (onnxruntime.InferenceSession(it).run(None, feeds)[0] for it in ("in.onnx", "small.onnx"))
    np.testing.assert_allclose(rough, exact, rtol=0.02)


def run(*flags):
    command = [sys.executable, "-W", "error", "-m", "shapecheck.symbolic_shape_infer", *map(str, flags)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("flags", "files"),
    [
        ([], set()),
        (["--save_as_external_data"], {"w"}),
        (["--save_as_external_data", "--external_data_size_threshold", 10**6], set()),
        (["--save_as_external_data", "--all_tensors_to_one_file"], {"typed.onnx.data"}),
        (["--save_as_external_data", "--all_tensors_to_one_file", "--external_data_location", "w.bin"], {"w.bin"}),
    ],
)
def test_the_module_writes_a_model_that_has_its_weights(tmp_path, flags, files):
    source, target = tmp_path / "in.onnx", tmp_path / "out" / "typed.onnx"
    target.parent.mkdir()
    onnx.save(dense(), source, save_as_external_data=True, location="in.bin")
    done = run("--input", source, "--output", target, "--auto_merge", "--int_max", 9, "--guess_output_rank", *flags)
    assert (done.returncode, done.stderr) == (0, "")
    assert {path.name for path in target.parent.iterdir()} == {"typed.onnx", *files}
    typed = onnx.load(target)
    assert declared(typed)["y"] == ["2*n", 32]
    assert typed.graph.initializer[0].raw_data == dense().graph.initializer[0].raw_data


def test_the_module_reports(tmp_path):
    onnx.save(dense(), tmp_path / "good.onnx")
    onnx.save(parse(CLASH), tmp_path / "bad.onnx")
    assert "y: float[2*n, 32]" in run("--input", tmp_path / "good.onnx", "--verbose", 3).stderr
    for name, status, words in [("bad.onnx", 1, "error[shape-mismatch]"), ("missing.onnx", 2, "error: ")]:
        done = run("--input", tmp_path / name, "--output", tmp_path / "out.onnx")
        assert done.returncode == status and done.stderr.startswith(words)
    assert not (tmp_path / "out.onnx").exists()
