"""Records what a release offers, for the guards to hold later versions to.

    python -m tests.released.record CHECKOUT NAME

`CHECKOUT` is a folder with the release's source, and `NAME` its commit.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

from . import rust_api, stored, surface

HERE = Path(__file__).parent


def main(checkout: Path, name: str) -> None:
    subprocess.run(["cargo", "build", "--quiet", "--package", "shapecheck-cli"], cwd=checkout, check=True)
    program = checkout / "target/debug/shapecheck"
    (HERE / "api.rs").write_text(rust_api.source(checkout))
    (HERE / "flags.txt").write_text("".join(f"{line}\n" for line in sorted(set(surface.flags(program)))))
    (HERE / "python.txt").write_text(python_names(checkout))
    shutil.copyfile(checkout / "docs/schema.json", HERE / "schema.json")
    store(program, HERE / "stored" / name)


def python_names(checkout: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["maturin", "build", "--quiet", "--out", folder], cwd=checkout, check=True)
        (wheel,) = Path(folder).glob("*.whl")
        subprocess.run([sys.executable, "-m", "zipfile", "--extract", wheel, folder], check=True)
        # The release's package comes before one that is installed.
        command: list[str | Path] = [sys.executable, HERE / "surface.py"]
        return subprocess.run(command, env={"PYTHONPATH": folder}, capture_output=True, text=True, check=True).stdout


def store(program: Path, release: Path) -> None:
    release.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        stored.prepare(folder, release)
        write_model_with_data_file(folder / "outside.onnx")
        said = {name: stored.run(program, arguments, folder) for name, arguments in stored.commands().items()}
        for written in [*folder.glob("*.onnx"), *folder.glob("*.data")]:
            if not written.name.startswith("again"):
                (release / written.name).write_bytes(written.read_bytes())
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(outcome)}" for name, outcome in said.items())
    (release / "documents.json").write_text(f"{{\n{lines}\n}}\n")


def write_model_with_data_file(path: Path) -> None:
    """Its weights fold once, and fold again when `n` is pinned, which takes reading the data file of the first fold."""
    model = parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
        outside (float[n] x) => (y) { t = Transpose(w)  n = Size(x)  f = Cast<to = 1>(n)  y = Mul(t, f) }""")
    model.graph.initializer.append(numpy_helper.from_array(np.arange(272, dtype=np.float32).reshape(16, 17), "w"))
    onnx.save(model, path, save_as_external_data=True, location="outside.data")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
