"""Times a report in headless Chromium, for the figures in docs/performance.md.

Each time ends when the browser has drawn the frame that shows the change.
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"

# The last input size, at a multiple of the value that the page opened with.
RESIZE = """const field = [...document.querySelectorAll("#sizes [type=number]")].at(-1);
    field.dataset.first ??= field.value;
    field.value = field.dataset.first * (2 + step);
    field.dispatchEvent(new Event("input"))"""

SCROLL = """document.getElementById("canvas").dispatchEvent(new WheelEvent("wheel", { deltaY: 100 }))"""


def milliseconds(page: Page, action: str, steps: int) -> list[float]:
    script = (
        f"async (step) => {{ const start = performance.now(); {action}; {PAINTED}; return performance.now() - start }}"
    )
    return [page.evaluate(script, step) for step in range(steps)]


def measure(page: Page, address: str) -> dict[str, list[float]]:
    page.goto(address)
    times = {"first view": [page.evaluate(f"async () => {{ {PAINTED}; return performance.now() }}")]}
    times["a change of size"] = milliseconds(page, RESIZE, 5)
    for control in ["#arithmetic", "#open-all"]:
        page.locator(control).dispatch_event("click")
    page.evaluate(f"async () => {{ {PAINTED} }}")
    times["the same, with every box open and size arithmetic"] = milliseconds(page, RESIZE, 5)
    times["a step of scrolling there"] = milliseconds(page, SCROLL, 50)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--shapecheck", default="target/release/shapecheck")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        report = Path(folder) / "report.html"
        for model in arguments.models:
            subprocess.run([arguments.shapecheck, "report", model, "-o", report], check=True, capture_output=True)
            runs = []
            for _ in range(arguments.runs):
                with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                    runs.append(measure(page, report.as_uri()))
            for label in runs[0]:
                times = [time for run in runs for time in run[label]]
                print(f"{model.stem}, {label}: median {statistics.median(times):.0f} ms, most {max(times):.0f} ms")


if __name__ == "__main__":
    main()
