"""The JSON Schema only grows, and is true of what the commands print."""

import copy
import json
from pathlib import Path

import jsonschema
import pytest

from tests.runtime.program import SHAPECHECK

from .schema import breaks
from .stored import commands, prepare, run

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "schema.json").read_text())
CURRENT = json.loads((HERE.parents[1] / "docs/schema.json").read_text())


def test_the_schema_only_grows():
    assert breaks(RELEASED, CURRENT) == []


EXAMPLE = str(HERE.parents[1] / "docs/example.onnxtxt")
# Documents, and parts of them, that no stored command makes.
UNSTORED = [
    ["ops"],
    ["profile", EXAMPLE, "--range", "batch=1..2,height=1..9,width=2", "--for", "trtexec"],
    ["profile", EXAMPLE, "--range", "batch=1..2,height=3,width=2"],
    ["check", EXAMPLE, "--range", "batch=1..2,height=1..9,width=2"],
    ["explain", EXAMPLE, "down"],
]


@pytest.mark.parametrize("arguments", [*commands().values(), *UNSTORED], ids=lambda words: words[0])
def test_a_document_fits_the_schema_of_its_command(arguments, tmp_path):
    prepare(tmp_path, max((HERE / "stored").iterdir()))
    schema = {**CURRENT, "anyOf": [{"$ref": f"#/$defs/{arguments[0]}"}]}
    document = run(SHAPECHECK, arguments, tmp_path)["document"]
    jsonschema.validate(document, schema)
    del document["format"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, schema)


def test_a_lost_key_or_a_new_kind_of_value_is_a_break():
    changed = copy.deepcopy(RELEASED)
    summary, value = changed["$defs"]["Summary"], changed["$defs"]["Value"]
    summary["properties"]["more"] = {"type": "string"}
    assert breaks(RELEASED, changed) == []
    del summary["properties"]["exact"]
    summary["required"] = []
    value["properties"]["name"]["type"] = ["string", "null"]
    assert breaks(RELEASED, changed) == [
        "infer/summary/computed may be missing",
        "infer/summary/exact is gone",
        "infer/values/*/name may be null",
    ]
