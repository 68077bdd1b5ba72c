"""A seed must give one graph and one verdict, and a failure a small test."""

import random
from dataclasses import replace

import onnx
import pytest

from .engine import Answer
from .generate import generate
from .graphs import operator, walk
from .inference import judge_answer
from .recipes import RECIPES
from .runtime import Runtime
from .samples import JOIN, RUNTIME, Scripted, case_of, hearing_of, typed
from .save import save
from .shrink import shrink
from .trial import trial
from .verdict import BrokenPromiseError, verdict


def test_shrinks_to_one_node_and_saves_a_test(tmp_path):
    engine, sizes = Scripted(Answer(typed(t="float[m, 3]"))), {"n": 4, "m": 5}
    case = replace(case_of(JOIN), sizes=sizes)
    failure = verdict(judge_answer, hearing_of(engine, case, sizes))
    save(RUNTIME, *shrink(RUNTIME, engine, judge_answer, case, failure), "a test", tmp_path / "case.onnxtxt")
    text = (tmp_path / "case.onnxtxt").read_text()
    assert [node.name for node in onnx.parser.parse_model(text).graph.node] == ["t_node"]
    assert "# sizes: m = 1\n" in text
    assert "# expect t: float[3, m]\n" in text


def test_a_seed_fixes_a_graph_and_most_graphs_run():
    cases = [generate(RUNTIME, seed) for seed in range(40)]
    assert [case.serialized for case in cases] == [generate(RUNTIME, seed).serialized for seed in range(40)]
    assert sum(len(case.explore(RUNTIME, random.Random(0), 8)[0]) > 1 for case in cases) > 30


SEARCHES = [f"com.microsoft.{name}" for name in ("BeamSearch", "GreedySearch", "Sampling", "WhisperBeamSearch")]
SECOND_RECIPES = [
    name for name, each in RECIPES.items() if "/" in name and not (each.is_pattern or each.is_for_batches)
]


@pytest.mark.parametrize("name", [*SEARCHES, *(name for name in SECOND_RECIPES if name != "Cast/fed")])
def test_a_special_recipe_runs_and_its_scopes_are_seen(name):
    """A recipe whose nodes never run would be dropped without a word."""
    for seed in range(3):
        case = generate(RUNTIME, seed, name)
        assert RECIPES[name].operator in map(operator, walk(case.model.graph.node, case.model.functions))
        runs, _ = case.explore(RUNTIME, random.Random(0), 8)
        is_idiom = RECIPES[name].build.__module__.endswith("idioms")
        assert any(is_idiom or run.main.inner for run in runs)


@pytest.mark.parametrize(("failures", "is_reported"), [(1, False), (2, True)])
def test_a_failure_must_repeat(failures, is_reported):
    left = [None] * failures

    def judge(hearing):
        if left:
            left.pop()
            raise BrokenPromiseError("written-fails", "", "", "", {})

    assert (trial(judge, Scripted(), None, 0).failed is not None) == is_reported


def test_survives_a_run_that_never_ends():
    endless = """() => (y) <bool go = {1}> {
      y = Loop("", go, go) <body = b (int64 i, bool c, bool s) => (d, t) { d = Identity(c) t = Identity(s) }>
    }"""
    runtime = Runtime()
    assert case_of(endless).run(runtime, {}) is None
    assert runtime.crashes == 1
    assert case_of(JOIN).run(runtime, {"n": 1, "m": 1}).values["y"].shapes == ((2, 3),)


def test_memory_that_a_kernel_leaves_unset_holds_zeros():
    """Concat fills nothing for an empty operand, though it counts its rows."""
    case = case_of("(float[n,k] a, float[2,3] b) => (y) { y = Concat<axis = 0>(a, b) }")
    for k in (3, 0, 3, 0):
        _, joined = RUNTIME.compute(case.serialized, case.arrays({"n": 50, "k": k}))["y"]
        assert joined[2:].any() == (k == 3)
