"""Python gives what the command gives."""

import json
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

import shapecheck
from shapecheck import analyze
from support import CLASH, dense, parse

DOCS = Path(__file__).parents[2] / "docs"
UNET, STATIC = str(DOCS / "example.onnxtxt"), str(DOCS / "static.onnxtxt")
RANGES, RANGE_FLAGS = (
    {"batch": (1, 4), "height": (33, 99), "width": 8},
    ["--range", "batch=1..4,height=33..99,width=8..8"],
)


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "shapecheck", *map(str, arguments)], capture_output=True).stdout


@pytest.mark.parametrize(
    ("flags", "document"),
    [
        (["infer"], lambda it: it.infer()),
        (["check"], lambda it: it.check()),
        (["check", *RANGE_FLAGS, "--samples", "batch"], lambda it: it.check(RANGES, samples="batch")),
        (["explain"], lambda it: it.explain()),
        (["explain", "scores"], lambda it: it.explain("scores")),
        (["explain", "skip"], lambda it: it.explain("skip")),
        (
            ["profile", *RANGE_FLAGS, "--opt", "batch=1", "--for", "trtexec"],
            lambda it: it.profile(RANGES, {"batch": 1}, tool="trtexec"),
        ),
        (
            ["profile", "--range", "batch=1..1,height=3..3,width=8..8"],
            lambda it: it.profile({**RANGES, "batch": 1, "height": 3}),
        ),
        (["cost"], lambda it: it.cost()),
        (
            ["cost", "--sweep", "batch=1", "--sweep", "height=2,3", "--sweep", "width=4"],
            lambda it: it.cost({"batch": 1, "height": height, "width": 4} for height in (2, 3)),
        ),
    ],
)
def test_the_documents_of_an_analysis(flags, document):
    assert document(analyze(UNET).documents) == json.loads(command(flags[0], UNET, *flags[1:], "--json"))


@pytest.mark.parametrize("graph", [CLASH, "g (float[n] x) => (y) { y = NonZero(x) }"])
def test_the_documents_of_a_model_that_fails_its_gate(graph, tmp_path):
    onnx.save(parse(graph), path := tmp_path / "m.onnx")
    documents = analyze(path, check=False, require_loadable=True).documents
    assert documents.check(require_exact=True) == json.loads(command("check", path, "--require-exact", "--json"))
    assert analyze(path, check=False).documents.cost() == json.loads(command("cost", path, "--json"))


@pytest.mark.parametrize("name", ["fold", "simplify", "relax"])
def test_the_document_of_a_rewrite(name, tmp_path):
    printed = json.loads(command(name, STATIC, "-o", tmp_path / "out.onnx", "--json"))
    result = getattr(shapecheck, name)(STATIC)
    assert result.document()["output"] == ""
    result.save(tmp_path / "out.onnx")
    assert result.document() == printed


def test_the_report_is_the_commands(tmp_path):
    report = shapecheck.report(UNET, dims={"height": 3})
    report.save(tmp_path / "page.html")
    assert command("report", UNET, "--dim", "height=3", "-o", "-") == report.html.encode()
    assert (tmp_path / "page.html").read_bytes() == report.html.encode()


@pytest.mark.parametrize("target", ["m.onnx", "weights"])
def test_a_report_replaces_no_part_of_its_model(target, tmp_path):
    onnx.save(dense(), tmp_path / "m.onnx", save_as_external_data=True, location="weights")
    before = (tmp_path / target).read_bytes()
    with pytest.raises(OSError, match="the model"):
        shapecheck.report(tmp_path / "m.onnx").save(tmp_path / target)
    assert (tmp_path / target).read_bytes() == before


def test_no_gate_passes_a_file_that_no_runtime_loads(tmp_path):
    onnx.save(parse("g (float[n] x) => (y) { y = Softmax<axsi = 0>(x) }"), path := tmp_path / "m.onnx")
    analysis, ranges = analyze(path), {"n": (1, 4)}
    assert (analysis.check_ranges(ranges).verdict, analysis.profile(ranges)) == ("fails", None)
    for name in ("check", "profile"):
        printed = json.loads(command(name, path, "--range", "n=1..4", "--json"))
        assert getattr(analysis.documents, name)(ranges) == printed and not printed["consistent"]
