import numpy as np
import onnx
import onnxruntime
import pytest

from shapecheck import InputError, MismatchError, ModelError, analyze, simplify, verify
from support import declared, parse

NETWORK = """g (float[n, 2] x) => (float[rows, 3] y)
<float[2, 3] w = {1, 2, 3, 4, 5, 6}, float[3] b = {0.5, -1, 2}, float[3] gain = {2, 3, 4}, float one = {1}> {
    product = MatMul(x, w)  biased = Add(product, b)  scaled = Mul(biased, gain)  active = Relu(scaled)
    y = Mul(active, one)
}"""
FEEDS = {"x": np.float32([[1, -2], [0.25, 3]])}


def busy(result):
    return [it.name for it in result.passes if it.rewrites]


def test_the_result_has_fewer_nodes_and_the_same_outputs():
    result = simplify(parse(NETWORK))
    assert (result.after.operators, busy(result)) == ({"Gemm": 1, "Relu": 1}, ["neutral", "weights", "gemms"])
    assert repr(result).startswith("Simplified: 5 to 2 nodes")
    verification = verify(result, FEEDS, original=parse(NETWORK))
    assert verification and [it.output for it in verification.differences] == ["y"]
    assert "1 of 1 outputs as in the original" in str(verification)


def test_passes_can_be_left_out():
    assert busy(simplify(parse(NETWORK), exact=True)) == ["neutral"]
    result = simplify(parse(NETWORK), skip=["neutral", "gemms"])
    assert (busy(result), [it.name for it in result.passes if it.skipped]) == (["weights"], ["neutral", "gemms"])
    with pytest.raises(InputError, match="there is no pass `fuse`"):
        simplify(parse(NETWORK), skip="fuse")


def test_output_names_are_kept_on_request():
    assert declared(simplify(parse(NETWORK)).to_onnx())["y"] == ["n", 3]
    assert declared(simplify(parse(NETWORK), keep_output_names=True).to_onnx())["y"] == ["rows", 3]


def test_a_part_is_fed_from_a_run_of_the_original():
    part = simplify(parse(NETWORK), input_names="biased", output_names="active")
    assert part.after.operators == {"Mul": 1, "Relu": 1}
    assert [(it.output, it.largest) for it in verify(part, FEEDS, original=parse(NETWORK)).differences] == [
        ("active", 0)
    ]


def test_an_error_is_raised_unless_it_is_cut_off():
    broken = parse("g (float[n, 3] x, float[4, 5] w) => (y) { a = Relu(x)  y = MatMul(a, w) }")
    with pytest.raises(ModelError):
        simplify(broken)
    with pytest.raises(ModelError):
        simplify(broken, output_names="y")
    assert simplify(broken, output_names="a").after.nodes == 1


@pytest.mark.parametrize(
    ("other", "largest"),
    [("y = Abs(x)", 4), ("y = Sqrt(x)", np.inf), ("y = Transpose(x)", 2.25), ("y = Flatten<axis = 0>(x)", np.inf)],
)
def test_verify_finds_another_output(other, largest):
    original, wrong = (parse(f"g (float[n, 2] x) => (y) {{ {node} }}") for node in ("y = Identity(x)", other))
    with pytest.raises(MismatchError, match="y differs from the original"):
        verify(wrong, FEEDS, original=original)
    assert verify(wrong, FEEDS, original=original, check=False).differences[0].largest == largest


def test_the_tolerance_is_relative_to_the_largest_element():
    original = parse("g (float[n, 2] x) => (y) { y = Identity(x) }")
    shifted = parse("g (float[n, 2] x) => (y) <float step = {0.01}> { y = Add(x, step) }")
    verdicts = [bool(verify(shifted, FEEDS, original=original, tolerance=it, check=False)) for it in (0.003, 0.004)]
    assert verdicts == [False, True]


def test_weights_in_a_data_file_are_scaled_and_saved(tmp_path):
    model, draw = parse("g (float[n, 64] x) => (y) { p = MatMul(x, w)  y = Mul(p, gain) }"), np.random.default_rng(0)
    for name, shape in [("w", (64, 64)), ("gain", (64,))]:
        model.graph.initializer.append(onnx.numpy_helper.from_array(draw.random(shape, np.float32), name))
    source, target = tmp_path / "m.onnx", tmp_path / "out" / "m.onnx"
    onnx.save(model, source, save_as_external_data=True, location="weights")
    target.parent.mkdir()
    result = simplify(source)
    assert result.after.operators == {"MatMul": 1} and result.save(target).parent == target.parent
    assert verify(target, {"x": draw.random((3, 64), np.float32)}, original=source)

    (tmp_path / "weights").unlink()
    result = simplify(source)
    assert (result.after.nodes, [it.code for it in result.diagnostics]) == (2, ["external-data"])


@pytest.mark.parametrize("was_declared", [False, True])
def test_onnxruntime_fuses_a_skip_connection_only_where_it_did(tmp_path, was_declared):
    def fuses(model):
        options = onnxruntime.SessionOptions()
        options.optimized_model_filepath = str(tmp_path / "optimized.onnx")
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        onnxruntime.InferenceSession(model, options)
        return "SkipLayerNormalization" in [node.op_type for node in onnx.load(tmp_path / "optimized.onnx").graph.node]

    model = parse("""g (float[n, m, 2] x) => (y) <float[2] scale = {2, 3}, float[2] bias = {1, -1}> {
        sizes = Shape(x)  size = Abs(sizes)  ones = ConstantOfShape<value = float[1] {1}>(size)  noise = Sin(ones)
        sum = Add(noise, x)  y = LayerNormalization(sum, scale, bias)
    }""")
    original = analyze(model).to_bytes() if was_declared else model.SerializeToString()
    result = simplify(original).to_bytes()
    assert [fuses(original), fuses(result)] == [was_declared] * 2
    assert simplify(result, strict=True).to_bytes() == result
