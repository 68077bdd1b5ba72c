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


# With every box open: the nodes that have no figure, and the pairs of things in one box that overlap.
FLAWS = """async () => {
    const [{ nodes }, { current }, { placesIn, shapeOf }] = await Promise.all(
        ["#model", "#graph/open", "#graph/scene"].map((name) => import(name)));
    const { root, homes } = current();
    const flaws = nodes.filter((node) => node.operator !== "Constant" && !homes.has(node)).map((it) => it.path);
    const overlap = (a, b) =>
        a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
    for (const { shape } of placesIn(shapeOf(root, new Set())).values()) {
        const parts = [...shape.items.filter(({ width }) => width > 0), ...shape.wiring().tags];
        const isInside = (it) => it.x >= 0 && it.x + it.width <= shape.width && it.y + it.height <= shape.height;
        const isFine = (a, at) => isInside(a) && !parts.slice(0, at).some((b) => overlap(a, b));
        if (!parts.every(isFine)) flaws.push(shape.figure.place);
    }
    return flaws;
}"""

# For each input size, the first of some values that is refused: the node that fails, and the types before it.
REFUSALS = """async () => {
    const [{ data, listing }, { point }, { failure, failingNode, typeNow }, { asNumber, plain }] = await Promise.all(
        ["#model", "#state", "#failure", "#shapes"].map((name) => import(name)));
    const [start, found] = [point.value, []];
    for (const name of data.input_sizes.slice(0, 4)) {
        const tried = [start.lookup(name) + 1n, 5001n, 3n].map((size) => start.with(name, size));
        const refused = tried.find((at) => !at.isAccepted);
        point.value = refused ?? start;
        if (!failure()?.is_required) continue;
        const shown = listing.filter((value) => value.isInMainGraph && typeNow(value).holds);
        const inNumbers = (value) => plain(typeNow(value).pieces, (size) => asNumber(size, true));
        found.push({
            sizes: Object.fromEntries(data.input_sizes.map((size) => [size, String(refused.lookup(size))])),
            node: failingNode().name,
            types: Object.fromEntries(shown.map((value) => [value.name, inNumbers(value)])),
        });
    }
    point.value = start;
    return found;
}"""


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.stem)
def test_all_of_a_report_shows_and_a_failure_is_where_infer_finds_it(open_report, model):
    report = open_report(model)
    for refusal in report.page.evaluate(REFUSALS):
        pinned = report.json("infer", **refusal["sizes"])
        assert refusal["node"] == next(it["node"] for it in pinned["diagnostics"] if it["severity"] == "error")
        types = {value["name"]: value["type"] for value in pinned["values"] if not value["scope"]}
        shown = {name: ty for name, ty in refusal["types"].items() if "?" not in ty and "*" not in ty and name in types}
        assert shown and shown == {name: types[name] for name in shown}
    # A button that is hidden has nothing to do, but must not fail.
    for control in ["#open-all", "#arithmetic", "#open-all"]:
        report.page.locator(control).dispatch_event("click")
    assert report.page.evaluate(FLAWS) == []
    for view in ["values", "cost", "contract", "diagnostics"]:
        report.page.locator(f"#views [value={view}]").dispatch_event("click")
        assert report.page.locator(f"#{view}").is_visible()
