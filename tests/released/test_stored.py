"""What people stored with a release still opens, and the JSON that they read still says the same."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from tests.runtime.program import SHAPECHECK

from .stored import commands, losses, prepare, run

RELEASES = sorted((Path(__file__).parent / "stored").iterdir())


def documents(release):
    return json.loads((release / "documents.json").read_text())


@pytest.mark.parametrize(
    ("release", "name"),
    [pytest.param(release, name, id=f"{release.name}-{name}") for release in RELEASES for name in documents(release)],
)
def test_a_command_says_what_it_said(release, name, tmp_path):
    # Each command gets the files as the release wrote them, and not as an earlier command of today did.
    prepare(tmp_path, release)
    assert list(losses(documents(release)[name], run(SHAPECHECK, commands()[name], tmp_path))) == []


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_stored_data_file_is_read_whole(release, tmp_path):
    prepare(tmp_path, release)
    run(SHAPECHECK, ["fold", "inside.onnx", "-o", "again.onnx", "--dim", "n=3"], tmp_path)
    (result,) = onnx.load(tmp_path / "again.onnx").graph.initializer
    assert np.array_equal(numpy_helper.to_array(result), 3 * np.arange(272).reshape(16, 17).T)


def test_a_lost_key_or_another_value_is_a_loss():
    old = {"sizes": [1, "n"], "message": "too long", "node": None}
    assert list(losses(old, {**old, "message": "over the limit", "more": 1})) == []
    assert list(losses(old, {"sizes": [1, "m"], "message": None})) == [
        "/sizes/1 was 'n', and is 'm'",
        "/message was 'too long', and is None",
        "/node is gone",
    ]
