"""The drawing of the graph, and the links that lead into it."""

import re

import pytest
from graphs import EXAMPLE, UNET, encoder

ENCODER = "/model/a_rather_long_name_for_an_encoder"

LOOP = """g (float[n] x, int64 trips, bool c) => (y) {
    [again] y = Loop(trips, , x) <body = b (int64 i, bool go, float[] h) => (more, next) {
        more = Identity(go)
        [choose] next = If(c) <then_branch = t () => (p) { [inner] p = Add(h, x) },
            else_branch = e () => (q) { q = Neg(h) }>
    }>
}"""


def titles(report, kind=".shape"):
    return report.texts(f"{kind} > .title, {kind} > .header > .title")


def click(report, title):
    report.page.locator("#canvas .title").get_by_text(title, exact=True).click()


@pytest.mark.parametrize(
    ("height", "node", "sizes"),
    [
        (225, "/up.1/join", ["[1, 4, 225, 8]", "[1, 8, 224, 8]"]),
        (226, "/up.0/join", ["[1, 4, 113, 4]", "[1, 4, 112, 4]"]),
    ],
)
def test_the_node_that_fails_is_marked_with_the_sizes_that_clash(open_report, height, node, sizes):
    report = open_report(UNET)
    report.set(height=height)
    assert report.json("infer", height=height)["diagnostics"][0]["node"] == node
    against = " against ".join(size.split(", ")[2] for size in sizes)
    assert f"They fail at {node}: {against}" in report.text("#verdict")
    report.follow("#verdict .failure", node)
    assert report.texts(".shape.faulty > title") == [report.chosen()] == [node]
    assert report.text(".complaint") == against
    assert sorted(report.texts(".tag.faulty .numbers")) == sorted(sizes)
    assert all(size in report.text("#detail") for size in sizes)
    # What comes after it has no numbers.
    assert report.show("values").rows()[-1][3] == "float[1, 12, –, 8]"


def test_the_graph_goes_to_the_failure_once_the_sizes_stand(open_report):
    report = open_report(encoder())
    report.page.locator("#close-all").click()
    report.set(sequence_length=600)
    assert report.page.locator(".complaint").text_content() == "600 against 512"


def test_a_failure_in_a_function_shows_the_sizes_of_that_call(open_report):
    report = open_report("""g (float[n] x, float[4] a, float[m] z, float[6] b) => (y, w)
        { [first] y = my.Join(x, a)  [second] w = my.Join(z, b) }
        <domain: "my", opset_import: ["": 21]> Join (p, q) => (r) { [add] r = Add(p, q) }""")
    report.set(n=4, m=5)
    assert "add in my.Join, called from second: 5 against 6" in report.text("#verdict")
    report.follow("#verdict .failure", "add in my.Join")
    assert report.page.locator(".holder.faulty").count() == 0
    assert sorted(report.texts(".shape.faulty > title")) == ["add in my.Join", "second"]
    assert report.text(".complaint") == "5 against 6"
    assert sorted(report.texts(".tag.faulty text")) == ["[5]", "float[6]", "float[m]"]


def test_a_body_shows_no_formula_that_rests_on_the_broken_requirement(open_report):
    report = open_report("""g (float[1, 1, h] x) => (y) <int64 trips = {3}, bool on = {1}> {
        y = Loop(trips, on) <body = b (int64 i, bool go) => (more, a) {
            more = Identity(go)  p = MaxPool<kernel_shape = [2], strides = [2]>(x)
            u = Concat<axis = 2>(p, p)  r = Relu(u)  a = Concat<axis = 1>(r, x)
        }>
    }""")
    report.set(h=7)
    types = {row[0].split()[-1]: row[2:4] for row in report.show("values").rows()}
    assert (types["u"], types["r"]) == (
        ["float[1, 1, ?]", "float[1, 1, –]"],
        ["float[1, 1, 2*(h//2)]", "float[1, 1, 6]"],
    )


def test_a_broken_assumption_is_no_failure(open_report):
    report = open_report("g (float[1, 1, n] x) => (y) { y = MaxPool<kernel_shape = [2], strides = [2]>(x) }")
    report.set(n=1)
    assert report.json("infer", n=1)["consistent"]
    assert "1 assumption" in report.text("#verdict.doubtful")
    assert list(report.figures()) == ["parameters"]


def test_the_verdict_the_contract_a_diagnostic_and_a_caveat_lead_to_their_nodes(open_report):
    report = open_report("""g (float[n] x, float[4] a) => (float[n] y)
    <float[3] table = {1, 2, 3}, int64[1] zero = {0}> {
        size = Shape(x)  part = Slice(table, zero, size)  [join] sum = Add(x, part)  [odd] y = my.Thing(sum)
    }""")
    places = [("contract", "#clauses", "join"), ("diagnostics", "#findings", "odd"), ("cost", "#caveats", "odd")]
    places += [("contract", "#clauses", "table"), ("contract", "#inputs", "x"), ("values", "#unchecked", "odd")]
    for view, place, name in places:
        report.show(view).follow(place, name)
        assert report.text("#detail h3") == name
        assert report.chosen() == {"table": "Slice(part)"}.get(name, name)
    report.set(n=5)
    report.follow("#verdict", "join")
    assert report.chosen() == "join"


def test_a_model_in_error_opens_on_the_error(open_report):
    broken = (
        encoder()
        .replace("h3 = Add(r2, h2)", "h3 = Add(r2, table2)")
        .replace("float[384, 384] w", "float[384, 384] w, float[7] table2")
    )
    report = open_report(broken, status=1)
    assert report.texts(".shape.faulty > title") == [report.chosen()] == [f"{ENCODER}/layer.2/output/add"]
    assert report.json("infer")["diagnostics"][0]["message"] in report.text("#detail .notice")


def test_nodes_with_one_name_are_told_apart(open_report):
    report = open_report("""g (float[n, 2] x, float[2, 64] w) => (y) {
        [same] a = Relu(x)  [same] b = MatMul(a, w)  [same] c = Neg(b)  [same] y = ReduceSum(c)
    }""")
    report.follow("#peak_bytes", "at same")
    for _ in range(2):
        assert titles(report, ".shape.chosen") == ["Neg"]
        report.page.reload()


def test_layers_that_repeat_show_once_with_their_count(open_report):
    report = open_report(encoder(layers=12))
    report.page.locator("#close-all").click()
    assert titles(report, ".shape.module") == ["embeddings", "…a_rather_long_name_for_an_encoder"]
    click(report, "…a_rather_long_name_for_an_encoder")
    assert (titles(report, ".frame.series"), report.text(".page")) == (["layer.0"], "1 of 12")
    click(report, "attention")
    report.page.locator(".turner.previous").click()
    assert (titles(report, ".frame.series"), report.text(".page")) == (["layer.11"], "12 of 12")
    assert f"{ENCODER}/layer.11/attention/scores" in report.texts(".shape > title")
    click(report, "layer.11")
    assert titles(report, ".shape.series") == ["layer.0–11"]
    assert "12 × 6 nodes" in report.text(".shape.series")
    assert report.texts("#detail section .link")[:3] == ["w", "h0", "h12"]


def test_a_click_on_a_label_chooses_its_value_and_opens_no_box(open_report):
    report = open_report(encoder())
    report.page.locator("#close-all").click()
    before = titles(report)
    report.page.locator(".tag", has=report.page.locator("title", has_text="h0")).click()
    assert (report.text("#detail h3"), titles(report)) == ("h0", before)


def test_layers_that_differ_in_a_size_or_an_attribute_are_no_series(open_report):
    pair = '["/block.{i}/a"] u{i} = LeakyRelu<alpha = {alpha}>(h{i})  ["/block.{i}/b"] h{next} = MatMul(u{i}, {weight})'
    blocks = [(0.1, "w"), (0.1, "w"), (0.2, "w"), (0.2, "wide"), (0.2, "v")]
    body = " ".join(pair.format(i=i, next=i + 1, alpha=it[0], weight=it[1]) for i, it in enumerate(blocks))
    report = open_report(f"g (float[n, 4] h0, float[4, 4] w, float[4, 8] wide, float[8, 8] v) => (h5) {{ {body} }}")
    report.page.locator("#close-all").click()
    assert titles(report, ".shape:is(.module, .series)") == ["block.0–1", "block.2", "block.3", "block.4"]


@pytest.mark.parametrize("name", ['["/block.{i}/{part}"]', ""])
def test_layers_that_are_wired_differently_are_no_series(open_report, name):
    layer = "<a> u{i} = Relu(h{i})  <b> v{i} = Tanh({operand}{i})  <c> h{next} = Add(u{i}, v{i})"
    layer = re.sub("<(.)>", lambda part: name.replace("{part}", part[1]), layer)
    body = " ".join(layer.format(i=i, next=i + 1, operand=operand) for i, operand in enumerate("uuuuhhhu"))
    report = open_report(f"g (float[n] h0) => (h8) {{ {body} }}")
    report.page.locator("#close-all").click()
    assert re.findall(r"\d × \d", report.text(".shape.series")) == ["4 × 3", "3 × 3"]


def test_only_the_names_of_unknowns_do_not_count_in_a_series(open_report):
    layer = '["/block.{i}/a"] p{i} = NonZero(x{i})  ["/block.{i}/b"] y{i} = Tile(p{i}, {times})'
    body = " ".join(layer.format(i=i, times=times) for i, times in [(1, "two"), (5, "two"), (6, "three")])
    report = open_report(f"""g (float[n] x1, float[n] x5, float[n] x6) => (y1, y5, y6)
        <int64[2] two = {{2, 1}}, int64[2] three = {{3, 1}}> {{ {body} }}""")
    report.page.locator("#close-all").click()
    assert titles(report, ".shape:is(.module, .series)") == ["block.1 … block.5", "block.6"]


def test_a_model_without_names_still_has_its_layers(open_report):
    report = open_report(encoder(layers=30, prefix=""))
    report.page.locator("#close-all").click()
    assert "30 × 6 nodes" in report.text(".shape.series")
    assert len(titles(report)) < 10


def test_a_module_that_is_used_twice_is_drawn_twice(open_report):
    report = open_report("""g (float[n] x) => (y) {
        ["/a/p"] p = Relu(x)  ["/a/q"] q = Neg(p)  ["/b/p"] r = Abs(q)  ["/b/q"] s = Exp(r)
        ["/a/r"] t = Sin(s)  ["/a/s"] y = Cos(t)
    }""")
    report.page.locator("#close-all").click()
    assert titles(report) == ["x", "a", "b", "a", "y"]


def test_bodies_and_branches_lie_in_their_nodes(open_report):
    report = open_report(LOOP)
    report.page.locator("#open-all").click()
    inner = report.page.locator(".frame.holder .frame.graph .frame.holder .frame.graph .shape.node > title")
    assert inner.all_text_contents() == [
        f"{name} in again:body > choose:{it}_branch" for name, it in [("inner", "then"), ("Neg(q)", "else")]
    ]


def test_size_arithmetic_shows_when_it_is_asked_for_or_linked_to(open_report):
    report = open_report(encoder(layers=1))
    box = report.page.get_by_role("checkbox", name="Size arithmetic")
    report.page.locator("#open-all").click()
    plain = titles(report)
    box.check()
    assert sorted(titles(report)) == sorted([*plain, "Shape", "Shape"])
    box.uncheck()
    assert titles(report) == plain
    report.page.locator("#search").fill("z0")
    report.page.locator("#table .row").dblclick()
    assert box.is_checked()
    assert report.chosen().endswith("layer.0/output/shape")


def test_colours_follow_flops_memory_and_what_is_unknown(open_report):
    report = open_report("""g (float[n, 64] x, float[64, 1] w) => (y) <int64[2] wide = {1, 4096}> {
        small = MatMul(x, w)  large = Expand(small, wide)  places = NonZero(small)  y = Identity(places)
    }""")

    def shades(colouring):
        report.page.locator("#colour").select_option(colouring)
        styles = [shape.get_attribute("style") for shape in report.page.locator(".shape.node").all()]
        return dict(zip(titles(report, ".shape.node"), (float(style.split()[-1]) for style in styles), strict=True))

    for colouring, largest in [("flops", "MatMul"), ("memory", "Expand")]:
        assert [title for title, shade in shades(colouring).items() if shade == 1] == [largest]
    assert "2 MiB" in report.texts(".amount")
    assert shades("unknown") == {"MatMul": 0, "Expand": 0, "NonZero": 1, "Identity": 0.3}


def test_a_root_cause_in_hidden_arithmetic_colours_the_first_node_that_it_affects(open_report):
    report = open_report("""g (float[n] x) => (y) {
        size = Shape(x)  real = Cast<to = 1>(size)  root = Sqrt(real)  side = Cast<to = 7>(root)
        ones = ConstantOfShape(side)  y = Relu(ones)
    }""")
    strongest = '.shape[style$="1.00"]'
    assert titles(report, strongest) == ["ConstantOfShape"]
    report.page.get_by_role("checkbox", name="Size arithmetic").check()
    assert report.texts(f"{strongest} > title") == [gap["node"] for gap in report.json("explain")["gaps"]]


def test_a_node_has_the_flops_that_cost_counts(open_report):
    report = open_report(LOOP, "--value=trips=5")
    report.set(n=100)
    report.page.locator("#colour").select_option("flops")
    report.page.locator("#close-all").click()
    assert report.text(".shape.holder .amount") == str(report.figures()["flops"]) == "500"


def test_the_keyboard_walks_opens_and_turns(open_report):
    report = open_report(encoder())
    report.page.locator("#close-all").click()
    steps = [("End", "h4"), ("ArrowUp", "model/a_rather_long_name_for_an_encoder"), ("Enter ArrowDown", "layer.0–3")]
    steps += [("ArrowDown", "attention"), ("Enter ArrowDown ArrowDown", f"{ENCODER}/layer.0/attention/scores")]
    steps += [
        ("] ]", f"{ENCODER}/layer.2/attention/scores"),
        ("ArrowDown ArrowDown", "output"),
        ("Escape", "layer.0–3"),
    ]
    for keys, chosen in steps:
        for key in keys.split():
            report.page.locator("#canvas").press(key)
        assert report.text("#detail h3") == chosen


def test_the_drawing_pans_and_zooms(open_report):
    page = open_report(EXAMPLE).page

    def view():
        return [float(it) for it in re.findall(r"-?[\d.]+", page.locator("#canvas svg > g").get_attribute("transform"))]

    zoom, x, y = view()
    page.mouse.move(400, 500)
    page.mouse.down()
    page.mouse.move(430, 460, steps=3)
    page.mouse.up()
    assert view() == pytest.approx([zoom, x + 30 / zoom, y - 40 / zoom])
    page.locator("#canvas").press("+")
    assert view()[0] == pytest.approx(1.25 * zoom)
    page.locator("#canvas").press("0")
    assert page.locator(".shape.outputs").bounding_box()["y"] < 900


def test_a_large_graph_has_small_boxes_and_draws_only_what_is_in_view(open_report):
    # No two steps have one shape, so nothing repeats.
    nodes = "\n".join(f"v{step + 1} = Concat<axis = 0>(v{step}, x)" for step in range(5000))
    report = open_report(f"g (float[n] v0, float[1] x) => (v5000) {{ {nodes} }}")
    assert len(titles(report)) < 70
    report.page.locator("#open-all").click()
    report.show("contract").follow("#outputs", "v5000")
    assert "[5128]" in report.texts(".tag .numbers")
    assert len(titles(report)) < 70
