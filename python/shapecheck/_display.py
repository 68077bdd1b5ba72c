"""How an analysis shows itself at a prompt and in a notebook."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING

from ._errors import listed
from ._types import printable

if TYPE_CHECKING:
    from ._analysis import Analysis

_MOST_ROWS = 200
# A notebook stores what it shows, and the report of a larger model takes several megabytes.
_MOST_DRAWN = 20_000


def as_text(analysis: Analysis) -> str:
    computed = [precision for role, precision in analysis._values.values() if role == "computed"]
    exact = sum(precision in ("static", "symbolic") for precision in computed)
    state = "" if analysis.is_consistent else ", in error"
    headline = f"Analysis: {exact} of {len(computed) - computed.count('unreachable')} computed values exact{state}"
    sections = {
        "input": [printable(f"{name}: {type}") for name, type in analysis.inputs.items()],
        "output": [printable(f"{name}: {type}") for name, type in analysis.outputs.items()],
        "requires": list(map(str, analysis.requirements)),
        "assumes": list(map(str, analysis.assumptions)),
    }
    lines = (listed(f"{kind:9}{line}" for line in section) for kind, section in sections.items())
    return "\n".join(filter(None, [headline, *lines, listed(analysis.diagnostics)]))


def as_html(analysis: Analysis) -> str:
    """The text and the table also show where a notebook runs no scripts."""
    computed = [name for name, (role, _) in analysis._values.items() if role == "computed"]
    cell = '<td style="text-align: left"><code>{}</code></td>'.format
    rows = (f"<tr>{cell(html.escape(it))}{cell(html.escape(str(analysis[it])))}</tr>" for it in computed[:_MOST_ROWS])
    title = f"The first {_MOST_ROWS} values" if len(computed) > _MOST_ROWS else "Values"
    table = f"<details><summary>{title}</summary><table>{''.join(rows)}</table></details>"
    is_drawn = len(analysis) <= _MOST_DRAWN
    graph = analysis.report()._repr_html_() if is_drawn else "<p><code>report()</code> draws the graph.</p>"
    return f"<pre>{html.escape(as_text(analysis))}</pre>{table}{graph}"
