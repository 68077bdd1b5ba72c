"""Times each drop-in beside the function that it replaces, in one process, for the table in docs/performance.md."""

import argparse
import contextlib
import logging
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import onnx
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference as Theirs

from shapecheck import shape_inference
from shapecheck.symbolic_shape_infer import SymbolicShapeInference as Ours

Job = Callable[[], object]


def milliseconds(job: Job) -> float:
    start = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - start)


def race(ours: Job, theirs: Job, rounds: int) -> tuple[str, bool]:
    """The medians as a cell, and whether ours is the faster. A failure counts with the time that it took."""
    failures = set()

    def tolerant() -> None:
        try:
            theirs()
        except Exception:
            failures.add(" (fails)")

    pairs = [(milliseconds(ours), milliseconds(tolerant)) for _ in range(rounds)]
    a, b = (statistics.median(side) for side in zip(*pairs, strict=True))
    return f"{a:.0f} / {b:.0f}{''.join(failures)}", bool(a < b)


def measure(path: Path, rounds: int) -> bool:
    model = onnx.load(path, load_external_data=False)
    results = [
        race(lambda: shape_inference.infer_shapes(model), lambda: onnx.shape_inference.infer_shapes(model), rounds),
        race(
            lambda: shape_inference.infer_shapes_path(path, "ours.onnx"),
            lambda: onnx.shape_inference.infer_shapes_path(path, "theirs.onnx"),
            rounds,
        ),
        race(lambda: Ours.infer_shapes(model), lambda: Theirs.infer_shapes(model), 3),
    ]
    print(f"| {path.stem} | {' | '.join(cell for cell, _ in results)} |", flush=True)
    return all(is_faster for _, is_faster in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--rounds", type=int, default=11)
    arguments = parser.parse_args()
    logging.disable()
    print("| Model | `infer_shapes` | `infer_shapes_path` | `SymbolicShapeInference` |\n|---|--:|--:|--:|")
    # onnxruntime writes into the working folder when it gives up.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        wins = [measure(path, arguments.rounds) for path in arguments.models]
    return int(not all(wins))


if __name__ == "__main__":
    sys.exit(main())
