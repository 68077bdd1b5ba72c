import onnx
import pytest

from shapecheck import shape_inference as ours
from support import CLASH, ENCODER, declared, dense, parse, save_over_2_gib

theirs = onnx.shape_inference

FLAGS = [{}, {"check_type": True}, {"strict_mode": True}, {"check_type": True, "strict_mode": True}]
MODELS = {
    "consistent": ENCODER,
    "clash": CLASH,
    "axis": "g (float[2] a) => (y) { y = Concat<axis = 4>(a, a) }",
    "attribute": "g (float[2] a) => (y) { y = Concat(a, a) }",
    "undefined": "g (float[2] a) => (y) { y = Relu(q) }",
    "no rule": "g (float[2] a) => (y) { t = my.Op(a)  y = Relu(t) }",
    "no import": "g (float[2] a) => (y) { y = other.Op(a) }",
    "wrong size": "g (float[2] a) => (float[3] y) { y = Relu(a) }",
    "wrong element": "g (float[2] a) => (int64[2] y) { y = Relu(a) }",
    "possible size": "g (float[n] a) => (float[3] y) { y = Relu(a) }",
    "another name": "g (float[n] a, float[m] b) => (float[m] y) { y = Relu(a) }",
    "recursion": """g (float[2] a) => (y) { y = my.F(a) }
        <domain: "my", opset_import: ["my": 1]> F (x) => (z) { z = my.F(x) }""",
}


def raised(function, *arguments, **flags):
    """Which of onnx's exceptions a caller would catch first."""
    try:
        function(*arguments, **flags)
    except Exception as error:
        kinds = (onnx.checker.ValidationError, theirs.InferenceError, TypeError, ValueError)
        return next(kind for kind in kinds if isinstance(error, kind))


@pytest.mark.parametrize("flags", FLAGS)
@pytest.mark.parametrize("case", MODELS)
def test_it_raises_where_onnx_does(case, flags):
    model = parse(MODELS[case])
    assert raised(ours.infer_shapes, model, **flags) == raised(theirs.infer_shapes, model, **flags)


@pytest.mark.parametrize("node", ["Add(a, b)", "Relu(a, a)"])
def test_types_and_arity_are_checked_on_request(node):
    model = parse(f"g (float[2] a, int64[2] b) => (y) {{ y = {node} }}")
    for module in (ours, theirs):
        assert raised(module.infer_shapes, model) is None
        assert raised(module.infer_shapes, model, True) is theirs.InferenceError
    assert raised(ours.infer_shapes, model, strict_mode=True) is theirs.InferenceError


def test_bad_arguments_raise_as_in_onnx(tmp_path):
    (tmp_path / "junk.onnx").write_bytes(b"junk")
    calls = [("infer_shapes", it) for it in (b"junk", "model.onnx", tmp_path, 3)]
    calls += [("infer_shapes_path", it) for it in (dense(), 3, tmp_path / "missing.onnx", tmp_path / "junk.onnx")]
    for name, argument in calls:
        assert raised(getattr(ours, name), argument) == raised(getattr(theirs, name), argument) is not None


def test_it_gives_formulas_and_leaves_its_argument_alone():
    model = dense()
    typed = ours.infer_shapes(model, data_prop=True)
    assert declared(typed) == {"p": ["n", 32], "y": ["2*n", 32]}
    assert model == dense() and typed.graph.initializer == model.graph.initializer
    assert ours.infer_shapes(model.SerializeToString()) == typed == ours.infer_shapes(typed, True, True)
    assert declared(ours.infer_shapes(model, dims={"n": 2}))["y"] == [4, 32]


def test_an_error_leaves_the_other_values_typed():
    assert declared(ours.infer_shapes(parse(CLASH)))["r"] == ["n", 3]
    with pytest.raises(ours.InferenceError, match="3 is not 4") as caught:
        ours.infer_shapes(parse(CLASH), strict_mode=True)
    assert caught.value.diagnostics[0].code == "shape-mismatch"


def test_by_path_and_in_place(tmp_path):
    source, target = save_over_2_gib(tmp_path), tmp_path / "typed.onnx"
    ours.infer_shapes_path(source, target)
    assert declared(onnx.load(target, load_external_data=False)) == {"y": ["n + 540000", 1024]}
    ours.infer_shapes_path(str(source))
    assert source.read_bytes() == target.read_bytes()
