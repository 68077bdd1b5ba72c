"""The text formats of `onnx.save` and `onnx.load`, against the onnx package itself."""

import subprocess

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from .program import SECONDS, SHAPECHECK

EXTENSIONS = sorted(
    extension for name in ("textproto", "json") for extension in onnx.serialization.registry.get(name).file_extensions
)
HEADER = '<ir_version: 10, opset_import: ["": 21, "my": 1]>'


def extreme_values():
    model = onnx.parser.parse_model(f"""{HEADER} g (float[n, 0, 6] x) => (y, z) {{
        y = Concat<axis = 0>(x, x)  z = Reshape<allowzero = 1>(y, target) }}""")
    model.doc_string = "größe \U0001f600 \"quoted\" 'too' \\ {{ 1.5 # \r\n\0"
    model.model_version = 0
    tensors = [numpy_helper.from_array(np.array([0, 3]), "target")]
    tensors.append(numpy_helper.from_array(np.arange(256, dtype=np.uint8), "every_byte"))
    random = np.random.default_rng(0)
    for kind, dtype in [(TensorProto.FLOAT, np.float32), (TensorProto.DOUBLE, np.float64)]:
        limits = np.finfo(dtype)
        edges = [np.nan, np.inf, -np.inf, -0.0, 0.1, limits.max, limits.min, limits.tiny, limits.smallest_subnormal]
        drawn = np.frombuffer(random.bytes(4000), dtype)
        values = np.concatenate([np.array([*edges, 3.4028235e38], dtype), drawn[np.isfinite(drawn)]])
        tensors.append(helper.make_tensor(dtype.__name__, kind, values.shape, values))
    tensors.append(helper.make_tensor("signed", TensorProto.INT64, [3], [-(2**63), 2**63 - 1, 2**53 + 1]))
    tensors.append(helper.make_tensor("unsigned", TensorProto.UINT64, [1], [2**64 - 1]))
    tensors.append(TensorProto(name="strings", data_type=TensorProto.STRING, dims=[2], string_data=[b"\xff\0", b""]))
    model.graph.initializer.extend(tensors)
    attributes = {"blob": b"\xff\xfe\0\x80", "zero": 0.0, "empty": b"", "lowest": float(np.finfo(np.float32).min)}
    model.graph.node.append(helper.make_node("Opaque", ["x", ""], ["o"], domain="my", **attributes))
    model.graph.output.add(name="o")
    return model


def functions():
    return onnx.parser.parse_model(f"""{HEADER} g (float[n, 2] x) => (y) {{ y = my.Twice<along = 0>(x) }}
        <domain: "my", opset_import: ["": 21]> Twice <along> (a) => (b) {{ b = Concat<axis: int = @along>(a, a) }}""")


def branches():
    """As deep as protobuf's own parsers go."""
    body = "v30 = Relu(x)"
    for n in reversed(range(30)):
        body = (
            f"v{n} = If<then_branch = t () => (v{n + 1}) {{ {body} }}, else_branch = e () => (w) {{ w = Neg(x) }}>(c)"
        )
    return onnx.parser.parse_model(f"{HEADER} g (float[n] x, bool c) => (v0) {{ {body} }}")


def printed(folder, *arguments):
    done = subprocess.run([SHAPECHECK, *arguments], capture_output=True, cwd=folder, timeout=SECONDS)
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def loaded(path):
    return onnx.load(path).SerializeToString()


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("make", [extreme_values, functions, branches])
def test_a_saved_model_gives_the_answers_of_the_binary_one(make, extension, tmp_path):
    for name in ("m.onnx", f"m{extension}"):
        onnx.save(make(), tmp_path / name)
    for command in (["infer"], ["check"], ["infer", "-o", "-"], ["fold", "-o", "-"]):
        assert printed(tmp_path, *command, f"m{extension}") == printed(tmp_path, *command, "m.onnx")


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("make", [extreme_values, functions, branches])
def test_onnx_loads_a_written_model_as_the_binary_one(make, extension, tmp_path):
    onnx.save(make(), tmp_path / "in.onnx")
    for command in ("infer", "simplify"):
        for name in ("out.onnx", f"out{extension}"):
            printed(tmp_path, command, "in.onnx", "-o", name)
        assert loaded(tmp_path / f"out{extension}") == loaded(tmp_path / "out.onnx")


@pytest.mark.parametrize("extension", [".textproto", ".json"])
def test_external_data_is_read_and_written(extension, tmp_path):
    model = onnx.parser.parse_model(f"{HEADER} g (float[n, 32] x) => (y) {{ v = Neg(w)  y = MatMul(x, v) }}")
    weights = np.arange(1024, dtype=np.float32).reshape(32, 32)
    model.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    onnx.save(model, tmp_path / f"in{extension}", save_as_external_data=True, location="weights")
    printed(tmp_path, "fold", f"in{extension}", "-o", f"out{extension}")
    assert (tmp_path / f"out{extension}.data").stat().st_size == weights.nbytes
    [folded] = onnx.load(tmp_path / f"out{extension}").graph.initializer
    np.testing.assert_array_equal(numpy_helper.to_array(folded), -weights)


def test_an_extension_in_capitals_is_binary_for_both(tmp_path):
    onnx.save(functions(), tmp_path / "IN.JSON")
    for name in ("OUT.JSON", "out.onnx"):
        printed(tmp_path, "IN.JSON", "-o", name)
    assert loaded(tmp_path / "OUT.JSON") == loaded(tmp_path / "out.onnx")
