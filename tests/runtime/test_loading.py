"""`check` refuses a file that onnxruntime and onnx's checker both refuse, and passes one that onnxruntime runs."""

import onnx
import pytest

from .program import report
from .runner import RunError, run

RELU = "g (float[n] x) => (float[n] y) { y = Relu(x) }"
BRANCHES = """g (float[3] x, bool c) => (float[?] y) <bool yes = {1}, int64[1] zero = {0}> {
    w = Neg(x)
    y = If(%s) <then_branch = a () => (float[?] p) { p = Relu(x) }, else_branch = b () => (%s) { %s }> }"""
LOOP = """g (float[3] x) => (float[?] y) <int64 k = {2}> {
    y = Loop(k, "", x) <body = b (%s, bool c, %s) => (bool d, float[?] q) { d = Identity(c)  q = Relu(x) }> }"""
SCAN = """g (float[2, 3] x) => (float[?, ?] y) {
    y = Scan<num_scan_inputs = 1, body = b (%s) => (float[?] q) { q = Relu(h) }>(x) }"""
CALL = "g (float[n] x) => (float[n] y) { y = my.F(x) }"
FUNCTION = '<domain: "my", opset_import: ["": 18]> F (a) => (b) { b = Relu(a) }'


def model(graph, change=lambda model: None):
    parsed = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18, "my": 1]> {graph}')
    change(parsed)
    return parsed


def node(text, inputs="float[n] x", output="float[n] y", more=""):
    return model(f"g ({inputs}) => ({output}) <{more}> {{ {text} }}")


REFUSED = {
    "stray attribute": node("y = Relu<slope = 1>(x)"),
    "attribute twice": node("y = Concat<axis = 0, axis = 0>(x)"),
    "attribute without a type": model(
        "g (float[n] x) => (float[n] y) { y = Concat<axis = 0>(x) }",
        lambda it: it.graph.node[0].attribute[0].ClearField("type"),
    ),
    "output of another element type": node("y = Relu(x)", output="int64[n] y"),
    "output of another kind": node("y = Relu(x)", output="seq(float[n]) y"),
    "wrong element type behind a stale shape": node(
        "a = Relu(x) b = Relu(a) y = Relu(b)", more="float[2] a, int64[n] b"
    ),
    "input without a type": node("y = Relu(x)", inputs="x"),
    "default of another element type": node("y = Identity(x)", more="int64[1] x = {1}"),
    "default of another size": node("y = Identity(x)", inputs="float[2] x", more="float[1] x = {1}"),
    "withdrawn operator": node("y = Scatter(x, i, x)", inputs="float[n] x, int64[n] i"),
    "made-up operator": node("y = Mystery(x)"),
    "no IR version": model(RELU, lambda it: it.ClearField("ir_version")),
    "nameless output": model(
        "g (float[n] x) => (float[n] y) { t = Neg(x)  y = Relu(x) }",
        lambda it: it.graph.node[0].output.__setitem__(0, ""),
    ),
    "function twice": model(CALL + 2 * FUNCTION),
    "call of another element type": model("g (float[n] x) => (int64[n] y) { y = my.F(x) }" + FUNCTION),
    "call with too few outputs": model(CALL + FUNCTION.replace("(b) {", "(b, c) { c = Neg(a) ")),
    "function of a later opset": model(CALL + FUNCTION.replace("18", "20").replace("Relu", "Gelu")),
    "function that imports too little": model(CALL + FUNCTION.replace("Relu", "com.microsoft.Gelu")),
    "initializer twice in a branch": model(
        BRANCHES.replace("(%s) {", "(%s) <float[1] k = {1}, float[1] k = {2}> {") % ("c", "float[?] q", "q = Add(x, k)")
    ),
    "state that changes its element type": model(
        LOOP.replace("float[?] q", "int64[?] q").replace("Relu(x)", "Shape(x)") % ("int64 i", "float[?] h")
    ),
    "hidden outer value": model(BRANCHES % ("c", "float[?] q", "w = Abs(x)  q = Relu(w)")),
    "hidden input": model(BRANCHES % ("c", "float[?] q", "x = Abs(w)  q = Relu(x)")),
    "outer value as a result": model(BRANCHES % ("c", "float[?] x", "")),
    "element types in a dead branch": model(BRANCHES % ("yes", "float[?] q", "q = Add(x, zero)")),
    "too few inputs in a dead branch": model(BRANCHES % ("yes", "float[?] q", "q = Add(x)")),
    "made-up operator in a dead branch": model(BRANCHES % ("yes", "float[?] q", "q = Mystery(x)")),
    "dead branch of another element type": model(BRANCHES % ("yes", "int64[?] q", "q = Shape(x)")),
    "state of another element type": model(LOOP % ("int64 i", "int64[?] h")),
    "slice of another size": model(SCAN % "float[4] h"),
    "slice of another rank": model(SCAN % "float[3, 1] h"),
    "trip number of another element type": model(LOOP % ("int32 i", "float[?] h")),
}

RUN = {
    "mark": node("y = Relu<__mark = 1>(x)"),
    "stray attribute of LayerNormalization": node("y = LayerNormalization<slope = 1>(x, x)"),
    "Constant with two values": node("y = Constant<value = float[1] {2}, value_int = 1>()", output="float[1] y"),
    "Constant whose mark comes first": node("y = Constant<__mark = 1, value = float[1] {2}>()", output="float[1] y"),
    "output of another shape": node("y = Relu(x)", output="float[n, 4] y"),
    "stale entry for an input": node("y = Relu(x)", more="int64[n] x"),
    "default twice": node("y = Identity(x)", more="float[1] x = {1}, float[2] x = {1, 2}"),
    "first GroupNormalization": node(
        "y = GroupNormalization<num_groups = 2>(x, s, s)", "float[1, 2, 2] x, float[2] s", "float[1, 2, 2] y"
    ),
    "standard domain not imported": model(RELU, lambda it: it.opset_import.pop(0)),
    "ml domain not imported": node("y = ai.onnx.ml.Binarizer(x)"),
    "function of an earlier opset": model(CALL + FUNCTION.replace("18", "7")),
    "name that is defined only later": model(BRANCHES % ("c", "float[?] q", "y = Abs(w)  q = Relu(y)")),
    "state that hides an input": model(LOOP % ("int64 i", "float[?] x")),
    "slice with a named size": model(SCAN % "float[w] h"),
    "state of another size": model(LOOP % ("int64 i", "float[4] h")),
}


def verdicts(case, folder):
    """Whether `check` passes the model, and whether `infer` does."""
    path = folder / "model.onnx"
    path.write_bytes(case.SerializeToString())
    return [report(command, path)["consistent"] for command in ("check", "infer")]


@pytest.mark.parametrize("name", REFUSED)
def test_check_refuses_what_both_refuse_and_infer_goes_on(name, runner, tmp_path):
    with pytest.raises((onnx.checker.ValidationError, onnx.shape_inference.InferenceError)):
        onnx.checker.check_model(REFUSED[name], full_check=True)
    with pytest.raises(RunError):
        runner(run, REFUSED[name], [])
    assert verdicts(REFUSED[name], tmp_path) == [False, True]


@pytest.mark.parametrize("name", RUN)
def test_check_passes_what_onnxruntime_loads(name, runner, tmp_path):
    runner(run, RUN[name], [])
    assert verdicts(RUN[name], tmp_path) == [True, True]
