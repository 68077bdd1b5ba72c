"""The tester must notice each way in which `relax` can damage a model, and a false verdict on the samples."""

from collections import Counter
from dataclasses import replace

import onnx
import pytest

from . import refusals
from .apart import judge_samples
from .engine import Engine, Relaxed, Samples
from .exports import Export, batch_axes, pinned
from .generate import generate
from .graphs import walk, with_last_outputs
from .recipes import RECIPES
from .relaxing import judge_export, judge_relax
from .samples import ENGINE, RUNTIME, case_of, entry, hearing_of
from .save import save
from .trial import trial
from .verdict import verdict

CENTRED = "(float[batch,4] x) => (y) { top = ReduceMax(x) y = Sub(x, top) }"
BY_ROW = "top = ReduceMax(x, one) y = Sub(x, top)"
TURNED = "(float[batch,4] x) => (y) { t = Transpose(x) y = Flatten<axis = 2>(t) }"
BATCH_RECIPES = [name for name, each in RECIPES.items() if each.is_for_batches]


def written(nodes, inputs="float[batch,4] x", output="y"):
    constants = "<int64[1] zero = {0}, int64[1] one = {1}, int64[1] four = {4}, bool go = {1}>"
    return onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": 21]> g ({inputs}) => ({output}) {constants} {{ {nodes} }}'
    ).SerializeToString()


def place(axis=0, runs=1):
    return [{"name": "y", "axis": axis, "runs": runs}]


class Relaxing(Engine):
    """The real program, but for what `relax` writes and for the verdict on the samples."""

    def __init__(self, relaxed=None, samples=None):
        super().__init__(ENGINE.program)
        self.relaxed, self.found = relaxed, samples or Samples("unknown")

    def relax(self, model, flags):
        return self.relaxed

    def samples(self, model, size):
        return self.found


def judged(engine, text, sizes, lengths=None):
    def judge(hearing):
        case, run = hearing.case, hearing.runs[0]
        model = pinned(with_last_outputs(case.model), run, (), {})
        export = Export(model, lengths=lengths) if lengths else Export(model, batch_axes(case, run))
        judge_export(hearing, engine.ask(case.serialized), "trial", export, [run])

    return verdict(judge, hearing_of(engine, case_of(text), sizes))


def group_of(failure):
    return failure.group if failure else None


LOOPED = """top = ReduceMax(x, one) d = Sub(x, top)
  y = Loop(one, go, d) <body = b (int64 i, bool c, float[] s) => (e, t) { e = Identity(c) t = Identity(s) }>"""


@pytest.mark.parametrize(
    ("model", "places", "group"),
    [
        (written(BY_ROW), place(), None),
        (written("top = ReduceMax(x) y = Sub(x, top)"), place(), "relax-differs Sub"),
        (written(BY_ROW, "float[1,4] x"), place(), "relax-fails"),
        (written(BY_ROW), place(None), "relax-differs Sub"),
        (written(BY_ROW), place(1), "relax-misplaced"),
        (written(BY_ROW, output="float[batch,batch] y"), place(), "relax-declaration Sub"),
        (written(LOOPED), place(), "relax-loops Loop"),
    ],
)
def test_judges_a_batch_of_one(model, places, group):
    assert group_of(judged(Relaxing(Relaxed(model, places)), CENTRED, {"batch": 1})) == group


@pytest.mark.parametrize(("runs", "group"), [(4, None), (1, "relax-differs Flatten")])
def test_finds_the_samples_where_they_are_said_to_be(runs, group):
    model = written("t = Transpose(x) y = Flatten<axis = 2>(t)")
    assert group_of(judged(Relaxing(Relaxed(model, place(0, runs))), TURNED, {"batch": 1})) == group


@pytest.mark.parametrize(("condition", "group"), [("batch == 1", None), ("batch >= 1", "relax-differs Sub")])
def test_only_a_false_assumption_excuses(condition, group):
    relaxed = Relaxed(written("top = ReduceMax(x) y = Sub(x, top)"), place(), assumptions=[entry(condition)])
    assert group_of(judged(Relaxing(relaxed), CENTRED, {"batch": 1})) == group


@pytest.mark.parametrize(("size", "group"), [(0, None), (2, "relax-fails")])
def test_an_assumption_in_words_excuses_only_an_empty_tensor(size, group):
    assumed = [entry(reason="assumes that no axis is empty")]
    engine = Relaxing(Relaxed(written("y = Relu(x)", "float[1,n] x"), place(), assumptions=assumed))
    assert group_of(judged(engine, "(float[batch,n] x) => (y) { y = Relu(x) }", {"batch": 1, "n": size})) == group


@pytest.mark.parametrize(("size", "group"), [(3, "apart-differs ReduceMax"), (4, None)])
def test_a_verdict_is_exempt_only_where_the_contract_forbids_the_batch(size, group):
    text = f"(float[n] x, float[{size}] w) => (y) {{ s = Add(x, w) y = ReduceMax(s) }}"
    engine = Relaxing(samples=Samples("apart", place(None)))
    hearing = hearing_of(engine, case := case_of(text), {"n": 1})
    assert group_of(verdict(lambda it: judge_samples(it, with_last_outputs(case.model), it.runs[0]), hearing)) == group


def test_an_einsum_of_an_empty_batch_kills_the_runtime_and_is_exempt():
    nodes = 'y = Einsum<equation = "db,bdy->b">(w, x)'
    engine = Relaxing(Relaxed(written(nodes, "float[batch,2,0] x, float[1,batch] w"), place()))
    crashes = RUNTIME.crashes
    assert not judged(engine, f"(float[batch,2,0] x, float[1,batch] w) => (y) {{ {nodes} }}", {"batch": 1})
    assert RUNTIME.crashes > crashes


def test_each_slot_of_a_larger_batch_counts():
    """The original treats its second slot otherwise, and the result treats all as the first."""
    text = "(float[batch,4] x) => (y) <float[2,1] c = {1,2}> { y = Mul(x, c) }"
    engine = Relaxing(Relaxed(written("y = Identity(x)"), place()))
    assert group_of(judged(engine, text, {"batch": 2})) == "relax-differs Mul"


def test_a_result_must_not_be_mixed():
    engine = Relaxing(Relaxed(written(BY_ROW), place()), Samples("mixed", operator="Sub"))
    assert group_of(judged(engine, CENTRED, {"batch": 1})) == "relax-mixed Sub"


@pytest.mark.parametrize(
    ("nodes", "output", "group"),
    [
        ("y = Relu(x)", "float[n] y", None),
        ("y = Abs(x)", "float[n] y", "relax-differs Relu"),
        ("y = Relu(x)", "float[4] y", "relax-declaration Relu"),
    ],
)
def test_judges_a_length(nodes, output, group):
    engine = Relaxing(Relaxed(written(nodes, "float[n] x", output)))
    assert group_of(judged(engine, "(float[n] x) => (y) { y = Relu(x) }", {"n": 4}, {("x", 0): "n"})) == group


@pytest.mark.parametrize(("requirements", "group"), [([], "length-fails Reshape"), ([entry("n == 4")], None)])
def test_a_length_must_run_where_the_contract_allows_it(requirements, group):
    engine = Relaxing(Relaxed(written("y = Reshape(x, four)", "float[n] x"), requirements=requirements))
    assert group_of(judged(engine, "(float[n] x) => (y) { y = Identity(x) }", {"n": 4}, {("x", 0): "n"})) == group


@pytest.mark.parametrize(
    ("nodes", "group"),
    [
        ("y = Softmax<axis = 1>(x)", None),
        ("y = Softmax<axis = 0>(x)", "apart-differs Softmax"),
        ("y = CumSum(x, zero)", "apart-differs CumSum"),
        ("t = Transpose(x) y = Concat<axis = 1>(t, t)", "apart-misplaced"),
    ],
)
def test_holds_a_verdict_of_apart_against_runs(nodes, group):
    case = case_of(f"(float[n,4] x) => (y) <int64[1] zero = {{0}}> {{ {nodes} }}")
    hearing = hearing_of(Relaxing(samples=Samples("apart", place())), case, {"n": 1})
    failure = verdict(lambda it: judge_samples(it, case.model, it.runs[0]), hearing)
    assert group_of(failure) == group


def test_saves_the_model_and_the_command_that_fail(tmp_path):
    failure = judged(Relaxing(Relaxed(written("y = Identity(x)"), place())), CENTRED, {"batch": 1})
    save(RUNTIME, replace(case_of(CENTRED), sizes=failure.sizes), failure, "here", path := tmp_path / "case.onnxtxt")
    assert "# claimed: relax: " in path.read_text()
    assert "float[1,4] x" in path.read_text()


def test_names_only_the_inputs_that_the_default_would_miss():
    model = case_of("(float[1,4] x, float[4] w) => (y) { y = Add(x, w) }").model
    assert Export(model, {"x": 0, "w": 0}).flags == []
    assert Export(model, {"x": 0}, batch="rows").flags == ["--samples=rows", "--input=x=float[rows,4]"]


def test_reports_the_share_of_refusals():
    tally = Counter()
    for refusal in (None, None, "Add reads v1", "Add reads v22"):
        refusals.count(tally, "lengths", refusal)
    assert refusals.shares(tally)[:2] == ["lengths: 2 of 4 refused (50%)", "       2 Add reads _"]


@pytest.mark.parametrize("name", BATCH_RECIPES)
def test_a_recipe_for_batches_runs(name):
    """A recipe whose nodes never run would be dropped without a word."""
    cases = [generate(RUNTIME, seed, name, batched=True) for seed in range(8)]
    fitting = [
        case for case in cases if any(it.op_type == RECIPES[name].operator for it in walk(case.model.graph.node))
    ]
    assert any(case.run(RUNTIME, case.sizes) for case in fitting)


def test_most_graphs_have_a_batch_that_is_compared():
    trials = [trial(judge_relax, ENGINE, None, seed, batched=True) for seed in range(30)]
    assert sum(bool(each.tally["batches compared"]) for each in trials) > 15
