"""The suite must notice each kind of fault, and outlive a crash of the runtime."""

import os
from dataclasses import replace

import numpy as np
import pytest

from .cases import FOLDER, Case
from .claims import parse_claim
from .compare import exposing_all, output_faults, type_faults
from .feeds import feed_of_line
from .program import analyze
from .runner import RunError, run

CASE = Case(FOLDER / "differences/operands_read_flat.onnxtxt")


@pytest.fixture(scope="module")
def faults_if(runner):
    analysis, feed = analyze(CASE), feed_of_line(CASE.model, CASE.lines("run")[0])
    [results] = runner(run, exposing_all(CASE.model), [feed])
    assert type_faults(CASE, analysis, feed, results) == []

    def faults(claims=None, **changes):
        planted = analysis.claims | {name: parse_claim(text) for name, text in (claims or {}).items()}
        return type_faults(CASE, replace(analysis, claims=planted, **changes), feed, results)

    return faults


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("scaled", "float[n + 1, 12]"),
        ("scaled", "float[n, n]"),
        ("scaled", "float[made_up, made_up]"),
        ("scaled", "float[n]"),
        ("scaled", "double[n, 12]"),
        ("scaled", "unreachable"),
        ("scaled", "seq(float[n, 12], 1)"),
        ("parts", "seq(float[n, ?], 3)"),
        ("parts", "seq(float[n, 2], 2)"),
    ],
)
def test_a_false_type_is_noticed(faults_if, name, text):
    assert faults_if({name: text})


def test_a_false_bound_is_noticed(faults_if):
    unknown = {"name": "made_up", "cause": "data", "input": None, "at_least": 0, "at_most": "n"}
    assert faults_if({"scaled": "float[n, made_up]"}, unknowns=[unknown])


def test_a_feed_that_breaks_an_assumption_is_noticed(faults_if):
    assert faults_if(assumptions=["n >= 4"])


@pytest.mark.parametrize("other", [{"y": np.ones(3)}, {"y": np.zeros(2)}, {"y": np.ones(2, int)}, {"z": np.ones(2)}])
def test_another_output_is_noticed(other):
    assert list(output_faults([{"y": np.ones(2)}], [other]))


def test_the_runner_outlives_a_crash(runner):
    with pytest.raises(RunError, match="crashed"):
        runner(os.abort)
    assert runner(abs, -1) == 1
