"""The tester must notice each kind of broken promise, and excuse no more than the policies do."""

import random
from pathlib import Path

import numpy as np
import onnx
import pytest

from . import verdict
from .case import Case, Feed
from .engine import Answer, Claim
from .exemptions import exemptions
from .generate import generate
from .graphs import tidy
from .probes import without_skipped_concats
from .runtime import Runtime
from .save import save
from .shrink import shrink

RUNTIME = Runtime()
PROGRAM = Path("unused")
FLOAT = "tensor(float)"
MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
g (float[n,3] a, float[m,3] b) => (y) {
  [lift] r = Relu(a)
  [join] y = Concat<axis = 0>(r, b)
  [turn] t = Transpose(b)
}
"""


def case_at(n, m):
    model = onnx.parser.parse_model(MODEL)
    tidy(model)
    feeds = {"a": Feed(np.dtype("float32"), ("n", 3)), "b": Feed(np.dtype("float32"), ("m", 3))}
    return Case(model, feeds, {"n": n, "m": m})


def answer(claims=None, requirements=(), assumptions=(), errors=()):
    return Answer(claims or {}, list(requirements), list(assumptions), list(errors))


def condition(text, node="join", **more):
    return {"condition": text, "node": node, "reason": "", **more}


@pytest.mark.parametrize(
    ("said", "n", "group"),
    [
        (answer({"y": Claim(FLOAT, ("n + m", 3))}), 2, None),
        (answer({"y": Claim(FLOAT, ("max(n, m)", 3))}), 2, "wrong-type Concat"),
        (answer({"y": Claim(FLOAT, ("m//n", 3))}), 0, "wrong-type Concat"),
        (answer({"y": Claim(FLOAT, (None,))}), 2, "wrong-type Concat"),
        (answer({"y": Claim("tensor(float16)")}), 2, "wrong-type Concat"),
        (answer({"r": Claim(FLOAT, ("u", 3)), "y": Claim(FLOAT, ("u + m", 3))}), 2, None),
        (answer({"r": Claim(FLOAT, ("u", 3)), "y": Claim(FLOAT, ("u", 3))}), 2, "wrong-type Concat"),
        (answer({"y": Claim(FLOAT, ("n +", 3))}), 2, "no-answer"),
        (answer({"y": Claim(FLOAT, (9, 3))}, assumptions=[condition("n == 4")]), 2, None),
        (answer({"y": Claim(FLOAT, (9, 3))}, assumptions=[condition(None)]), 2, "wrong-type Concat"),
        (answer(requirements=[condition("n == m")]), 2, "false-requirement Concat"),
        (answer(requirements=[condition("n == m")]), 0, None),
        (answer(requirements=[condition("n == m", "turn")]), 0, "false-requirement Transpose"),
        (answer(requirements=[condition("n == m", guard="n > 1")]), 2, "false-requirement Concat"),
        (answer(requirements=[condition("n == m", guard="n > 2")]), 2, None),
        (answer(requirements=[condition("n == m", guard=None)]), 2, None),
        (answer(errors=[{"node": "lift", "message": ""}]), 2, "refused Relu"),
    ],
)
def test_judges(monkeypatch, said, n, group):
    monkeypatch.setattr(verdict, "ask", lambda *_: said)
    case = case_at(n, 5)
    failure = verdict.judge(PROGRAM, case, [case.run(RUNTIME, case.sizes)]).failure
    assert (failure and failure.group) == group


def test_shrinks_to_one_node_and_saves_a_test(monkeypatch, tmp_path):
    monkeypatch.setattr(verdict, "ask", lambda *_: answer({"t": Claim(FLOAT, ("m", 3))}))
    case = case_at(4, 5)
    failure = verdict.judge(PROGRAM, case, [case.run(RUNTIME, case.sizes)]).failure
    save(RUNTIME, *shrink(RUNTIME, verdict.judge, PROGRAM, case, failure), "a test", tmp_path / "case.onnxtxt")
    text = (tmp_path / "case.onnxtxt").read_text()
    assert [node.name for node in onnx.parser.parse_model(text).graph.node] == ["turn"]
    assert "# sizes: m = 1\n" in text
    assert "# expect t: float[3, m]\n" in text


def test_a_seed_fixes_a_graph_and_most_graphs_run():
    cases = [generate(RUNTIME, seed) for seed in range(40)]
    assert [case.serialized for case in cases] == [generate(RUNTIME, seed).serialized for seed in range(40)]
    assert sum(len(case.explore(RUNTIME, random.Random(0), 8)) > 1 for case in cases) > 30


def test_survives_a_run_that_never_ends():
    endless = """
    <ir_version: 10, opset_import: ["" : 21]>
    g () => (y) <bool go = {1}> {
      y = Loop("", go, go) <body = b (int64 i, bool c, bool s) => (d, t) { d = Identity(c) t = Identity(s) }>
    }
    """
    runtime, case = Runtime(), case_at(1, 1)
    assert Case(onnx.parser.parse_model(endless), {}, {}).run(runtime, {}) is None
    assert runtime.restarts == 1
    assert case.run(runtime, case.sizes).values["y"].shapes == ((2, 3),)


@pytest.mark.parametrize(
    "join", ["j = Concat<axis = 0>(a, b)", "s = SequenceConstruct(a, b) j = ConcatFromSequence<axis = 0>(s)"]
)
def test_finds_a_skipped_check_inside_a_body(join):
    model = onnx.parser.parse_model(f"""
    <ir_version: 10, opset_import: ["" : 21]>
    g (float[n,k] a, float[2,3] b) => (y) <bool go = {{1}}> {{
      y = If(go) <then_branch = t () => (j) {{ {join} }}, else_branch = e () => (r) {{ r = Relu(b) }}>
    }}
    """)
    feeds = {"a": Feed(np.dtype("float32"), ("n", "k")), "b": Feed(np.dtype("float32"), (2, 3))}
    case = Case(model, feeds, {})
    runs = [case.run(RUNTIME, {"n": n, "k": k}) for n, k in [(1, 3), (0, 3), (0, 5)]]
    assert all(runs)
    assert without_skipped_concats(RUNTIME, case, runs) == runs[:2]


@pytest.mark.parametrize(("scales", "is_exempt"), [("float[1] s = {0.5}", False), ("float[2] s = {0.5, 1}", True)])
def test_an_empty_result_of_resize_excuses_only_a_wrong_number_of_scales(scales, is_exempt):
    model = onnx.parser.parse_model(f"""
    <ir_version: 10, opset_import: ["" : 14]>
    g (float[] x) => (y) <{scales}> {{ y = Resize(x, "", s) }}
    """)
    tidy(model)
    run = Case(model, {"x": Feed(np.dtype("float32"), ("n",))}, {}).run(RUNTIME, {"n": 1})
    assert run.values["y"].shapes == ((0,),)
    assert any(exemptions(model, run)) == is_exempt
