"""A reader's use of a report."""

import csv

import onnx
import pytest
from graphs import CACHE, EXAMPLE, FOUND, encoder

FIGURES = ["flops", "peak_bytes", "activation_bytes", "parameters"]

NAMES = [
    '</script><script>document.title = "run"</script>',
    "<!-- resources --><script>",
    """<img src=x onerror="document.title='run'"> &amp; 'quoted' \\""",
    "=1+1",
    "__proto__",
]


def stated(report, **sizes):
    cost = report.json("cost", **sizes)
    return {key: cost[key] for key in FIGURES}


def test_a_slider_moves_every_shape_and_cost(open_report):
    report = open_report(EXAMPLE)
    before, slider = report.figures(), report.page.get_by_role("slider", name="height", exact=True)
    slider.click(position={"x": 150, "y": 8})
    slider.press("ArrowRight")
    sizes = {name: int(report.field(name).input_value()) for name in ["batch", "height", "width"]}
    assert sizes["height"] > sizes["width"]
    assert before != report.figures() == stated(report, **sizes)
    types = {value["name"]: value["type"] for value in report.json("infer", **sizes)["values"]}
    assert types["scores"].removeprefix("float") in report.texts(".tag .numbers")
    rows = report.show("values").rows()
    assert len(rows) >= 7
    assert [row[3] for row in rows] == [types[row[0]] for row in rows]
    assert types["scores"] in report.show("contract").text("#outputs")
    peak_node = report.json("cost", "--sweep=batch=1", height=sizes["height"], width=sizes["width"])["points"][0]
    assert report.text("#peak_bytes .link") == f"at {peak_node['peak_node']}"


def test_figures_are_exact_past_64_bits(open_report):
    report = open_report("g (float[a, b] x, float[b, c] w) => (y) { y = MatMul(x, w) }")
    sizes = dict.fromkeys("abc", 1_000_000_001)
    report.set(**sizes)
    assert report.figures() == stated(report, **sizes)
    assert report.figures()["flops"] == 2 * 1_000_000_001**3


def test_a_broken_requirement_shows_and_has_no_figures(open_report):
    report = open_report(EXAMPLE)
    report.set(height=225)
    assert "height % 2 == 0" in report.text("#verdict")
    assert "height % 2 == 0" in report.show("contract").text("#clauses tr:has(.bad)")
    assert list(report.figures()) == ["parameters"]
    assert report.show("values").rows()[-1][3:] == ["float[–, 2, –]", "–"]
    assert report.page.locator("#verdict button").all_inner_texts() == ["height = 224", "height = 226"]
    report.page.get_by_role("button", name="height = 226").click()
    assert report.figures() == stated(report, batch=1, height=226, width=128)


def test_a_requirement_of_an_undecided_branch_is_a_risk(open_report):
    report = open_report("""g (float[n] x, bool c) => (y) <int64 last = {199}> {
        y = If(c) <then_branch = a () => (p) { p = Gather(x, last) }, else_branch = b () => (q) { q = Relu(x) }>
    }""")
    assert report.text("#verdict") == "These sizes meet the contract."
    report.set(n=199)
    assert "may fail.They break n >= 200 at Gather(p) in If(y):then_branch if" in report.text("#verdict")
    assert "a bound" in report.text("#flops")


def test_a_size_follows_its_equation(open_report):
    report = open_report(CACHE)
    report.set(seq=3, past=40)
    assert report.field("total").input_value() == "43"
    assert report.figures() == stated(report, seq=3, past=40, total=43)
    report.set(total=44)
    assert "break" in report.text("#verdict")
    report.page.get_by_role("checkbox", name="follow").check()
    assert report.field("total").input_value() == "43"


def test_a_size_follows_its_lower_bound_until_it_is_set(open_report):
    report = open_report("g (float[n] x, float[m] v) => (y) { y = Relu(v) }", "--assume=m >= 2*n or m == 1")
    report.set(n=500)
    assert report.figures()["flops"] == 1000
    report.set(m=1234, n=7)
    assert report.figures()["flops"] == 1234


def test_a_size_that_depends_on_data_is_never_taken_for_zero(open_report):
    report = open_report(FOUND)
    [unknown] = [it["name"] for it in report.json("cost")["unknowns"]]
    assert list(report.figures()) == ["parameters"]
    report.show("cost")
    for place in ["#flops", "#peak_bytes", "#flops-plot", "#memory-plot"]:
        assert f"needs a value for {unknown}" in report.text(place)
    assert report.show("values").rows()[-1][3:] == [f"float[1, {unknown}]", "?"]
    report.set(n=50, **{unknown: 20})
    [point] = report.json("cost", f"--unknown={unknown}=20", n=50)["points"]
    assert report.figures() == {key: point.get(key, 0) for key in FIGURES}
    report.set(n=10)
    assert f"{unknown} <= n" in report.text("#verdict")
    report.set(**{unknown: ""})
    report.page.get_by_role("checkbox", name="upper bound").check()
    assert report.rows()[-1][3] == "float[1, 10]"


def test_a_node_without_a_name_shows_its_operator_once(open_report):
    report = open_report(FOUND)
    report.page.keyboard.type("/reals")
    report.page.keyboard.press("Enter")
    assert "made by NonZero(places)" in report.text(".steps")


def test_an_operator_without_a_cost_is_marked(open_report):
    report = open_report("g (float[n] x) => (float[n] y) { y = my.Thing(x) }")
    assert "some left out" in report.text("#flops")
    assert "some left out" in report.show("cost").text("#parts")
    assert "my.Thing" in report.text("#caveats")


def test_the_keyboard_searches_and_goes_to_the_graph(open_report):
    report = open_report(EXAMPLE)
    keyboard = report.page.keyboard
    keyboard.type("/conv height//2")
    assert [row[0] for row in report.rows()] == ["coarse"]
    keyboard.press("Enter")
    assert report.text("#detail h3") == "coarse"
    assert "made by Conv down from height" in report.text(".steps")
    keyboard.press("Enter")
    assert report.chosen() == "down"
    assert "float[batch, 16, height//2, width//2]" in report.texts(".tag.lit text")
    keyboard.press("ArrowUp")
    assert report.chosen() == "encode"


def test_a_plot_shows_and_picks_sizes(open_report):
    report = open_report(EXAMPLE)
    report.show("cost").page.locator("#varied").select_option("width")
    plot = report.page.get_by_role("slider", name="FLOPs against a size")
    plot.press("End")
    flops = stated(report, batch=1, height=128, width=512)["flops"]
    assert plot.get_attribute("aria-valuetext") == f"width = 512: {flops / 1e6:.3g} M"
    plot.press("Enter")
    assert report.figures()["flops"] == flops
    report.page.get_by_role("slider", name="Activations over the node order").press("Enter")
    assert report.chosen() == "skip"


def test_a_long_table_has_only_the_rows_in_view(open_report):
    nodes = "\n".join(f"v{step + 1} = Relu(v{step})" for step in range(20_000))
    report = open_report(f"g (float[n] v0) => (v20000) {{ {nodes} }}")
    table = report.show("values").page.get_by_role("listbox", name="Values")
    for key, name in [("Home", "v0"), ("ArrowDown", "v1"), ("End", "v20000")]:
        table.press(key)
        assert report.text("#table [aria-selected=true] .name") == report.text("#detail h3") == name
        assert len(report.rows()) < 40


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text(open_report, tmp_path, name):
    value, node, size, custom = f"{name} v", f"{name}/n", f"{name} s", f"{name} op"
    nodes = [
        onnx.helper.make_node("Relu", [name], [value], node),
        onnx.helper.make_node(custom, [value], ["y"], domain="my"),
    ]
    inputs = [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [size])]
    graph = onnx.helper.make_graph(nodes, name, inputs, [onnx.ValueInfoProto(name="y")])
    path = tmp_path / "<b>&amp;.onnx"
    onnx.save(
        onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid(it, 21) for it in ["", "my"]]), path
    )
    report = open_report(path)
    report.page.locator("#search").fill(value)
    report.page.locator("#table .row", has_text="Relu").click()
    assert report.page.title() == "<b>&amp;.onnx · shapecheck"
    report.page.reload()
    assert report.text("#detail h3") == value
    assert report.show("contract").text("#inputs .link") == name
    report.show("cost").page.locator("#way").select_option("modules")
    assert report.texts("#parts th .link") == name.split("/" if "/" in name else ".")
    places = [("values", "#table", value), ("graph", ".chosen > title", node), ("diagnostics", "#findings", custom)]
    for view, place, text in [*places, ("graph", "#sizes", size)]:
        assert text in report.show(view).text(place)
    assert report.page.locator("body script, body img").count() == 0
    modules = [row[1] for row in csv.reader(report.command("cost", "--csv").stdout.splitlines()) if row[0] == "module"]
    assert (f"'{name}" if name.startswith("=") else name) in modules


def test_a_model_in_error_is_reported(open_report):
    report = open_report("g (float[n, 3] a, float[4, 5] b) => (y) { r = Relu(a)  y = MatMul(r, b) }", status=1)
    assert report.json("infer")["diagnostics"][0]["message"] in report.show("diagnostics").text("#findings")
    assert report.page.locator("#cost").count() == 0
    report.set(n=7)
    assert ["r", "Relu", "float[n, 3]", "float[7, 3]", "84 B"] in report.show("values").rows()


def test_refused_pins_are_reported(open_report):
    report = open_report(EXAMPLE, "--dim=height=225", status=1)
    assert "height % 2 == 0" in report.text("#rejection")
    assert "224 and 226" in report.text("#rejection")


def test_light_and_dark(open_report):
    page = open_report(EXAMPLE).page

    def brightness():
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])

    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.get_by_role("button", name="Light / dark").click()
    assert brightness() > 200


@pytest.mark.parametrize(
    ("text", "why"),
    [("-5", "cannot be negative"), ("1.5", "whole number"), ("3000000000", "at most 2147483647"), ("", "has no value")],
)
def test_what_is_no_size_has_no_verdict_and_stays_in_its_field(open_report, text, why):
    report = open_report(EXAMPLE)
    report.set(height=text)
    report.set(width=64)
    for _ in range(2):
        assert report.field("height").input_value() == text
        assert why in report.text("#verdict.bad")
        assert list(report.figures()) == ["parameters"]
        assert report.show("graph").texts(".tag .numbers") == []
        assert "holds" not in report.show("contract").text("#clauses")
        assert "height holds no size" in report.show("cost").text("#flops-plot")
        report.page.reload()
    report.set(height=32)
    assert report.figures() == stated(report, batch=1, height=32, width=64)


def test_the_breakdown_is_a_tree_whose_rows_lead_to_the_graph(open_report):
    report = open_report(encoder()).show("cost")
    rows = report.page.locator("#parts tr")
    top = "model › a_rather_long_name_for_an_encoder › layer.* ×4"
    assert report.texts("#parts th") == [f"▾{top}", "attention", "output", "embeddings", "in no module"]
    cost = report.json("cost", batch_size=1, sequence_length=128)
    attention = sum(part["flops"] for part in cost["modules"] if part["name"].endswith("attention"))
    assert rows.nth(1).locator(".number").first.get_attribute("title") == f"{attention:,}"
    report.follow("#parts", "a_rather_long_name_for_an_encoder")
    assert report.text("#detail h3") == "model/a_rather_long_name_for_an_encoder"
    report.show("cost").page.locator("#way").select_option("modules")
    rows.filter(has_text="layer.2").get_by_role("button").click()
    report.follow("#parts", "attention")
    assert report.chosen().endswith("/layer.2/attention")
    report.show("cost").page.locator("#way").select_option("operators")
    report.page.locator("#parts").get_by_role("button", name="Transpose").click()
    assert [row[0] for row in report.rows()] == ["k0", "k1", "k2", "k3"]


MANY_UNKNOWNS = """g (float[n] a, float[n] b, float[n] c, float[n] d, float[n] e, float[m] x) => (y, sum) {
    p = NonZero(a)  q = NonZero(b)  r = NonZero(c)  s = NonZero(d)
    size = Shape(x)  real = Cast<to = 1>(size)  root = Sqrt(real)  side = Cast<to = 7>(root)
    ones = ConstantOfShape(side)  sum = ReduceSum(ones)
    y = NonZero(e)
}"""


def test_unknowns_are_told_apart_and_those_of_the_outputs_come_first(open_report):
    report = open_report(MANY_UNKNOWNS)
    [needed] = [value["shape"][1] for value in report.json("infer")["values"] if value["name"] == "y"]
    assert report.texts("#unknown-sizes label")[0] == needed
    assert len(report.texts("#rounded-sizes label")) == 1
    report.show("values").page.locator("#kind").select_option("data")
    assert [row[0] for row in report.rows()] == ["p", "q", "r", "s", "y"]
    report.page.locator("#kind").select_option("no-formula")
    assert [row[0] for row in report.rows()] == ["ones"]
    causes = report.show("diagnostics").texts("#causes .link")
    assert causes == [gap["node"] for gap in report.json("explain")["gaps"]] and len(causes) == 6


def test_bounds_leave_a_typed_value_alone_and_follow_the_sizes(open_report):
    report = open_report(MANY_UNKNOWNS).show("values")
    report.set(**{report.texts("#unknown-sizes label")[0]: 7})
    report.page.get_by_role("checkbox", name="upper bound").check()
    report.set(n=40)
    types = {row[0]: row[3] for row in report.rows()}
    assert (types["y"], types["p"]) == ("int64[1, 7]", "int64[1, 40]")


def test_a_figure_leads_to_the_field_that_it_lacks(open_report):
    report = open_report(MANY_UNKNOWNS)
    report.page.get_by_role("checkbox", name="upper bound").check()
    report.page.locator("#activation_bytes").get_by_role("button", name="needs a value").click()
    report.page.keyboard.type("11")
    assert len(report.figures()) == 4


def test_a_plot_lets_a_typed_size_follow_where_it_must_and_says_so(open_report):
    report = open_report(CACHE).show("cost")
    report.page.locator("#varied").select_option("seq")
    report.set(seq=100, past=200, total=300)
    plot = report.page.get_by_role("slider", name="FLOPs against a size")
    plot.press("End")
    assert plot.get_attribute("aria-valuetext").startswith("seq = 512, total = 712:")
    report = open_report(EXAMPLE, "--assume=width == 128 or width > 100000").show("cost")
    report.page.locator("#varied").select_option("width")
    assert "only width = 128 was found" in report.text("#flops-plot")


@pytest.mark.parametrize(
    ("condition", "size"),
    [
        ("n % 2048 == 0", 5000),
        ("n % 1000 == 7 and n >= 70000", 5000),
        ("n % 4096 == 0 and n % 3 == 0", 20000),
        ("(n//160) % 100 == 0", 40000),
        ("3*n <= 100000 or n >= 5000000", 70000),
    ],
)
def test_the_offers_are_the_nearest_sizes_however_far(open_report, condition, size):
    report = open_report("g (float[n] x) => (y) { y = Relu(x) }", f"--assume={condition}")
    report.set(n=size)
    meets = compile(condition, "", "eval")
    sides = [range(size, -1, -1), range(size, 2**31)]
    nearest = [next((n for n in side if eval(meets, {"n": n})), None) for side in sides]
    assert report.texts("#verdict button") == [f"n = {n}" for n in nearest if n is not None]
