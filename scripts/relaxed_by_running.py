"""Pins dynamic models with `fold`, relaxes them again, and compares the results with the originals in onnxruntime.

Each model has a JSON file beside it whose `runs` list the input shapes at which it runs. Axis 0 is taken for the batch.

| Trial | Pinned at | Compared |
|---|---|---|
| apart | Nothing | If `check --samples` proves the original, a batch of three with three runs |
| batch | A batch of 1 | A batch of three with three runs of the original |
| pairs | A batch of 2 | The same |
| sizes | The first run | With all its free axes freed, the result with the original at another run |

Exits with 1 if a result is wrong or does not run, or if fewer than `--min-right` models are right in the trial `batch`.
A result that only differs at other sizes is counted apart, since pinning may have removed what the original does there.
"""

import argparse
import collections
import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

Feed = dict[str, Any]
Shapes = dict[str, list[int]]
SAMPLES = 3


class Skipped(Exception):
    """The trial says nothing of this model. The first argument is the word for the tally."""


def runner(path: Path) -> Callable[[Feed], list[Any]]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.enable_mem_reuse = 4, False
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    return lambda feed: list(session.run(None, feed))


def agree(got: Any, wanted: Any) -> bool:
    if isinstance(wanted, list):  # The maps of a ZipMap.
        got, wanted = (np.array([[*row.values()] for row in rows]) for rows in (got, wanted))
    if got.size != wanted.size or wanted.dtype.kind != "f":
        return bool(np.array_equal(got.ravel(), wanted.ravel()))
    scale = float(np.abs(wanted[np.isfinite(wanted)]).max(initial=0))
    tolerance = 2e-2 if wanted.dtype == np.float16 else 1e-3
    return bool(np.allclose(got.ravel(), wanted.ravel(), 0, tolerance * scale + 1e-7, equal_nan=True))


def part(value: Any, place: dict[str, Any], at: int) -> Any:
    if place["axis"] is None or isinstance(value, list):
        return value if place["axis"] is None else value[at : at + 1]
    runs = int(np.prod(value.shape[: place["axis"]])) * place["runs"]
    return value.reshape(runs, SAMPLES, -1)[:, at]


class Case:
    def __init__(self, program: str, model: Path, runs: list[Shapes]) -> None:
        self.program, self.model, self.runs, self.original = program, model, runs, runner(model)
        declared = onnx.load(model, load_external_data=False).graph.input
        self.elems = {it.name: it.type.tensor_type.elem_type for it in declared}
        inputs = self.ask("infer", model, "--io")["values"]
        self.declared = {it["name"]: it["shape"] for it in inputs if it["name"] in runs[0] and it["shape"]}
        self.batched = [name for name, shape in self.declared.items() if isinstance(shape[0], str)]
        if len({runs[0][name][0] for name in self.batched}) != 1:
            raise Skipped("no batch", "the inputs have no free axis 0 in common")
        self.draw = np.random.default_rng(0)

    def ask(self, *words: str | Path) -> Any:
        done = subprocess.run([self.program, *words, "--json"], capture_output=True, text=True)
        if done.returncode > 1:
            raise RuntimeError(done.stderr)
        return json.loads(done.stdout)

    def types(self, shapes: dict[str, Any]) -> list[str]:
        elems = {name: onnx.TensorProto.DataType.Name(self.elems[name]).lower() for name in shapes}
        return [f"--input={name}={elems[name]}[{','.join(map(str, shape))}]" for name, shape in shapes.items()]

    def at_batch(self, size: Any) -> Shapes:
        return {name: [size, *shape[1:]] if name in self.batched else shape for name, shape in self.runs[0].items()}

    def feed(self, shapes: Shapes) -> Feed:
        def elements(name: str, shape: list[int]) -> Any:
            dtype = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(self.elems[name]))
            if dtype.kind == "f":
                return self.draw.standard_normal(shape).astype(dtype)
            # A mask or a length that is all 0 is no input that a model expects.
            numbers = np.ones(shape, int) if len(shape) < 2 else (self.draw.random(shape) < 0.7) * 1
            numbers[..., :1] = 1
            return numbers.astype(str).astype(object) if dtype.kind == "O" else numbers.astype(dtype)

        return {name: elements(name, shape or [1]).reshape(shape) for name, shape in shapes.items()}

    def wanted(self, feed: Feed) -> list[Any]:
        try:
            once, twice = self.original(feed), self.original(feed)
        except Exception as error:  # onnxruntime's errors share no base class.
            raise Skipped("not run", "the original refuses the feed") from error
        if not all(map(agree, once, twice)):
            raise Skipped("not run", "the original draws random numbers")
        return once

    def relaxed(self, pinned: Shapes, freed: dict[str, Any]) -> tuple[Path, Any]:
        static, result = self.model.with_name("static.onnx"), self.model.with_name("relaxed.onnx")
        if self.ask("fold", self.model, "-o", static, *self.types(pinned))["output"] is None:
            raise Skipped("not run", "the original does not run at those sizes")
        said = self.ask("relax", static, "-o", result, *self.types(freed))
        if said["output"] is None:
            raise Skipped("refused", said["diagnostics"][0]["message"])
        return result, said

    def by_sample(self, run: Callable[[Feed], list[Any]], places: list[dict[str, Any]]) -> bool:
        if not all(isinstance(place["runs"], int) for place in places):
            raise Skipped("not run", "an output runs through the batch a varying number of times")
        feed = self.feed(self.at_batch(SAMPLES))
        own = [
            {it: fed[at : at + 1] if it in self.batched else fed for it, fed in feed.items()} for at in range(SAMPLES)
        ]
        alone, together = [self.wanted(sample) for sample in own], run(feed)
        outputs = list(enumerate(zip(together, places, strict=True)))
        return all(
            agree(part(*output, at), alone[at][position]) for position, output in outputs for at in range(SAMPLES)
        )

    def apart(self) -> bool:
        names = {self.declared[name][0] for name in self.batched}
        first = self.declared[self.batched[0]][0]
        ties = [f"--dim={name}={first}" for name in names - {first}]
        said = self.ask("check", self.model, "--samples", first, *ties)["samples"]
        if said["verdict"] != "apart":
            raise Skipped(said["verdict"], f"{said['operator']} {said['reason']}")
        return self.by_sample(self.wanted, said["outputs"])

    def batch(self, size: int = 1) -> bool:
        result, said = self.relaxed(self.at_batch(size), {name: self.at_batch("batch")[name] for name in self.batched})
        return self.by_sample(runner(result), said["outputs"])

    def pairs(self) -> bool:
        return self.batch(2)

    def sizes(self) -> bool:
        pinned = self.at_batch(1)
        others = [
            {it: [1, *shape[1:]] if it in self.batched else shape for it, shape in run.items()} for run in self.runs
        ]
        if (other := next((run for run in others if run != pinned), None)) is None:
            raise Skipped("no lengths", "only the batch varies")
        freed = {name: [1, *shape[1:]] if name in self.batched else shape for name, shape in self.declared.items()}
        result, said = self.relaxed(pinned, freed)
        run, feeds = runner(result), [self.feed(pinned), self.feed(other)]
        at_old, at_other = (all(map(agree, self.wanted(feed), run(feed))) for feed in feeds)
        if at_old and not at_other:
            is_warned = any(it["code"] == "kept-padding" for it in said["diagnostics"])
            raise Skipped("warned" if is_warned else "differs", "the pinned file has lost what happens at other sizes")
        return at_old


def outcome(trial: Callable[[], Any]) -> tuple[str, str]:
    try:
        return ("right", "") if trial() else ("wrong", "other outputs")
    except Skipped as skipped:
        return skipped.args[0], skipped.args[1]
    except Exception as error:  # onnxruntime's errors share no base class.
        return "broken", str(error)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--fill", required=True, help="a command that takes a model and writes it with its weights")
    parser.add_argument("--trials", default="apart,batch,pairs,sizes")
    parser.add_argument("--min-right", type=int, default=0)
    parser.add_argument("--shapecheck", default="target/release/shapecheck")
    arguments = parser.parse_args()
    tallies = {trial: collections.Counter[str]() for trial in arguments.trials.split(",")}
    for path in arguments.models:
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model.onnx")
            subprocess.run([*shlex.split(arguments.fill), path, model], check=True)
            try:
                case = Case(arguments.shapecheck, model, json.loads(path.with_suffix(".json").read_text())["runs"])
            except Skipped as skipped:
                print(f"{path.stem:28} {skipped.args[1]}")
                continue
            for trial, tally in tallies.items():
                word, why = outcome(getattr(case, trial))
                tally[word] += 1
                if why:
                    print(f"{path.stem:28} {trial:6} {word:10} {' '.join(why.split())[:160]}", flush=True)
    for trial, tally in tallies.items():
        print(f"{trial}: {', '.join(f'{count} {word}' for word, count in tally.most_common())}")
    faults = sum(tally["wrong"] + tally["broken"] for tally in tallies.values())
    return int(faults > 0 or tallies.get("batch", collections.Counter())["right"] < arguments.min_right)


if __name__ == "__main__":
    sys.exit(main())
