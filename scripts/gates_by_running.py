"""Holds `check --range`, `profile`, `frozen-size` and `fold --value` against runs in onnxruntime.

Each line of gates_by_running.txt has a model and flags with small ranges. The model is run at every point of that grid.
Exits with 1 if shapecheck says anything that the runs contradict.
"""

import argparse
import itertools
import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

Array = np.ndarray[Any, Any]
Grid = dict[str, range]
Point = tuple[int, ...]


def session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_reuse, options.log_severity_level = False, 4
    return onnxruntime.InferenceSession(path, options)


def parse_range(text: str) -> tuple[str, range]:
    name, values = text.split("=")
    ends, _, step = values.partition(":")
    least, greatest = ends.split("..")
    return name, range(int(least), int(greatest) + 1, int(step or 1))


def range_flags(grid: Grid) -> list[str]:
    return [f"--range={name}={axis[0]}..{axis[-1]}:{axis.step}" for name, axis in grid.items()]


def parts_of(grid: Grid, runs: set[Point]) -> Iterator[Grid]:
    """The whole grid, and along each axis through a point that runs: each longest stretch that runs, the same with
    one more point at either end, and every second point."""
    yield grid
    for through in [min(runs), max(runs)] if runs else []:
        single = {name: range(value, value + 1) for name, value in zip(grid, through, strict=True)}
        for position, (name, axis) in enumerate(grid.items()):
            works = [(*through[:position], value, *through[position + 1 :]) in runs for value in axis]
            for _, group in itertools.groupby(range(len(axis)), works.__getitem__):
                places = list(group)
                first, end = places[0], places[-1] + 1
                for part in (axis[first:end], axis[max(first - 1, 0) : end], axis[first : end + 1], axis[first::2]):
                    yield single | {name: part}


@dataclass
class Trial:
    program: str
    model: Path
    grid: Grid
    values: dict[str, str]
    flags: list[str]

    def __post_init__(self) -> None:
        self.session = session(self.model)
        self.declared = {it.name: it.type.tensor_type for it in onnx.load(self.model).graph.input}
        self.results = {point: self.run(self.feed_at(point)) for point in itertools.product(*self.grid.values())}
        self.runs = {point for point, outputs in self.results.items() if outputs is not None}

    def ask(self, command: str, *flags: str | Path, model: Path | None = None) -> Any:
        own = [] if model else [*self.flags, *(f"--value={name}={value}" for name, value in self.values.items())]
        words = [self.program, command, model or self.model, "--json", *own, *flags]
        done = subprocess.run(words, capture_output=True, text=True)
        if done.returncode > 1:
            raise SystemExit(done.stderr)
        return json.loads(done.stdout)

    def feed_at(self, point: Point) -> dict[str, Array]:
        pins = [f"--dim={name}={value}" for name, value in zip(self.grid, point, strict=True)]
        values = self.ask("infer", "--io", *pins)["values"]
        return self.feed({it["name"]: it["shape"] for it in values if not it["output"]})

    def feed(self, shapes: dict[str, list[int]]) -> dict[str, Array]:
        draw, feed = np.random.default_rng(0), {}
        for name, shape in shapes.items():
            dtype = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(self.declared[name].elem_type))
            elements = draw.random(shape) if dtype.kind == "f" else np.ones(shape)
            feed[name] = np.asarray(np.full(shape, int(self.values[name])) if name in self.values else elements, dtype)
        return feed

    def run(self, feed: dict[str, Array]) -> list[Array] | None:
        try:
            return list(self.session.run(None, feed))
        except Exception:  # onnxruntime's errors share no base class.
            return None

    def range_faults(self) -> Iterator[str]:
        parts = {tuple(part.items()) for part in parts_of(self.grid, self.runs)}
        self.verdicts = len(parts)
        for part in map(dict, parts):
            said, runs = self.ask("check", *range_flags(part))["range"], set(itertools.product(*part.values()))
            point = tuple(said["point"].get(name) for name in part)
            is_right = runs <= self.runs if said["verdict"] == "proved" else point in runs - self.runs
            if not is_right or said["verdict"] == "undecided":
                yield f"{shlex.join(range_flags(part))}: {said['verdict']} {said['point']}"

    def profile_faults(self) -> Iterator[str]:
        profile = self.ask("profile", *range_flags(self.grid))
        if "inputs" not in profile:
            yield from ["there is no profile, though some sizes run"] if self.runs else []
            return
        for end in ("min", "opt", "max"):
            if self.run(self.feed({it["name"]: it[end] for it in profile["inputs"]})) is None:
                yield f"the {end} shapes do not run"
        ends = [next(it for it in profile["sizes"] if it["name"] == name) for name in self.grid]
        least, most = (tuple(it[end] for it in ends) for end in ("min", "max"))
        # No point that runs lies beyond an end on every axis at once.
        if any(at != most and min(np.subtract(at, most)) >= 0 for at in self.runs):
            yield f"the max shapes could be larger than {most}"
        if any(at != least and max(np.subtract(at, least)) <= 0 for at in self.runs):
            yield f"the min shapes could be smaller than {least}"
        between = [
            at for at in self.results if all(it["min"] <= n <= it["max"] for it, n in zip(ends, at, strict=True))
        ]
        if not profile["holes"] and not self.runs.issuperset(between):
            yield "some sizes between the ends do not run, and it names none"
        for outputs in filter(None, map(self.results.get, between)):
            for largest, real in zip(profile["outputs"], outputs, strict=True):
                if largest["bytes"] is not None and largest["bytes"] < real.nbytes:
                    yield f"{largest['name']} is {real.shape}, which is more than {largest['type']}"

    def frozen_faults(self) -> Iterator[str]:
        warnings = [it["message"] for it in self.ask("check")["diagnostics"] if it["code"] == "frozen-size"]
        self.frozen = [message.split(" only where ")[1] for message in warnings]
        for condition, point in itertools.product(self.frozen, self.runs):
            if not eval(condition, dict(zip(self.grid, point, strict=True))):
                yield f"it runs at {point}, and not only where {condition}"

    def fold_faults(self) -> Iterator[str]:
        path = self.model.with_name("folded.onnx")
        if self.ask("fold", "-o", path)["after"]["operators"].get("If"):
            yield "the folded model has an If"
        if any(it["precision"] not in ("static", "symbolic") for it in self.ask("infer", "--io", model=path)["values"]):
            yield "an output of the folded model is not exact"
        folded = session(path)
        for point in self.runs:
            outputs = folded.run(
                None, {name: it for name, it in self.feed_at(point).items() if name not in self.values}
            )
            pairs = zip(outputs, self.results[point] or [], strict=True)
            if not all(a.shape == b.shape and np.allclose(a, b, 1e-4, 1e-5) for a, b in pairs):
                yield f"the folded model gives other outputs at {point}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--fill", required=True, help="a command that takes a model and writes it with its weights")
    parser.add_argument("--only", default="", help="a part of a model's name")
    parser.add_argument("--shapecheck", default="target/release/shapecheck")
    arguments, own = parser.parse_args(), argparse.ArgumentParser()
    own.add_argument("--range", nargs="+", type=parse_range)
    own.add_argument("--value", nargs="+", type=lambda text: text.split("="), default=[])
    lines = (shlex.split(line, comments=True) for line in Path(__file__).with_suffix(".txt").read_text().splitlines())
    chosen, failed = [words for words in lines if words and arguments.only in words[0]], 0
    for name, *words in chosen:
        known, flags = own.parse_known_args(words)
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model.onnx")
            subprocess.run([*shlex.split(arguments.fill), arguments.corpus / f"{name}.onnx", model], check=True)
            trial = Trial(arguments.shapecheck, model, dict(known.range), dict(known.value), flags)
            faults = [*trial.range_faults(), *trial.profile_faults(), *trial.frozen_faults()]
            faults += trial.fold_faults() if trial.values else []
        frozen = "".join(f"; frozen at {condition}" for condition in trial.frozen)
        print(f"{name}: {len(trial.runs)} of {len(trial.results)} points run, {trial.verdicts} verdicts{frozen}")
        print("".join(f"  WRONG {fault}\n" for fault in faults), end="", flush=True)
        failed += bool(faults) or not trial.runs
    print(f"{len(chosen) - failed} of {len(chosen)} lines agree with onnxruntime")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
