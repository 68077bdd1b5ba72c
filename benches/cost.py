"""Times `shapecheck cost` and `shapecheck report` as whole commands, for the figures in docs/performance.md."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def milliseconds(command: list[str | Path]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return 1000 * (time.perf_counter() - start)


def summarize(label: str, by_model: dict[str, float]) -> None:
    largest = max(by_model, key=by_model.__getitem__)
    print(f"{label}: median {statistics.median(by_model.values()):.0f}, most {by_model[largest]:.0f} ({largest})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--shapecheck", default="target/release/shapecheck")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    times: dict[str, dict[str, float]] = {"cost": {}, "report": {}}
    lengths = {}
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "report.html"
        for model in arguments.models:
            for name, flags in {"cost": [], "report": ["-o", str(page)]}.items():
                runs = (milliseconds([arguments.shapecheck, name, model, *flags]) for _ in range(arguments.runs))
                times[name][model.stem] = statistics.median(runs)
            lengths[model.stem] = page.stat().st_size / 1024
    for name, by_model in times.items():
        summarize(f"{name}, ms", by_model)
    summarize("page, KiB", lengths)


if __name__ == "__main__":
    main()
