"""The results as Markdown."""

import statistics
from collections.abc import Callable, Iterator, Sequence

from .measure import Result
from .tools import OURS

LARGE_NODES = 1000
LONGEST_DETAIL = 240


def _table(head: list[str], rows: Sequence[Sequence[str]], labels: int = 1) -> str:
    """The first `labels` columns are text, and the others numbers."""
    rule = "|---" * labels + "|--:" * (len(head) - labels) + "|"
    first, *rest = (f"| {' | '.join(row)} |" for row in [head, *rows])
    return "\n".join([first, rule, *rest])


def _percent(share: float) -> str:
    """Only a share without any gap reads 100%."""
    return "100%" if share == 1 else f"{min(share, 0.999):.1%}"


def _mean_share(results: list[Result], tool: str) -> str:
    shares = [result.grades[tool].share if tool in result.grades else 0 for result in results]
    return _percent(statistics.mean(shares)) if shares else "none"


def _relative_time(results: list[Result], tool: str) -> str:
    """The geometric mean, over the models on which both this tool and shapecheck have an answer."""
    times = [result.milliseconds for result in results]
    ratios = [each[tool] / each[OURS.name] for each in times if tool in each and OURS.name in each]
    if not ratios:
        return "none"
    mean = statistics.geometric_mean(ratios)
    return f"{mean:,.0f}" if mean >= 10 else f"{mean:.2g}"


def summary(results: list[Result], tools: list[str]) -> str:
    answered = [result for result in results if not result.failures]
    large = [result for result in results if result.nodes >= LARGE_NODES]
    small = [result for result in results if result.nodes < LARGE_NODES]
    rows: dict[str, Callable[[str], object]] = {
        "Values with an exact shape": lambda tool: _mean_share(results, tool),
        f"The same, on the {len(answered)} models that no tool fails on": lambda tool: _mean_share(answered, tool),
        "Models with a wrong claim": lambda tool: sum(
            bool(it.grades[tool].wrong) for it in results if tool in it.grades
        ),
        "Models that it fails on": lambda tool: sum(tool in result.failures for result in results),
        f"Relative time, on the {len(large)} models of {LARGE_NODES:,} nodes or more": (
            lambda tool: _relative_time(large, tool)
        ),
        f"Relative time, on the {len(small)} smaller models": lambda tool: _relative_time(small, tool),
    }
    cells = [[label, *(str(cell(tool)) for tool in tools)] for label, cell in rows.items()]
    return _table([f"{len(results)} models", *tools], cells)


def failing_sizes(results: list[Result]) -> str:
    predictions = [result.predictions for result in results]
    failed, missed = sum(it.failed for it in predictions), sum(len(it.missed) for it in predictions)
    ran, alarms = sum(it.ran for it in predictions), sum(len(it.false_alarms) for it in predictions)
    return (
        f"`check --dim` refuses {failed - missed} of the {failed} sizes at which a model fails, "
        f"and {alarms} of the {ran} at which it runs."
    )


def accuracy(results: list[Result], tools: list[str]) -> str:
    def cell(result: Result, tool: str) -> str:
        if tool in result.failures:
            return "fails"
        grade = result.grades[tool]
        return _percent(grade.share) + (f", {len(grade.wrong):,} wrong" if grade.wrong else "")

    rows = [[it.entry.name, it.entry.kind, *(cell(it, tool) for tool in tools)] for it in results]
    return _table(["Exact values", "Kind", *tools], rows, labels=2)


def speed(results: list[Result], tools: list[str]) -> str:
    def cell(milliseconds: float | None) -> str:
        if milliseconds is None:
            return "fails"
        return f"{milliseconds:,.{0 if milliseconds >= 100 else 1 if milliseconds >= 1 else 2}f}"

    rows = [[it.entry.name, f"{it.nodes:,}", *(cell(it.milliseconds.get(tool)) for tool in tools)] for it in results]
    return _table(["Milliseconds", "Nodes", *tools], rows)


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_DETAIL else f"{line[:LONGEST_DETAIL]}..."


def details(result: Result, most: int) -> Iterator[str]:
    """Why each tool lost points on a model, with at most `most` lines of each kind."""
    found = {f"{tool} fails": [reason] for tool, reason in result.failures.items()}
    for tool, grade in result.grades.items():
        found |= {f"{tool} is wrong": grade.wrong, f"{tool} is not exact": grade.inexact}
    found["check accepts sizes that fail"] = [str(sizes) for sizes in result.predictions.missed]
    for label, lines in found.items():
        yield from (f"- {result.entry.name}, {label}: {one_line(line)}" for line in lines[:most])
