"""Counts how often `relax` refuses a model and `check --samples` proves nothing, and why."""

import re
from collections import Counter

ASKED, REFUSED = "asked: ", "refused: "
MOST_REASONS = 8
PARTICULARS = re.compile(r"(?<!')\b(?:[a-z_]*\d+\w*|[nmhwkstu])\b")
"""Numbers, and the names of values and sizes."""


def count(tally: Counter[str], trial: str, refusal: str | None) -> None:
    tally[ASKED + trial] += 1
    if refusal is not None:
        tally[f"{REFUSED}{trial}: {PARTICULARS.sub('_', refusal)}"] += 1


def is_of_refusals(what: str) -> bool:
    return what.startswith((ASKED, REFUSED))


def shares(tally: Counter[str]) -> list[str]:
    """For each trial, the share that was refused and the commonest reasons."""
    lines = []
    for trial in sorted(what.removeprefix(ASKED) for what in tally if what.startswith(ASKED)):
        start, asked = f"{REFUSED}{trial}: ", tally[ASKED + trial]
        reasons = Counter({what.removeprefix(start): n for what, n in tally.items() if what.startswith(start)})
        lines.append(f"{trial}: {reasons.total()} of {asked} refused ({reasons.total() / asked:.0%})")
        lines += [*(f"{n:8} {reason}" for reason, n in reasons.most_common(MOST_REASONS)), ""]
    return lines
