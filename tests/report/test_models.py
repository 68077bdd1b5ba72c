"""The reports of real models, from the folder in REPORT_MODELS."""

import os
from pathlib import Path

import pytest

MODELS = sorted(Path(os.environ["REPORT_MODELS"]).glob("*.onnx")) if "REPORT_MODELS" in os.environ else []


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.stem)
def test_a_report_opens_at_accepted_sizes_with_the_figures_of_cost(open_report, model):
    report = open_report(model)
    assert report.text("#verdict") == "These sizes meet the contract."
    general = report.json("cost")
    sizes = {name: int(report.field(name).input_value()) for name in general["input_sizes"]}
    pinned, shown = report.json("cost", **sizes), report.figures()
    assert len(shown) == 4 or general["unknowns"]
    # Pins can decide a branch, of which the formulas count the larger.
    is_bound = any(caveat["kind"] == "branch" for caveat in general["caveats"])
    for key, figure in shown.items():
        assert figure >= pinned[key] if is_bound else figure == pinned[key], key
