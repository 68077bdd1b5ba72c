"""Times each Python drop-in beside the function that it replaces, in one process."""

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


def race(title: str, ours: Job, theirs: Job, rounds: int) -> bool:
    """Prints the medians, and says whether ours is the faster. A failure counts with the time that it took."""
    failures = set()

    def tolerant() -> None:
        try:
            theirs()
        except Exception as error:
            failures.add(f"  fails with {type(error).__name__}")

    pairs = [(milliseconds(ours), milliseconds(tolerant)) for _ in range(rounds)]
    a, b = (statistics.median(side) for side in zip(*pairs, strict=True))
    print(f"  {title:24} {a:8.1f} ms {b:9.1f} ms {b / a:7.1f}x{''.join(failures)}", flush=True)
    return bool(a < b)


def measure(path: Path, rounds: int) -> bool:
    print(f"{path.name:28} {'ours':>9} {'theirs':>12}")
    model = onnx.load(path, load_external_data=False)
    wins = [
        race(
            "infer_shapes",
            lambda: shape_inference.infer_shapes(model),
            lambda: onnx.shape_inference.infer_shapes(model),
            rounds,
        ),
        race(
            "infer_shapes_path",
            lambda: shape_inference.infer_shapes_path(path, "ours.onnx"),
            lambda: onnx.shape_inference.infer_shapes_path(path, "theirs.onnx"),
            rounds,
        ),
        race("SymbolicShapeInference", lambda: Ours.infer_shapes(model), lambda: Theirs.infer_shapes(model), 3),
    ]
    return all(wins)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--rounds", type=int, default=11)
    arguments = parser.parse_args()
    logging.disable()
    # onnxruntime writes into the working folder when it gives up.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        wins = [measure(path, arguments.rounds) for path in arguments.models]
    return int(not all(wins))


if __name__ == "__main__":
    sys.exit(main())
