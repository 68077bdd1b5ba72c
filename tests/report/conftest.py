"""Reports, opened in headless browsers with no network."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SHAPECHECK = os.environ.get("SHAPECHECK", Path(__file__).parents[2] / "target/release/shapecheck")


class Report:
    def __init__(self, page, model):
        self.page, self.model = page, model

    def command(self, name, *flags, **sizes):
        pins = [f"--dim={size}={value}" for size, value in sizes.items()]
        return subprocess.run([SHAPECHECK, name, self.model, *flags, *pins], capture_output=True, text=True)

    def json(self, name, *flags, **sizes):
        return json.loads(self.command(name, "--json", *flags, **sizes).stdout)

    def field(self, name):
        return self.page.get_by_role("spinbutton", name=name, exact=True)

    def set(self, **sizes):
        for name, value in sizes.items():
            self.field(name).fill(str(value))

    def show(self, view):
        self.page.locator(f"#views [value={view}]").click()
        return self

    def figures(self):
        """The exact numbers that the reader sees, under their keys in `cost --json`."""
        cards = self.page.locator(".figure:has(data)").all()
        return {card.get_attribute("id"): int(card.locator("data").inner_text().replace(",", "")) for card in cards}

    def rows(self):
        return [row.locator("> *").all_text_contents() for row in self.page.locator("#table .row").all()]

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def text(self, selector):
        return " ".join(self.texts(selector))

    def follow(self, place, name):
        self.page.locator(place).get_by_role("link", name=name, exact=True).first.click()

    def chosen(self):
        """The full name of the closed figure that is chosen in the graph."""
        assert self.page.locator("#graph").is_visible()
        return self.text(".shape.chosen > title")


@pytest.fixture
def page(browser):
    """An error in the page, or a request, fails the test."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}, offline=True), []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def make_report(tmp_path):
    """Writes the report of a file or of a graph's text, and gives the model's path and the report's address."""

    def made(model, *flags, status=0):
        if isinstance(model, str):
            (tmp_path / "model.onnxtxt").write_text(f'<ir_version: 10, opset_import: ["": 21, "my": 1]>\n{model}')
            model = tmp_path / "model.onnxtxt"
        target = tmp_path / f"report{len(list(tmp_path.glob('*.html')))}.html"
        run = Report(None, model).command("report", "-o", target, *flags)
        assert run.returncode == status, run.stderr
        return model, target.as_uri()

    return made


@pytest.fixture
def open_report(page, make_report):
    def opened(*arguments, **options):
        model, address = make_report(*arguments, **options)
        page.goto(address)
        return Report(page, model)

    return opened
