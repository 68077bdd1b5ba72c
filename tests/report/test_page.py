"""A reader's use of a report."""

import ast
import csv
import json
import random
from pathlib import Path

import onnx
import pytest

EXAMPLE = Path(__file__).parents[2] / "docs/example.onnxtxt"
FIGURES = ["flops", "peak_bytes", "activation_bytes", "parameters"]

CACHE = """g (float[seq, 8] x, float[past, 8] cache, float[total, 8] other) => (y) {
    keys = Concat<axis = 0>(cache, x)
    turned = Transpose(keys)
    scores = MatMul(x, turned)
    y = MatMul(scores, other)
}"""

FOUND = """g (float[n] x) => (y) {
    places = NonZero(x)
    reals = Cast<to = 1>(places)
    y = Relu(reals)
}"""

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
    rows = report.rows()
    assert len(rows) >= 7
    assert [row[3] for row in rows] == [types[row[0]] for row in rows]
    assert types["scores"] in report.text("#outputs")
    assert types["scores"] in report.text(".edge.chosen")
    peak_node = report.json("cost", "--sweep=batch=1", height=sizes["height"], width=sizes["width"])["points"][0]
    assert report.text("#peak_bytes button") == f"at {peak_node['peak_node']}"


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
    assert "height % 2 == 0" in report.text("#clauses tr:has(.bad)")
    assert list(report.figures()) == ["parameters"]
    assert "225" not in report.text("#table")
    assert report.page.locator("#verdict button").all_inner_texts() == ["height = 224", "height = 226"]
    report.page.get_by_role("button", name="height = 226").click()
    assert report.figures() == stated(report, batch=1, height=226, width=128)


def test_a_requirement_of_an_undecided_branch_is_a_risk(open_report):
    report = open_report("""g (float[n] x, bool c) => (y) <int64 last = {199}> {
        y = If(c) <then_branch = a () => (p) { p = Gather(x, last) }, else_branch = b () => (q) { q = Relu(x) }>
    }""")
    assert report.text("#verdict") == "These sizes meet the contract."
    report.set(n=199)
    assert "may fail.They break n >= 200 if" in report.text("#verdict")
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
    for place in ["#flops", "#peak_bytes", "#flops-plot", "#memory-plot"]:
        assert f"needs a value for {unknown}" in report.text(place)
    assert report.rows()[-1][3:] == [f"float[1, {unknown}]", "?"]
    report.set(n=50, **{unknown: 20})
    [point] = report.json("cost", f"--unknown={unknown}=20", n=50)["points"]
    assert report.figures() == {key: point.get(key, 0) for key in FIGURES}
    report.set(n=10)
    assert f"{unknown} <= n" in report.text("#verdict")
    report.page.get_by_role("button", name="Set to upper bounds").click()
    assert report.field(unknown).input_value() == "10"


def test_a_node_without_a_name_shows_its_operator_once(open_report):
    report = open_report(FOUND)
    report.page.keyboard.type("/reals")
    report.page.keyboard.press("Enter")
    assert "made by NonZero(places)" in report.text(".steps")


def test_an_operator_without_a_cost_is_marked(open_report):
    report = open_report("g (float[n] x) => (float[n] y) { y = my.Thing(x) }")
    assert "some left out" in report.text("#flops")
    assert "some left out" in report.text("#parts")
    assert "my.Thing" in report.text("#caveats")


def test_the_keyboard_searches_and_walks_the_graph(open_report):
    report = open_report(EXAMPLE)
    keyboard = report.page.keyboard
    keyboard.type("/conv height//2")
    assert [row[0] for row in report.rows()] == ["coarse"]
    keyboard.press("Enter")
    assert report.text("#detail h3") == "coarse"
    assert "made by Conv down from height" in report.text(".steps")
    assert "float[batch, 16, height//2, width//2]" in report.text(".edge.chosen")
    keyboard.press("Tab")
    keyboard.press("Enter")
    assert report.text(".box.chosen text") == "Conv encode"


def test_a_plot_shows_and_picks_sizes(open_report):
    report = open_report(EXAMPLE)
    report.page.locator("#varied").select_option("width")
    plot = report.page.get_by_role("slider", name="FLOPs against a size")
    plot.press("End")
    flops = stated(report, batch=1, height=128, width=512)["flops"]
    assert plot.get_attribute("aria-valuetext") == f"width = 512: {flops / 1e6:.3g} M"
    plot.press("Enter")
    assert report.figures()["flops"] == flops
    report.page.get_by_role("slider", name="Activations over the node order").press("Enter")
    assert report.text(".box.chosen text") == "Concat skip"


def test_a_long_table_has_only_the_rows_in_view(open_report):
    nodes = "\n".join(f"v{step + 1} = Relu(v{step})" for step in range(20_000))
    report = open_report(f"g (float[n] v0) => (v20000) {{ {nodes} }}")
    table = report.page.get_by_role("listbox", name="Values")
    for key, name in [("Home", "v0"), ("ArrowDown", "v1"), ("End", "v20000")]:
        table.press(key)
        assert report.text("#table [aria-selected=true] .name") == report.text("#detail h3") == name
        assert len(report.rows()) < 30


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
    report.page.locator("#way").select_option("modules")
    assert report.page.title() == "<b>&amp;.onnx · shapecheck"
    assert report.text("#detail h3") == value
    assert report.text("#inputs button") == name
    assert name in report.page.locator("#parts th").all_text_contents()
    for place, text in [("#table", value), (".box.chosen title", node), ("#sizes", size), ("#findings", custom)]:
        assert text in report.text(place)
    assert report.page.locator("body script, body img").count() == 0
    modules = [row[1] for row in csv.reader(report.command("cost", "--csv").stdout.splitlines()) if row[0] == "module"]
    assert (f"'{name}" if name.startswith("=") else name) in modules


def test_a_model_in_error_is_reported(open_report):
    report = open_report("g (float[n, 3] a, float[4, 5] b) => (y) { r = Relu(a)  y = MatMul(r, b) }", status=1)
    assert report.json("infer")["diagnostics"][0]["message"] in report.text("#findings")
    assert report.page.locator("#cost").count() == 0
    report.set(n=7)
    assert ["r", "Relu", "float[n, 3]", "float[7, 3]", "84 B"] in report.rows()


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


def random_formula(draw, depth):
    if depth == 0:
        return draw.choice(["a", "b", "größe", "-a", "-7", "3", str(10**25)])
    x, y, z = (random_formula(draw, draw.randrange(depth)) for _ in range(3))
    sign = draw.choice(["==", "!=", "<", "<=", ">", ">="])
    forms = [f"{x} + {y}", f"{x} - {y}", f"{x}*{y}", f"{x}//{y}", f"{x} % {y}", f"-({x})", f"min({x}, {y})"]
    forms += [f"max({x}, {y}, {z})", f"({x} in ({y}, {z}))", f"({x} in ({y},))"]
    return draw.choice([*forms, f"(not {x} {sign} {y} or {y} > 0 and {z} {sign} 3)"])


OPERATIONS = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%", ast.USub: "neg"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Not: "not", ast.And: "and", ast.Or: "or"},
}


def as_tree(formula):
    """Python's syntax tree as the page's: an operation, its operands, and the text of a leaf."""
    match formula:
        case ast.Constant(number):
            return "int", [], str(number)
        case ast.Name(name):
            return "name", [], name
        case ast.Compare(left, [ast.In()], [options]):
            operation, operands = "in", [left, *options.elts]
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
            operation, operands = OPERATIONS[type(sign)], [left, right]
        case ast.UnaryOp(sign, operand):
            operation, operands = OPERATIONS[type(sign)], [operand]
        case ast.BoolOp(sign, operands):
            operation = OPERATIONS[type(sign)]
        case ast.Call(function, operands):
            operation = function.id
    return operation, [as_tree(operand) for operand in operands], ""


def test_formulas_mean_what_they_do_in_python(open_report):
    draw, sizes, expected = random.Random(0), {"a": 11, "b": -4, "größe": 2**31 - 1}, {"a//0": "undefined"}
    for formula in (random_formula(draw, 4) for _ in range(3000)):
        try:
            expected[formula] = str(int(eval(formula, dict(sizes))))
        except ZeroDivisionError:
            continue
    script = """async ([trees, sizes]) => {
        const [{ evaluate }, { data }] = [await import("#formula"), await import("#model")];
        const place = ([operation, operands, text]) => data.formulas.push([operation, operands.map(place), text]) - 1;
        return JSON.parse(trees).map((tree) => String(evaluate(place(tree), (name) => BigInt(sizes[name]))));
    }"""
    trees = json.dumps([as_tree(ast.parse(formula, mode="eval").body) for formula in expected])
    values = open_report(EXAMPLE).page.evaluate(script, [trees, sizes])
    assert dict(zip(expected, values, strict=True)) == expected
