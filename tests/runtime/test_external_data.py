"""A fold must not bring a tensor in a data file to where onnxruntime wants to read it at load."""

import numpy as np
import onnx
import onnxruntime
import pytest

from .program import report

GRAPHS = {
    "Identity": "g (float[6] x) => (y) { same = Identity(target)  y = Reshape(x, same) }",
    "If": """g (float[6] x) => (y) <bool yes = {1}> {
        chosen = If(yes) <
            then_branch = a () => (int64[2] t) { t = Identity(target) },
            else_branch = b () => (int64[2] f) { f = Neg(target) }>
        y = Reshape(x, chosen) }""",
    "frozen input": "g (float[6] x, int64[2] target) => (y) { y = Reshape(x, target) }",
}


def shape_of_run(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options).run(None, {"x": np.ones(6, np.float32)})[0].shape


@pytest.mark.parametrize("is_at_hand", [True, False])
@pytest.mark.parametrize("name", GRAPHS)
def test_a_small_external_tensor_is_not_exposed(name, is_at_hand, tmp_path):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> {GRAPHS[name]}')
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([2, 3]), "target"))
    source, folded, data = tmp_path / "in.onnx", tmp_path / "out.onnx", tmp_path / "data"
    onnx.save(model, source, save_as_external_data=True, size_threshold=0, location=data.name)
    assert shape_of_run(source) == (2, 3)

    stored = data.read_bytes()
    if not is_at_hand:
        data.unlink()
    said = report("fold", source, "-o", folded, "--freeze-initializers")
    data.write_bytes(stored)
    assert shape_of_run(folded) == (2, 3)
    assert (said["after"]["nodes"] == 1) == (is_at_hand or name == "frozen input")


def test_the_sizes_of_a_long_split_stay_in_the_model(tmp_path):
    parts = ", ".join(f"part{index}" for index in range(200))
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 21]>
        g (float[6] x) => (y) {{
            sizes = Abs(negative)  wide = Expand(x, both)  {parts} = Split(wide, sizes)  y = Relu(part0) }}""")
    for name, array in {"negative": np.full(200, -1), "both": np.array([200, 6])}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    onnx.save(model, tmp_path / "in.onnx", save_as_external_data=True, location="data")
    assert report("fold", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")["after"]["nodes"] == 3
    assert shape_of_run(tmp_path / "out.onnx") == (1, 6)


@pytest.mark.parametrize("command", ["infer", "fold", "simplify"])
def test_a_rank_is_not_declared_beside_an_external_operand(command, tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
        g (float[6] x) => (y) <int32[1] narrow = {0}> {
            axes = Cast<to = 7>(narrow)  row = Unsqueeze(x, axes)  y = Tile(row, repeats) }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([2, 1]), "repeats"))
    onnx.save(model, tmp_path / "in.onnx", save_as_external_data=True, size_threshold=0, location="data")
    assert shape_of_run(tmp_path / "in.onnx") == (2, 6)
    codes = [each["code"] for each in report(command, tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")["diagnostics"]]
    assert shape_of_run(tmp_path / "out.onnx") == (2, 6)
    assert codes == (["kept-declarations"] if command == "infer" else [])
