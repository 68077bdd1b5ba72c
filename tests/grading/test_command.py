"""The whole comparison on tiny models, with the real shapecheck and with tools that misbehave on purpose."""

import dataclasses

import onnx
import pytest

from benches.compare import contract
from benches.compare.command import main
from benches.compare.feeds import Inputs
from benches.compare.models.entry import Entry
from benches.compare.tools import ONNX, OURS

HEAD = '<ir_version: 10, opset_import: ["": 21]>'
TEXTS = {
    # It runs only at an even n.
    "pairs": "g (float[n] x) => (float[?, 2] y) <int64[2] to = {-1, 2}> { r = Relu(x) y = Reshape(r, to) }",
    "plain": "g (float[n] x) => (float[n] y) { y = Relu(x) }",
}
INPUTS = Inputs(("n",), [(2,), (6,)])
CATALOG = [Entry(name, "tiny", "absent.builder", INPUTS) for name in TEXTS]


@pytest.fixture
def compare(tmp_path, capsys):
    for entry in CATALOG:
        onnx.save(onnx.parser.parse_model(HEAD + TEXTS[entry.name]), entry.path(tmp_path))

    def run(*flags, catalog=CATALOG, tools=(OURS, ONNX)):
        status = main(["--cache", str(tmp_path), *flags], catalog, list(tools))
        return status, capsys.readouterr().out

    return run


def lying(tool):
    def to_proto(answer):
        model = tool.to_proto(answer)
        model.graph.output[0].type.tensor_type.shape.dim[0].dim_value = 99
        return model

    return dataclasses.replace(tool, to_proto=to_proto)


def failing_on_pairs(tool):
    def infer(path):
        if len(onnx.load(path).graph.node) == 2:
            raise ValueError("too hard")
        return tool.infer(path)

    return dataclasses.replace(tool, infer=infer)


def test_the_summary_is_the_mean_over_the_models(compare):
    status, printed = compare()
    assert status == 0
    assert "| Values with an exact shape | 100% | 75.0% |" in printed
    assert "| Models with a wrong claim | 0 | 0 |" in printed
    assert "| pairs | tiny | 100% | 50.0% |" in printed
    assert "refuses 2 of the 2 sizes at which a model fails, and 0 of the 6 at which it runs" in printed


def test_a_wrong_claim_of_shapecheck_fails_the_command(compare):
    status, printed = compare(tools=[lying(OURS), ONNX])
    assert status == 1
    assert "| Models with a wrong claim | 2 | 0 |" in printed
    assert "FAULT of shapecheck on plain: y: said float[99], but it is [2] at {'n': 2}" in printed


def test_a_failure_of_shapecheck_fails_the_command(compare):
    status, printed = compare(tools=[failing_on_pairs(OURS), ONNX])
    assert status == 1
    assert "FAULT of shapecheck on pairs: ValueError: too hard" in printed


def test_a_wrong_claim_of_a_peer_is_only_counted(compare):
    status, printed = compare(tools=[OURS, lying(ONNX)])
    assert status == 0
    assert "| Models with a wrong claim | 0 | 2 |" in printed


def test_a_failure_of_a_peer_counts_as_nothing_exact(compare):
    status, printed = compare("--show", "1", tools=[OURS, failing_on_pairs(ONNX)])
    assert status == 0
    assert "| Values with an exact shape | 100% | 50.0% |" in printed
    assert "| The same, on the 1 models that no tool fails on | 100% | 100% |" in printed
    assert "| Models that it fails on | 0 | 1 |" in printed
    assert "pairs, onnx fails: ValueError: too hard" in printed


def test_a_false_alarm_of_check_fails_the_command(compare, monkeypatch):
    monkeypatch.setattr(contract, "_is_accepted", lambda path, sizes: sizes != {"n": 4})
    status, printed = compare()
    assert status == 1
    assert "refuses 0 of the 2 sizes at which a model fails, and 2 of the 6 at which it runs" in printed
    assert "check refuses {'n': 4}, at which the model runs" in printed


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (Entry("unbuilt", "tiny", "absent.builder", INPUTS), "MISSING: unbuilt could not be built or fetched"),
        (Entry("pairs", "tiny", "absent.builder", Inputs(("n",), [(3,)])), "MISSING: pairs could not be measured"),
    ],
)
def test_a_missing_model_leaves_no_summary(compare, entry, words):
    status, printed = compare(catalog=[entry, CATALOG[1]])
    assert status == 2
    assert words in printed
    assert "| plain | tiny | 100% | 100% |" in printed
    assert "Values with an exact shape" not in printed


def test_some_of_the_models_get_their_rows_and_no_summary(compare):
    status, printed = compare("--only", "plain")
    assert status == 0
    assert "| plain | tiny |" in printed
    assert "pairs" not in printed
    assert "Values with an exact shape" not in printed


def test_a_name_that_no_model_has_is_refused(compare):
    with pytest.raises(SystemExit) as stop:
        compare("--only", "nothing")
    assert stop.value.code == 2


def test_no_tool_sees_the_declared_shapes(compare):
    copying = dataclasses.replace(ONNX, name="copying", infer=lambda path: path.read_bytes())
    _, printed = compare("--only", "plain", tools=[OURS, copying])
    assert "| plain | tiny | 100% | 0.0% |" in printed
