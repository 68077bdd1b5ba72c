"""Reports, opened in headless Chromium with no network."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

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

    def figures(self):
        """The exact numbers that the reader sees, under their keys in `cost --json`."""
        cards = self.page.locator(".figure:has(data)").all()
        return {card.get_attribute("id"): int(card.locator("data").inner_text().replace(",", "")) for card in cards}

    def rows(self):
        return [row.locator("> *").all_text_contents() for row in self.page.locator("#table .row").all()]

    def text(self, selector):
        return " ".join(self.page.locator(selector).all_text_contents())


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert chromium, "these tests need chromium on the PATH, or in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens the report of a file or of a graph's text. An error in the page, or a request, fails the test."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}, offline=True), []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def opened(model, *flags, status=0):
        if isinstance(model, str):
            (tmp_path / "model.onnxtxt").write_text(f'<ir_version: 10, opset_import: ["": 21, "my": 1]>\n{model}')
            model = tmp_path / "model.onnxtxt"
        report = Report(page, model)
        made = report.command("report", "-o", tmp_path / "report.html", *flags)
        assert made.returncode == status, made.stderr
        page.goto((tmp_path / "report.html").as_uri())
        return report

    yield opened
    page.close()
    assert faults == []
