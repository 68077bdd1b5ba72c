"""History and layout, which differ most between browsers. Each test runs in Chromium and in Firefox."""

import time

import pytest
from graphs import UNET, encoder
from selenium import webdriver
from selenium.webdriver import Keys

LENGTH = "#sizes li:nth-child(2) [type=number]"


class Window:
    def text(self, selector):
        return self.run(f"return [...document.querySelectorAll({selector!r})].map((it) => it.textContent).join(' ')")

    def value(self, selector):
        return self.run(f"return document.querySelector({selector!r})?.value")

    def until(self, condition):
        """Back takes effect some time after it is pressed. The limit only ends a test that has failed."""
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)


class Chromium(Window):
    def __init__(self, page):
        self.page = page
        self.go, self.back, self.forward, self.reload = page.goto, page.go_back, page.go_forward, page.reload
        self.click, self.select = page.click, page.select_option

    def run(self, script):
        return self.page.evaluate(f"() => {{ {script} }}")

    def type(self, selector, text):
        self.page.press(selector, "ControlOrMeta+a")
        self.page.keyboard.type(text)

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})


class Firefox(Window):
    def __init__(self, driver):
        self.driver, self.run = driver, driver.execute_script
        self.go, self.back, self.forward, self.reload = driver.get, driver.back, driver.forward, driver.refresh

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def select(self, selector, value):
        self.click(f"{selector} [value={value}]")

    def type(self, selector, text):
        field = self.driver.find_element("css selector", selector)
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(text)

    def resize(self, width, height):
        context = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=context, viewport={"width": width, "height": height})


@pytest.fixture(scope="module")
def firefox(find_program):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = find_program("firefox-esr", "FIREFOX"), True
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(find_program("geckodriver", "GECKODRIVER"))) as driver:
        yield driver


@pytest.fixture(params=["chromium", "firefox"])
def window(request):
    is_firefox = request.param == "firefox"
    window = Firefox(request.getfixturevalue("firefox")) if is_firefox else Chromium(request.getfixturevalue("page"))
    window.resize(1280, 800)
    return window


@pytest.mark.parametrize("way", ["back", "reload", "shared"])
def test_the_controls_and_the_figures_agree_on_return(window, make_report, way):
    window.go(make_report(encoder())[1])
    window.click("#views [value=cost]")
    window.select("#varied", "batch_size")
    window.select("#way", "operators")
    window.type(LENGTH, "600")
    address = window.run("return location.href")
    if way == "reload":
        window.reload()
    else:
        window.go(make_report(UNET)[1])
        window.back() if way == "back" else window.go(address)
    window.until(lambda: window.value(LENGTH) == "600")
    assert "sequence_length <= 512" in window.text("#verdict.bad")
    assert window.text("#flops data") == ""
    window.type(LENGTH, "300")
    assert (window.value("#varied"), window.text("#flops-plot figcaption p")) == ("batch_size", "batch_size = 1")
    assert (window.value("#way"), window.text("#parts tr:first-child th")) == ("operators", "MatMul")


def test_back_undoes_one_step_at_a_time(window, make_report):
    def state():
        return window.value(LENGTH), window.text("[aria-current=true]"), window.text("#detail:not([hidden]) h3")

    window.go(make_report(encoder())[1])
    states = [state()]
    for step in [
        lambda: window.type(LENGTH, "600"),
        lambda: window.click("#verdict .link"),
        lambda: window.click("#views [value=contract]"),
    ]:
        step()
        states.append(state())
    assert states[-2:] == [("600", "Graph", "/embeddings/add"), ("600", "Contract", "")]
    for move, expected in [*((window.back, it) for it in states[-2::-1]), *((window.forward, it) for it in states[1:])]:
        move()
        window.until(lambda expected=expected: state() == expected)
        assert ("meet the contract" in window.text("#verdict")) == (expected[0] == "128")


def test_open_boxes_and_the_chosen_node_survive_a_reload(window, make_report):
    window.go(make_report(encoder())[1])
    window.click("#arithmetic")
    window.click("#open-all")
    window.click("#peak_bytes .link")
    before = window.text("#detail h3"), window.text(".chosen > title"), window.run("return location.hash")
    assert "open=" in before[2]
    window.reload()
    assert (window.text("#detail h3"), window.text(".chosen > title"), window.run("return location.hash")) == before
    assert window.run("return document.querySelector('#arithmetic').checked")


def test_an_address_that_makes_no_sense_opens_the_usual_view(window, make_report):
    window.go(make_report(encoder())[1] + "#view=x&node=gone&nth=z&open=99999.x&size.other=3&colour=__proto__&kind=%")
    assert "embeddings" in window.text("#canvas .title")
    assert window.text("#verdict") == "These sizes meet the contract."


# How many long names show, the least room that one has, and the width of the page.
ROOM = """
    const names = [...document.querySelectorAll(".link, h3")]
        .filter((it) => it.textContent.length > 30 && it.checkVisibility());
    const widths = names.map((name) => name.closest("p, li, td, th, h3").getBoundingClientRect().width);
    return [names.length, Math.min(...widths), document.documentElement.scrollWidth];
"""

IN_SIGHT = """
    const [shape, canvas] = [".shape.chosen", "#canvas"]
        .map((it) => document.querySelector(it).getBoundingClientRect());
    const within = (a, b) => a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
    return within(shape, canvas) && within(shape, new DOMRect(0, 0, innerWidth, innerHeight));
"""


def test_a_narrow_page_has_room_for_names_and_shows_the_chosen_node(window, make_report):
    window.resize(400, 700)
    window.go(make_report(encoder().replace("/embeddings/", "/model/the_embeddings_of_the_positions/"))[1])
    window.click("#peak_bytes .link")
    assert window.run(IN_SIGHT)
    address = window.run("return location.href")
    window.go("about:blank")
    window.go(address)
    assert window.run(IN_SIGHT)
    for view in ["graph", "contract", "cost"]:
        window.click(f"#views [value={view}]")
        names, narrowest, whole = window.run(ROOM)
        assert names > 0 and narrowest >= 200 and whole <= 400, view


@pytest.mark.parametrize("width", [400, 1280])
def test_a_label_has_all_its_axes_and_stays_in_its_room(window, make_report, width):
    window.resize(width, 800)
    sizes = "batch_size, encoder_sequence_length, number_of_attention_heads, decoder_sequence_length, 77"
    window.go(make_report(f"g (float[{sizes}] x) => (y, z) {{ y = Relu(x)  z = Concat<axis = 1>(x, x) }}")[1])
    lines = window.run(
        "return [...document.querySelector('.tag').querySelectorAll('text')].map((it) => it.textContent)"
    )
    assert " ".join(lines) == f"float[{sizes}] [1, 128, 128, 128, 77]"
    assert window.run("""return [...document.querySelectorAll(".tag text, .shape text")].every((text) =>
        text.getBBox().width <= text.parentElement.querySelector("rect").getBBox().width)""")
