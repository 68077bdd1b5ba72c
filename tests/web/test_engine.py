"""The site's WebAssembly against the command, under node, which is quick enough for every model."""

import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
GROUPS = {"cases": (HERE.parent / "cases", "*/*.onnxtxt"), "large_sizes": (HERE / "large", "*.onnxtxt")}
if "SITE_MODELS" in os.environ:
    GROUPS["real_models"] = (Path(os.environ["SITE_MODELS"]), "*.onnx")


@pytest.mark.parametrize("group", GROUPS)
def test_every_page_equals_that_of_the_command(folder, shapecheck, group):
    root, pattern = GROUPS[group]
    models = sorted(root.glob(pattern))
    compared = subprocess.run(
        ["node", HERE / "compare.js", folder, shapecheck, *models], capture_output=True, text=True
    )
    assert compared.returncode == 0, compared.stdout + compared.stderr
