"""The models that `relax` writes for the cases, and the verdicts of `check --samples`, are held against runs."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import pytest

from .batches import BATCH, Interface, mixed_outputs, sample_faults
from .cases import FOLDER, Case, Command, all_cases
from .claims import Sizes, bind, wrong_types
from .compare import exposing_all, output_faults
from .feeds import Feed, declared_claim, feed_of_line
from .program import report
from .runner import run

CASES = all_cases()

both_ways = pytest.mark.parametrize("optimized", [False, True], ids=["plain", "optimized"])


def commands(is_wanted):
    found = [
        pytest.param(case, command, id=f"{case.name}:{number}")
        for case in CASES
        for number, command in enumerate(case.commands)
        if is_wanted(command)
    ]
    return pytest.mark.parametrize(("case", "command"), found)


def is_answered(command):
    return command.lines("exit") != ["2"]


relaxations = commands(lambda command: command.words[0] == "relax" and command.lines("exit") in ([], ["0"]))


@dataclass(frozen=True)
class Relaxed:
    model: onnx.ModelProto
    said: dict[str, Any]
    interface: Interface
    old: Sizes
    fixed: Feed
    """The inputs that `--value` gives, which only the original takes."""

    def sizes(self, batch: int, are_old: bool) -> Sizes:
        given = {self.interface.batch: batch} if self.interface.batch else {}
        return self.interface.sizes(self.old | given) if are_old else self.interface.sizes(given, avoided=self.old)


@cache
def relax(case: Case, command: Command) -> Relaxed:
    with TemporaryDirectory() as scratch:
        result = Path(scratch) / "relaxed.onnx"
        flags = [result if word == "OUT" else word for word in command.words[1:]]
        said = report("relax", case.path, *flags, folder=case.path.parent)
        assert result.exists(), said["diagnostics"]
        model = onnx.load(result)
    old = {axis["now"]: axis["was"] for axis in said["axes"] if isinstance(axis["was"], int)}
    values = dict(value.split("=") for flag, value in pairwise(command.words) if flag == "--value")
    fixed = {name: feed_of_line(case.model, f"{name}:={elements}")[name] for name, elements in values.items()}
    return Relaxed(model, said, Interface.of(model, said, said["batch"]), old, fixed)


def like(wanted, found):
    """A scalar output gains an axis for the batch."""
    is_scalar = {name for name, value in wanted.items() if isinstance(value, np.ndarray) and value.ndim == 0}
    return {name: value.reshape(()) if name in is_scalar else value for name, value in found.items()}


@relaxations
def test_relaxed_model_is_valid(case, command):
    onnx.checker.check_model(relax(case, command).model, full_check=True)


@relaxations
@both_ways
def test_relaxed_model_is_the_original_at_the_old_sizes(case, command, optimized, runner):
    relaxed = relax(case, command)
    feed = relaxed.interface.feed(relaxed.interface.sizes(relaxed.old)) | relaxed.fixed
    [wanted], [found] = (runner(run, model, [feed], optimized) for model in (case.model, relaxed.model))
    assert list(output_faults([wanted], [like(wanted, found)])) == []


@relaxations
@both_ways
def test_relaxed_batch_gives_what_its_samples_get_alone(case, command, optimized, runner):
    relaxed = relax(case, command)
    batch = relaxed.interface.batch
    for are_old in [True, False] if batch else []:
        sizes = relaxed.sizes(BATCH, are_old)
        feed = relaxed.interface.feed(sizes)
        # The original can run one sample only at its own lengths, and only if it was exported for one.
        single = case.model if are_old and relaxed.old.get(batch, 1) == 1 else relaxed.model
        [whole] = runner(run, relaxed.model, [feed], optimized)
        alone = runner(run, single, [each | relaxed.fixed for each in relaxed.interface.alone(feed)], optimized)
        assert list(sample_faults(whole, alone, relaxed.said["outputs"], sizes)) == []


@relaxations
def test_relaxed_model_has_its_declared_types_at_other_sizes(case, command, runner):
    relaxed = relax(case, command)
    sizes, graph = relaxed.sizes(BATCH, are_old=False), relaxed.model.graph
    claims = {value.name: declared_claim(value.type) for value in [*graph.value_info, *graph.output]}
    [results] = runner(run, exposing_all(relaxed.model), [relaxed.interface.feed(sizes)])
    values = {name: value for name, value in results.items() if name in claims}
    assert list(wrong_types(claims, values, bind(claims, values, sizes))) == []


def test_each_twin_has_a_case():
    assert [path for path in FOLDER.rglob("*.twin") if not path.with_suffix(".onnxtxt").exists()] == []


@pytest.mark.parametrize("case", [case for case in CASES if case.twin], ids=lambda case: case.name)
@both_ways
def test_relaxed_model_is_its_twin_at_all_lengths(case, optimized, runner):
    relaxed = relax(case, case.commands[0])
    # A constant that stays may show only beyond the old lengths.
    longer = {name: size if name == relaxed.interface.batch else 2 * size for name, size in relaxed.old.items()}
    batch = relaxed.old.get(relaxed.interface.batch or "", 1)
    all_sizes = [relaxed.sizes(batch, True), relaxed.sizes(batch, False), relaxed.interface.sizes(longer)]
    feeds = [relaxed.interface.feed(sizes) for sizes in all_sizes]
    wanted, found = (runner(run, model, feeds, optimized) for model in (case.twin, relaxed.model))
    assert list(output_faults(wanted, list(map(like, wanted, found)))) == []


@commands(lambda command: command.words[0] == "check" and "--samples" in command.words and is_answered(command))
def test_verdict_on_samples_is_borne_out(case, command, runner):
    said = report("check", case.path, *command.words[1:], folder=case.path.parent)
    check = said["samples"]
    if check["verdict"] not in ("apart", "mixed"):
        return
    interface = Interface.of(case.model, said, check["size"])
    sizes = interface.sizes({check["size"]: BATCH})
    feed = interface.feed(sizes)
    whole, *alone = runner(run, case.model, [feed, *interface.alone(feed)])
    if check["verdict"] == "apart":
        assert list(sample_faults(whole, alone, check["outputs"], sizes)) == []
    else:
        assert mixed_outputs(whole, alone) != []
