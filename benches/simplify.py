"""Compares `shapecheck simplify` with onnxslim, onnxsim and onnxscript, for the tables in docs/performance.md."""

import argparse
import collections
import contextlib
import logging
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime.transformers.optimizer import optimize_by_fusion

Feed = dict[str, np.ndarray]

ONNXSCRIPT = "import onnx, onnxscript.optimizer as o, sys; onnx.save(o.optimize(onnx.load(sys.argv[1])), sys.argv[2])"
PEERS = {"onnxslim": ["onnxslim"], "onnxsim": ["onnxsim"], "onnxscript": [sys.executable, "-c", ONNXSCRIPT]}
TOOLS = ["shapecheck", *PEERS]


@dataclass
class Result:
    path: Path
    seconds: float = 0
    latency: float = 0
    error: float = 0
    """The largest difference from an output of the original, as a share of that output's largest element."""


def nodes(graph: onnx.GraphProto) -> int:
    """Constant nodes do no work, so they are left out."""
    return sum((node.op_type != "Constant") + sum(nodes(it.g) for it in node.attribute) for node in graph.node)


def fusions(path: Path) -> collections.Counter[str]:
    """What onnxruntime's transformer optimiser makes of a model."""
    model, kind = onnx.load(path), "gpt2" if "gpt2" in path.parent.name else "bert"
    try:
        with contextlib.chdir(path.parent):  # It leaves files behind.
            fused = optimize_by_fusion(model, kind).model
    except (AttributeError, IndexError):  # It fails so on a graph that has only a part of a pattern.
        return collections.Counter()
    return collections.Counter(node.op_type for node in fused.graph.node if node.domain)


def simplify(tool: str, source: Path, target: Path, repeats: int) -> Result:
    command = [*PEERS[tool], source, target] if tool in PEERS else [tool, "simplify", source, "-o", target]
    times = []
    for _ in range(repeats):
        target.unlink(missing_ok=True)
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return Result(target, min(times))


def feed_of(path: Path, sizes: dict[str, int]) -> Feed:
    draw, feed = np.random.default_rng(0), {}
    for value in onnx.load(path, load_external_data=False).graph.input:
        dims, dtype = value.type.tensor_type.shape.dim, value.type.tensor_type.elem_type
        if missing := [dim.dim_param for dim in dims if not dim.dim_value and dim.dim_param not in sizes]:
            raise SystemExit(f"{path}: the input {value.name} needs a --dim for {missing}")
        shape, kind = (
            [dim.dim_value or sizes[dim.dim_param] for dim in dims],
            onnx.helper.tensor_dtype_to_np_dtype(dtype),
        )
        feed[value.name] = (draw.random(shape) if kind.kind == "f" else np.ones(shape)).astype(kind)
    return feed


def time_runs(results: list[Result], feed: Feed, seconds: float) -> None:
    """The models take turns, so that a slow moment of the machine meets them all. The first is the original."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    sessions = [onnxruntime.InferenceSession(result.path, options) for result in results]
    outputs = [session.run(None, feed) for session in sessions]
    times: list[list[float]] = [[] for _ in sessions]
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(times[0]) < 10:
        for own, session in zip(times, sessions, strict=True):
            start = time.perf_counter()
            session.run(None, feed)
            own.append(time.perf_counter() - start)
    for result, own, got in zip(results, times, outputs, strict=True):
        result.latency = statistics.median(own)
        result.error = max(float(abs(a - b).max() / abs(b).max()) for a, b in zip(got, outputs[0], strict=True))


def row(model: str, tool: str, result: Result, original: Result, wanted: collections.Counter[str]) -> str:
    lost = ", ".join(f"{count} {name}" for name, count in (wanted - fusions(result.path)).items()) if wanted else ""
    count = nodes(onnx.load(result.path, load_external_data=False).graph)
    # A tool may put the weights in a file beside the model.
    size = sum(file.stat().st_size for file in result.path.parent.glob(f"{result.path.name}*"))
    cells = [model, tool, count, f"{size / 1000:,.0f}", f"{result.seconds * 1000:,.0f}" if result.seconds else ""]
    cells += [f"{result.latency / original.latency:.2f}", f"{result.error:.0e}" if result.error else 0, lost]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="On the PATH: shapecheck, onnxslim, onnxsim.")
    parser.add_argument("models", nargs="+", type=Path, help="models with their weights inline")
    parser.add_argument("--dim", action="append", default=[], metavar="NAME=SIZE", help="to run each input size at")
    parser.add_argument("--repeats", type=int, default=2, help="of each command; the best counts (%(default)s)")
    parser.add_argument("--seconds", type=float, default=5, help="for the runs of each model (%(default)s)")
    args = parser.parse_args()
    sizes = {name: int(size) for name, _, size in (pin.rpartition("=") for pin in args.dim)}
    logging.disable(logging.CRITICAL)
    print("| Model | Tool | Nodes | kB | ms | Latency | Error | Fusions lost |\n|---|---|--:|--:|--:|--:|--:|---|")
    table = []
    for path in args.models:
        with tempfile.TemporaryDirectory(suffix=path.stem) as folder:
            (original := Result(Path(folder, "original.onnx"))).path.write_bytes(path.read_bytes())
            results = [simplify(tool, original.path, Path(folder, f"{tool}.onnx"), args.repeats) for tool in TOOLS]
            time_runs([original, *results], feed_of(path, sizes), args.seconds)
            wanted = fusions(original.path)
            for tool, result in zip(["original", *TOOLS], [original, *results], strict=True):
                print(row(path.stem if result is original else "", tool, result, original, wanted), flush=True)
            table.append([(it.seconds / results[0].seconds, it.latency / original.latency) for it in results])
    print("\nGeometric means:")
    for tool, column in zip(TOOLS, zip(*table, strict=True), strict=True):
        seconds, latency = map(statistics.geometric_mean, zip(*column, strict=True))
        print(f"{tool} takes {seconds:.0f} times shapecheck's time, and its result {latency:.2f} times the original's")


if __name__ == "__main__":
    main()
