"""Simplifies each model, loads the result in onnxruntime, and simplifies it again.

Exits with 1 if a model is refused, if its result does not load, or if the second run changes a byte.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import onnxruntime


def fault(program: str, model: Path) -> str | None:
    once, twice = model.with_name("once.onnx"), model.with_name("twice.onnx")
    for source, target in [(model, once), (once, twice)]:
        done = subprocess.run([program, "simplify", source, "-o", target], capture_output=True, text=True)
        if done.returncode:
            return f"{source.name} is refused: {done.stderr[:300]}"
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(once, options)
    except Exception as error:  # onnxruntime's errors share no base class.
        return f"the result does not load: {error}"
    return None if once.read_bytes() == twice.read_bytes() else "a second run changes the result"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--fill", required=True, help="a command that takes a model and writes it with its weights")
    parser.add_argument("--shapecheck", default="target/release/shapecheck")
    arguments, faults = parser.parse_args(), 0
    for path in arguments.models:
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model.onnx")
            subprocess.run([*shlex.split(arguments.fill), path, model], check=True)
            if found := fault(arguments.shapecheck, model):
                faults += 1
                print(f"{path.stem}: {found}", flush=True)
    print(f"{len(arguments.models) - faults} of {len(arguments.models)} models simplify, load and settle")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
