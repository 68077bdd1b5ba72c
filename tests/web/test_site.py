"""The site as a visitor uses it."""

import os
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE, DECODER = ROOT / "docs/example.onnxtxt", ROOT / "docs/decoder.onnxtxt"
HEADER = '<ir_version: 10, opset_import: ["": 21, "my": 1]>\n'
MODEL = onnx.parser.parse_model(EXAMPLE.read_text()).SerializeToString()


def written(path, content, size=None):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    if size:
        os.truncate(path, size)
    return path


def with_weights(rows):
    model = onnx.parser.parse_model(HEADER + f"g (float[n, {rows}] x) => (y) {{ y = MatMul(x, w) }}")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((rows, 1024), np.float32), "w"))
    return model


def test_one_file_after_another_gives_the_page_of_the_command(site, tmp_path):
    in_error = written(tmp_path / "wrong.onnxtxt", HEADER + "g (float[2] a, float[3] b) => (y) { y = Add(a, b) }")
    for model in [DECODER, written(tmp_path / "binary.onnx", MODEL), in_error, in_error]:
        site.pick(model)
        site.assert_reports(model)
    assert site.save().suggested_filename == "wrong.html"


@pytest.mark.skipif("SITE_MODELS" not in os.environ, reason="SITE_MODELS names no folder of real models")
def test_ten_real_models(site, tmp_path):
    models = sorted(Path(os.environ["SITE_MODELS"]).glob("*.onnx"))
    assert len(models) >= 10
    for step in range(10):
        model = Path(shutil.copy(models[step * len(models) // 10], tmp_path))
        site.pick(model)
        site.assert_reports(model)


def test_the_example_opens_from_the_keyboard(site):
    with site.opening():
        for key in ["Tab", "Tab", "Enter"]:
            site.page.keyboard.press(key)
    site.assert_reports(EXAMPLE)


def test_both_buttons_open_the_file_chooser(site):
    for button, model in [("Choose a file", EXAMPLE), ("Open another", DECODER)]:
        with site.page.expect_file_chooser() as choosing:
            site.press(button)
        with site.opening():
            choosing.value.set_files(model)
        site.assert_reports(model)


def test_a_drop_works_on_the_landing_page_and_on_a_report(site):
    for model in [EXAMPLE, DECODER]:
        site.drop(model)
        site.assert_reports(model)
        assert site.page.locator("#hint").is_hidden()


def test_a_model_needs_no_external_data_and_is_found_beside_it(site, tmp_path):
    model = tmp_path / "model.onnx"
    onnx.save(with_weights(8), model, save_as_external_data=True, location="a.data")
    site.drop(tmp_path / "a.data", model)
    site.assert_reports(model)
    (tmp_path / "a.data").unlink()
    site.pick(model)
    site.assert_reports(model)


def test_a_file_of_several_chunks(site, tmp_path):
    model = written(tmp_path / "heavy.onnx", with_weights(10_000).SerializeToString())
    site.pick(model)
    site.assert_reports(model)


@pytest.mark.parametrize(
    ("name", "content", "size", "words"),
    [
        ("empty.onnx", b"", None, "is empty"),
        ("cut.onnx", MODEL[: len(MODEL) // 2], None, "truncated"),
        ("pointer.onnx", "version https://git-lfs.github.com/spec/v1\n", None, "Git LFS"),
        ("page.onnx", "<!DOCTYPE html><html></html>", None, "HTML page"),
        ("checkpoint.pt", b"PK\x03\x04" + bytes(60), None, "PyTorch"),
        ("text.onnx", HEADER + "g (float[n] x) => (y) { y = Relu(x) }", None, "extension .onnxtxt"),
        ("broken.onnxtxt", HEADER + "g (float[n] x) => (y) { y = }", None, "line 2"),
        ("config.json", '{"hidden_size": 768}', None, "JSON file of another kind"),
        ("broken.textproto", "ir_version: 10\ngraph { ]", None, "line 2"),
        ("deep.textproto", "graph {" + "node { attribute { g {" * 89, None, "end of input"),
        ("latin.onnxtxt", b"<ir_version: 10> \xe9", None, "UTF-8"),
        ("over.onnx", MODEL, 2**31, "2 GiB"),
        ("far_over.onnx", MODEL, 2**32 + len(MODEL), "2 GiB"),
        ("model.safetensors", b"\x10\0\0\0\0\0\0\0{", 5 * 2**30, "safetensors file"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_bad_file_gets_the_message_of_the_command(site, tmp_path, name, content, size, words):
    file = written(tmp_path / name, content, size)
    site.pick(file)
    assert site.error() == site.command(file)
    assert words in site.error()


@pytest.mark.parametrize("name", ["model.textproto", "model.json"])
def test_the_text_formats_of_onnx_are_read(site, tmp_path, name):
    onnx.save(onnx.load_from_string(MODEL), tmp_path / name)
    site.pick(tmp_path / name)
    site.assert_reports(tmp_path / name)


def test_a_folder_gets_the_message_of_the_command(site, tmp_path):
    (tmp_path / "export").mkdir()
    site.drop(tmp_path / "export")
    assert site.error() == site.command(tmp_path / "export")


def test_a_failure_replaces_a_report_and_the_next_file_works(site, tmp_path):
    site.pick(EXAMPLE)
    site.pick(written(tmp_path / "empty.onnx", b""))
    assert site.page.get_by_role("alert").is_visible()
    assert site.page.locator("iframe").count() == 0
    site.pick(DECODER)
    site.assert_reports(DECODER)


class TestWithLittleMemory:
    @pytest.fixture
    def browser(self, launch_browser):
        browser = launch_browser("--js-flags=--wasm-max-mem-pages=1024")
        yield browser
        browser.close()

    def test_running_out_is_explained_and_the_next_file_works(self, site, tmp_path):
        site.pick(written(tmp_path / "heavy.onnx", MODEL, 2**27))
        assert site.error().startswith("error: heavy.onnx: the browser has too little memory")
        site.pick(EXAMPLE)
        site.assert_reports(EXAMPLE)


def nested_graphs(levels, step):
    body = f"v{levels} = Relu(x)"
    for level in reversed(range(levels)):
        body = step.format(out=f"v{level}", inner=f"v{level + 1}", body=body, level=level)
    return HEADER + f"g (float[n] x, bool c, int64 trips) => (v0) {{ {body} }}"


def nested_calls(levels):
    header = '<domain: "my", opset_import: ["": 21, "my": 1]>'
    calls = [f"my.f{level + 1}" for level in range(levels - 1)] + ["Relu"]
    functions = "".join(f"{header} f{level} (a) => (b) {{ b = {call}(a) }}\n" for level, call in enumerate(calls))
    return HEADER + "g (float[n] x) => (y) { y = my.f0(x) }\n" + functions


IF = "{out} = If<then_branch = t () => ({inner}) {{ {body} }}, else_branch = e () => (w) {{ w = Neg(x) }}>(c)"
LOOP = "{out} = Loop<body = b (i{level}, c{level}, s{level}) => (c{level}, {inner}) {{ {body} }}>(trips, c, x)"
NESTED = {"ifs": nested_graphs(64, IF), "loops": nested_graphs(64, LOOP), "calls": nested_calls(120)}


@pytest.mark.parametrize("kind", NESTED)
def test_the_stack_holds_the_deepest_nesting(site, tmp_path, kind):
    model = written(tmp_path / "deep.onnxtxt", NESTED[kind])
    site.pick(model)
    site.assert_reports(model)


def test_a_file_name_stays_text(site, tmp_path):
    model = written(tmp_path / "<img src=x onerror=alert(1)> é.onnx", MODEL)
    site.pick(model)
    site.assert_reports(model)
    assert site.page.locator("#name").text_content() == model.name
    site.pick(written(model, b""))
    assert site.error() == site.command(model)


def test_the_work_shows_and_can_be_cancelled(site):
    held = []
    site.page.route("**/shapecheck.wasm", lambda route: held.append(route))
    site.page.set_input_files("#picker", DECODER)
    site.page.get_by_role("progressbar", name="Analysing decoder.onnxtxt").wait_for()
    while not held:
        site.page.evaluate("0")  # Playwright calls handlers only during a call.
    site.press("Cancel")
    assert site.page.get_by_role("button", name="Choose a file").is_visible()
    with site.opening():
        site.press("Try an example")
        held[0].continue_()
    site.assert_reports(EXAMPLE)


def test_an_engine_that_did_not_arrive_is_asked_for_again(site):
    site.page.route("**/shapecheck.wasm", lambda route: route.fulfill(status=503), times=1)
    site.pick(EXAMPLE)
    assert site.error() == "error: shapecheck cannot be loaded: the server answers 503 for shapecheck.wasm"
    site.pick(EXAMPLE)
    site.assert_reports(EXAMPLE)


def test_back_and_forward_move_through_the_steps_in_a_report(site):
    site.pick(EXAMPLE)
    frame = site.frame()
    for view in ["values", "contract"]:
        frame.locator(f"#views [value={view}]").click()
    for move, view in [("back", "values"), ("back", "graph"), ("forward", "values")]:
        frame.evaluate(f"top.history.{move}()")
        frame.locator(f"#{view}").wait_for()
        assert frame.locator("[aria-current=true]").get_attribute("value") == view


def test_the_policy_keeps_the_page_and_its_worker_from_other_origins(site):
    # The test's own server, under another name.
    other = site.url.replace("127.0.0.1", "localhost")
    attempt = f"fetch('{other}', {{ mode: 'no-cors' }}).then(() => 'sent', () => 'refused')"
    page = site.page.context.browser.new_page()
    page.goto(site.url)
    assert page.evaluate(attempt) == "refused"
    worker = f"onmessage = async () => postMessage({{ error: await {attempt} }})"
    page.context.route("**/worker.js", lambda route: route.fulfill(content_type="text/javascript", body=worker))
    page.set_input_files("#picker", EXAMPLE)
    page.locator("[data-state=failed]").wait_for()
    assert page.locator("#error").text_content() == "error: refused"
    page.close()
