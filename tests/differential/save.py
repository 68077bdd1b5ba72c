"""Writes a failing case as a test in ONNX text."""

import random
from pathlib import Path

import onnx

from .case import Case, Run
from .forms import EVERY_OUTPUT, SOME_OUTPUTS
from .formulas import evaluate
from .graphs import with_last_outputs, with_some_outputs
from .runtime import Runtime
from .verdict import Failure


def _fit(case: Case, runs: list[Run], observed: list[int]) -> str:
    """A constant, or a symbol plus a constant, that gives the size in every run, or else `?`."""
    candidates = [str(observed[0])]
    for symbol in case.symbols:
        offset = observed[0] - runs[0].sizes[symbol]
        candidates.append(f"{symbol} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else symbol)
    return next((each for each in candidates if [evaluate(each, run.sizes) for run in runs] == observed), "?")


def _expectation(case: Case, runs: list[Run], name: str) -> str:
    shapes = [run.values[name].shapes[0] for run in runs]
    element = runs[0].values[name].kind.removeprefix("tensor(").removesuffix(")")
    if len(set(map(len, shapes))) > 1:
        return f"expect {name}: {element}[*]"
    dims = [_fit(case, runs, list(observed)) for observed in zip(*shapes, strict=True)]
    return f"expect {name}: {element}[{', '.join(dims)}]"


def _with_expectations(runtime: Runtime, case: Case, failure: Failure) -> tuple[onnx.ModelProto, list[str]]:
    runs, _ = case.explore(runtime, random.Random(0), attempts=200)
    # What a runtime does with a written model can depend on which values are outputs.
    narrowed = with_some_outputs if failure.claimed.startswith(SOME_OUTPUTS) else with_last_outputs
    model = case.model if failure.claimed.startswith(EVERY_OUTPUT) else narrowed(case.model)
    lines = [f"The expected types are fitted to {len(runs)} runs. Replace each ? that has a formula."]
    for value in model.graph.output:
        seen = [run.values[value.name] for run in runs]
        if seen and all(each.kind.startswith("tensor") and each.shapes for each in seen):
            lines.append(_expectation(case, runs, value.name))
    return model, lines


def save(runtime: Runtime, case: Case, failure: Failure, origin: str, path: Path) -> None:
    model, expectations = (failure.exhibit, []) if failure.exhibit else _with_expectations(runtime, case, failure)
    head = [
        f"{failure.group}, from {origin}",
        "sizes: " + ", ".join(f"{name} = {case.sizes[name]}" for name in case.symbols),
        *(f"fed: {name} = {feed.fixed.tolist()}" for name, feed in case.inputs.items() if feed.fixed is not None),
        f"claimed: {' '.join(failure.claimed.split())}",
        f"seen: {' '.join(failure.seen.split())}",
        *expectations,
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".tmp")
    draft.write_text("".join(f"# {line}\n" for line in head) + onnx.printer.to_text(model) + "\n")
    draft.replace(path)
