"""Browsers. A process can run Playwright only once at a time, so all folders share its Chromium."""

import os
import shutil

import pytest


@pytest.fixture(scope="session")
def find_program():
    def found(name, variable):
        path = shutil.which(os.environ.get(variable, name))
        assert path, f"these tests need {name} on the PATH, or in {variable}"
        return path

    return found


@pytest.fixture(scope="session")
def launch_browser(find_program):
    from playwright.sync_api import sync_playwright

    chromium = find_program("chromium", "CHROMIUM")
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(executable_path=chromium, args=["--disable-quic", *flags])


@pytest.fixture(scope="session")
def browser(launch_browser):
    return launch_browser()
