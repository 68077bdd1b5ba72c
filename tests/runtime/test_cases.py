"""Each case either runs and bears out what shapecheck says and writes, or says why it cannot run."""

from functools import cache

import pytest

from .cases import all_cases
from .compare import exposing_all, output_faults, type_faults, with_sizes_of
from .feeds import feeds_of
from .program import analyze, written
from .runner import RunError, evaluate, infer_at_load, run

CASES = all_cases()
NO_KERNEL = "Could not find an implementation"


def cases(is_wanted):
    return pytest.mark.parametrize("case", [case for case in CASES if is_wanted(case)], ids=lambda case: case.name)


@cache
def prepared(case):
    analysis = analyze(case)
    return analysis, feeds_of(case, analysis)


@cases(lambda case: case.runs)
def test_types_hold_on_runs(case, runner):
    analysis, feeds = prepared(case)
    assert analysis.is_consistent
    if case.uses_reference:
        runs = runner(evaluate, exposing_all(case.model), feeds)
    else:
        runs = runner(run, exposing_all(case.model), feeds, False, case.buffers)
    for feed, results in zip(feeds, runs, strict=True):
        assert type_faults(case, analysis, feed, results) == []


@cases(lambda case: case.runs and not case.uses_reference)
def test_written_models_give_the_same_outputs(case, runner, tmp_path):
    _, feeds = prepared(case)
    models = {command: written(case, command, tmp_path) for command in ("infer", "fold", "simplify")}
    faults = []
    for optimized in [False] if case.lines("refused-if-optimized") else [False, True]:
        original = runner(run, case.model, feeds, optimized, case.buffers)
        for command, model in models.items():
            try:
                found = list(output_faults(original, runner(run, model, feeds, optimized, case.buffers)))
            except RunError as error:
                found = [str(error)]
            faults += [f"{command}, {optimized=}: {fault}" for fault in found]
    assert faults == []


@cases(lambda case: case.refusal)
def test_refusals_are_as_stated(case, runner):
    with pytest.raises(RunError) as refusal:
        runner(run, case.model, [])
        runner(run, case.model, prepared(case)[1])
    assert case.refusal in str(refusal.value)


@cases(lambda case: case.lines("refused-if-optimized"))
def test_refusals_with_optimizations_are_as_stated(case, runner):
    with pytest.raises(RunError) as refusal:
        runner(run, case.model, prepared(case)[1], True, case.buffers)
    assert case.lines("refused-if-optimized")[0] in str(refusal.value)


@cases(lambda case: case.refusal == NO_KERNEL)
def test_types_agree_with_inference_where_there_is_no_kernel(case, runner):
    analysis, feeds = prepared(case)
    assert analysis.is_consistent
    for feed in feeds:
        inferred = runner(infer_at_load, with_sizes_of(exposing_all(case.model), feed))
        misinferred = {name: inferred.pop(name) for name in case.lines("misinferred")}
        assert type_faults(case, analysis, feed, inferred) == []
        for name, outline in misinferred.items():
            assert type_faults(case, analysis, feed, {name: outline}), f"the inference now agrees on {name}"


@cases(lambda case: case.is_in_error and not case.refusal)
def test_models_in_error_do_not_run(case, runner):
    try:
        runner(run, case.model, [])
    except RunError:
        return
    for feed in prepared(case)[1]:
        with pytest.raises(RunError):
            runner(run, case.model, [feed])
