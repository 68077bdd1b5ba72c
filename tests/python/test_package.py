import importlib.metadata
import subprocess
import sys
import sysconfig
from pathlib import Path

import onnx
import pytest

import shapecheck
from support import CLASH, dense, text

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "command", [[Path(sysconfig.get_path("scripts"), "shapecheck")], [sys.executable, "-m", "shapecheck"]]
)
def test_the_command(command, tmp_path):
    def run(*arguments, input=None):
        return subprocess.run([*command, *arguments], capture_output=True, input=input)

    assert shapecheck.__version__ == importlib.metadata.version("onnx-shapecheck")
    assert run("--version").stdout.decode().split() == ["shapecheck", shapecheck.__version__]
    assert b"float[2*n, 32]" in run("-", input=dense().SerializeToString()).stdout
    (tmp_path / "bad.onnxtxt").write_text(text(CLASH))
    assert [run("check", tmp_path / name).returncode for name in ("bad.onnxtxt", "missing.onnx")] == [1, 2]


def test_it_needs_no_other_package(tmp_path):
    onnx.save(dense(), tmp_path / "m.onnx")
    script = """
import sys
sys.modules.update(dict.fromkeys(["onnx", "onnxruntime", "numpy", "sympy", "google", "typing_extensions"]))
import shapecheck, shapecheck.shape_inference, shapecheck.symbolic_shape_infer
shapecheck.shape_inference.infer_shapes_path("m.onnx")
print(shapecheck.analyze("m.onnx")["y"])
shapecheck.verify("m.onnx", {})
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "float[2*n, 32]\n"
    assert "verify needs onnxruntime" in done.stderr


def test_it_is_typed():
    assert {"py.typed", "_native.pyi"} <= {path.name for path in Path(shapecheck.__file__).parent.iterdir()}


def follow(page):
    command = [sys.executable, ROOT / "scripts/follow_manual.py", page]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_manual_shows_what_happens():
    done = follow(ROOT / "docs/python.md")
    assert done.returncode == 0, done.stdout


def test_a_manual_that_is_wrong_fails(tmp_path):
    examples = ["console\n$ shapecheck --version\nshapecheck 0.0\n$ echo $?\n0", "pycon\n>>> 1\n2"]
    (tmp_path / "page.md").write_text("".join(f"```{example}\n```\n" for example in examples))
    done = follow(tmp_path / "page.md")
    assert done.returncode == 1 and done.stdout.endswith("1 passed, 2 failed\n")
