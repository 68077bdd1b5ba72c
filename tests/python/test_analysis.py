import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import onnx
import pytest

import shapecheck
from shapecheck import InputError, ModelError, Type, analyze
from support import CLASH, ENCODER, declared, dense, parse, save_over_2_gib, text


def test_every_form_of_a_model_gives_the_same_types(tmp_path):
    model = parse(ENCODER)
    onnx.save(model, tmp_path / "é.onnx")
    (tmp_path / "m.onnxtxt").write_text(text(ENCODER))
    encoded = model.SerializeToString()
    expected = dict(analyze(model))
    assert expected["heads"] == "float[batch, seq, 4, 16]"
    for form in [tmp_path / "é.onnx", str(tmp_path / "m.onnxtxt"), encoded, bytearray(encoded), memoryview(encoded)]:
        assert dict(analyze(form)) == expected


def test_an_analysis_maps_names_to_types():
    analysis = analyze(parse(ENCODER))
    assert list(analysis.inputs) == ["x", "table"]
    assert analysis.outputs == {"heads": Type("float[batch, seq, 4, 16]")}
    assert (analysis["rows"].kind, analysis["rows"].elem, analysis["rows"].shape) == ("tensor", "float", ("seq", 64))
    assert analysis["heads"].evaluate(batch=2, seq=7) == (2, 7, 4, 16)
    assert analysis.input_sizes == ("batch", "seq")
    assert (analysis.precision("sizes"), analysis.precision("sum")) == ("static", "symbolic")
    assert analysis.elements("sizes") == ("batch", "seq", 64)
    assert (analysis.content("split"), analysis.content("sizes")) == ((0, 0, 4, 16), None)
    assert analysis.byte_size("heads") == analysis.byte_size("x") == "256*batch*seq"
    assert (analysis.node("sum").operator, analysis.node("x")) == ("Add", None)
    assert "head" not in analysis and analysis.get("head") is None and len(analysis) == 12
    with pytest.raises(KeyError, match="heads"):
        analysis["head"]


def test_containers_and_subgraphs():
    analysis = analyze(
        parse("""g (float[n, 3] x, bool c) => (s, y) {
            s = SplitToSequence<keepdims = 0>(x)
            y = If(c) <then_branch = t () => (a) { a = Relu(x) }, else_branch = e () => (b) { b = Neg(x) }>
        }""")
    )
    assert (analysis["s"].kind, analysis["s"].inner, analysis["s"].length) == ("sequence", "float[3]", "n")
    [path] = [name for name in analysis if name.endswith(" > a")]
    assert analysis[path] == "float[n, 3]"
    with pytest.raises(KeyError, match="use its path"):
        analysis["a"]


def test_options():
    model = parse(ENCODER)
    assert analyze(model, dims={"batch": 2, "seq": 5})["heads"].shape == (2, 5, 4, 16)
    assert analyze(model, dims={"batch": "2*seq"})["heads"] == "float[2*seq, seq, 4, 16]"
    assert analyze(model, inputs={"x": "float[1, t, 64]"})["heads"] == "float[1, t, 4, 16]"
    for assume in ["batch >= 2", ["batch >= 2"], shapecheck.Dim("batch") >= 2]:
        assert analyze(model, assume=assume).bounds("batch")[0] == 2

    overridable = parse("g (float[2, 3] x, int64[1] s) => (y) <int64[1] s = {6}> { y = Identity(s) }")
    assert analyze(overridable).content("y") is None
    assert analyze(overridable, freeze_initializers=True).content("y") == (6,)
    stale = parse("g (float[n] x) => (float[3] y) { y = Relu(x) }")
    assert [it.severity for it in analyze(stale).diagnostics] == ["warning"]
    assert analyze(stale, trust_declared=True)["y"] == "float[3]"
    assert not analyze(stale, strict=True, check=False).is_consistent


def test_the_contract_and_what_breaks_it():
    analysis = analyze(parse(ENCODER))
    [limit] = analysis.requirements
    assert (limit.condition, limit.node.operator) == ("seq <= 512", "Gather")
    assert limit.condition.evaluate(seq=512) and not limit.condition.evaluate(seq=513)
    assert [analysis.decide(it) for it in ["seq < 600", "seq > 600", "seq < 9"]] == [True, False, None]
    assert analysis.bounds("2*seq") == (0, 1024)
    assert analysis.dim("min(seq, 512)") == "seq"

    with pytest.raises(ModelError) as caught:
        analyze(parse(ENCODER), dims={"seq": 600})
    rejection = caught.value.analysis.rejection
    assert (rejection.broken[0].condition, rejection.nearest[0].below) == ("seq <= 512", 512)

    pool = analyze(parse("g (float[n, 1, w] x) => (y) { y = MaxPool<kernel_shape = [3], strides = [2]>(x) }"))
    assert [it.condition for it in pool.assumptions if it.condition] == ["w >= 3"]


def test_unknowns_are_explained():
    analysis = analyze(parse("g (float[n] x) => (y) { found = NonZero(x)  y = Concat<axis = 1>(found, found) }"))
    [unknown] = analysis.unknowns
    assert (unknown.cause, unknown.node.operator, unknown.at_most) == ("data", "NonZero", "n")
    assert analysis["found"].shape[1] <= analysis["x"].shape[0]
    explanation = analysis.explain("y")
    assert [step.value for step in explanation.axes[1]] == ["y", "found"]
    assert explanation.gaps == analysis.gaps and analysis.gaps[0].affected == 2
    assert f"axis 1: 2*{unknown.name} is made by Concat(y) from {unknown.name}" in repr(explanation)


def test_an_error_carries_its_diagnostics():
    with pytest.raises(ModelError, match=r"error\[shape-mismatch\].* 3 is not 4") as caught:
        analyze(parse(CLASH))
    [diagnostic] = caught.value.diagnostics
    assert (diagnostic.code, diagnostic.node.name) == ("shape-mismatch", "MatMul(t)")
    assert [(it.name, it.type) for it in diagnostic.operands] == [("r", "float[n, 3]"), ("b", "float[4, 5]")]
    assert caught.value.analysis["r"] == "float[n, 3]"
    assert analyze(parse(CLASH), check=False).diagnostics == (diagnostic,)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.diagnostics) == (str(caught.value), (diagnostic,))


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"dims": {"sek": 1}}, InputError, "batch, seq"),
        ({"dims": {"seq": "1 +"}}, InputError, "cannot read"),
        ({"dims": {"seq": 2**70}}, InputError, "does not fit in 64 bits"),
        ({"dims": {"seq": 1.5}}, TypeError, "float"),
        ({"assume": "seq"}, InputError, "comparison"),
        ({"inputs": {"x": "float32[3]"}}, InputError, "element type"),
        ({"max_passes": -1}, InputError, "negative"),
        ({"rules": "missing.rules"}, FileNotFoundError, "missing.rules"),
        ({"rules": len}, TypeError, "mappings"),
        ({"dim": {}}, TypeError, "'dim'"),
    ],
)
def test_bad_options_name_their_cause(options, error, words):
    with pytest.raises(error, match=words):
        analyze(parse(ENCODER), **options)


def test_what_is_no_model_is_refused(tmp_path):
    for model, error in [(b"junk", InputError), (b"", InputError), (tmp_path, InputError), (3, TypeError)]:
        with pytest.raises(error):
            analyze(model)
    with pytest.raises(FileNotFoundError):
        analyze(tmp_path / "missing.onnx")


def test_the_annotated_model(tmp_path):
    model = dense()
    analysis = analyze(model)
    assert declared(model) == {}
    assert declared(analysis.to_onnx()) == {"p": ["n", 32], "y": ["2*n", 32]}
    onnx.checker.check_model(analysis.to_onnx(), full_check=True)
    analysis.save(tmp_path / "typed.onnx")
    assert (tmp_path / "typed.onnx").read_bytes() == analysis.to_bytes()
    with pytest.raises(FileNotFoundError):
        analysis.save(tmp_path / "missing" / "typed.onnx")


def test_an_analysis_outlives_its_file(tmp_path):
    onnx.save(dense(), tmp_path / "m.onnx")
    analysis = analyze(tmp_path / "m.onnx")
    (tmp_path / "m.onnx").write_bytes(b"")
    assert analysis.to_onnx().graph.initializer == dense().graph.initializer


def test_a_model_over_2_gib_works_by_path(tmp_path):
    assert analyze(save_over_2_gib(tmp_path))["y"] == "float[n + 540000, 1024]"


def test_reprs_read_well_and_keep_names_as_text():
    lines = repr(analyze(parse(ENCODER))).splitlines()
    assert lines[:2] == ["Analysis: 6 of 6 computed values exact", "input    x: float[batch, seq, 64]"]
    assert lines[4].startswith("requires seq <= 512 (Gather(rows) needs")

    model = parse("g (float[n] x) => (y) { y = Relu(x) }")
    model.graph.node[0].output[0] = model.graph.output[0].name = "<script>\x1b[2J"
    analysis = analyze(model)
    assert "\x1b" not in repr(analysis)
    assert "<script>" not in analysis._repr_html_() and "&lt;script&gt;" in analysis._repr_html_()


def test_other_threads_run_during_an_analysis():
    nodes = "".join(f"v{i + 1} = Concat<axis = 0>(v{i}, v0)\n" for i in range(5000))
    encoded = parse(f"g (float[n] v0) => (v5000) {{ {nodes} }}").SerializeToString()
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    # Only a call that gives the GIL up lets the other thread in.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(analyze(encoded, check=False) is not None and ran.is_set() for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_share_an_analysis():
    analysis = analyze(parse(ENCODER))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda n: analysis.decide(f"seq <= {n}"), range(500, 540)))
    assert answers == [None] * 12 + [True] * 28


def test_names_can_be_separated():
    model = parse("g (float[n] a, float[n] b) => (y) { y = Concat<axis = 0>(a, b) }")
    assert analyze(model).dropped_names == {}
    apart = analyze(model, separate_axes=True)
    assert (str(apart["y"]), apart.dropped_names) == ("float[a_0 + b_0]", {"n": ("a_0", "b_0")})
    assert str(analyze(model, separate_axes=True, dims={"n": 3})["y"]) == "float[6]"


def test_a_written_model_lists_the_shared_names_that_are_not_required():
    apart = parse("g (float[n] a, float[n] b) => (y, z) { y = Neg(a)  z = Neg(b) }")
    assert ["named n" in clause.reason for clause in analyze(apart).written_assumptions] == [True]
    required = parse("g (float[n] a, float[n] b) => (y, z, w) { y = Neg(a)  z = Neg(b)  w = MatMul(a, b) }")
    assert analyze(required).written_assumptions == ()


def test_a_file_that_no_runtime_loads_is_an_error_on_request():
    model = parse("g (float[n] x) => (int64[n] y) { y = Relu(x) }")
    assert analyze(model).diagnostics[0].severity == "warning"
    with pytest.raises(ModelError, match="refuse the file"):
        analyze(model, require_loadable=True)


def test_offers_say_how_far_they_were_checked():
    model = parse("g (float[1, 1, h, w] x) => (y) { t = SpaceToDepth<blocksize = 2>(x)  y = my.Op(t) }")
    assert [node.operator for node in analyze(model).unchecked_nodes] == ["my.Op"]
    rejection = analyze(model, dims={"h": 5, "w": 7}, check=False).rejection
    assert (rejection.together, rejection.offers_are_checked) == ({"h": 4, "w": 6}, False)


def test_a_written_model_says_what_it_withholds():
    model = parse("""g (float[n] x) => (y) <bool no = {0}, int64[1] first = {0}> {
        y = If(no) <then_branch = a () => (t) { t = Squeeze(x, first) }, else_branch = b () => (f) { f = Neg(x) }> }""")
    assert analyze(model).withheld is None
    pinned = analyze(model, dims={"n": 4})
    assert pinned.withheld.code == "kept-declarations"
    assert pinned.to_onnx().graph.input[0].type.tensor_type.shape.dim[0].dim_param == "n"
