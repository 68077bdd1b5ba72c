"""An analysis as a notebook shows it."""

from graphs import EXAMPLE

import shapecheck


def test_the_report_works_in_a_cell_and_leaves_the_notebooks_history_alone(page):
    page.set_content(shapecheck.analyze(EXAMPLE)._repr_html_())
    assert "height % 2 == 0" in page.locator("pre").inner_text()
    cell, steps = page.frame_locator("iframe"), page.evaluate("history.length")
    cell.locator(".shape").first.wait_for()
    cell.get_by_role("spinbutton", name="height", exact=True).fill("223")
    cell.get_by_role("button", name="222").wait_for()
    assert page.evaluate("history.length") == steps
