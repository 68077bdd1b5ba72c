"""Headless Chromium. A process can run Playwright only once at a time, so all folders share it."""

import os
import shutil

import pytest


@pytest.fixture(scope="session")
def launch_browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert chromium, "these tests need chromium on the PATH, or in CHROMIUM"
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(executable_path=chromium, args=["--disable-quic", *flags])


@pytest.fixture(scope="session")
def browser(launch_browser):
    return launch_browser()
