"""Adds up trials and reports them."""

import textwrap
from collections import Counter, defaultdict

from .refusals import is_of_refusals, shares
from .simplifying import REWRITES
from .trial import Trial


class Summary:
    def __init__(self) -> None:
        self.tally: Counter[str] = Counter()
        self.operators: Counter[str] = Counter()
        self.failures: dict[str, list[int]] = defaultdict(list)

    def add(self, trial: Trial) -> None:
        self.tally.update(trial.tally)
        self.operators.update(trial.operators)
        if trial.failed:
            self.failures[trial.failed[1].group].append(trial.seed)

    def report(self, wanted: set[str]) -> str:
        covered = " ".join(f"{name}:{count}" for name, count in sorted(self.operators.items()))
        lines = [textwrap.fill(f"{len(self.operators)} operators, by checked graphs: {covered}", 120)]
        if missed := sorted(wanted - self.operators.keys()):
            lines.append(textwrap.fill(f"Not reached: {' '.join(missed)}", 120))
        if idle := [
            what.removeprefix(REWRITES)
            for what, count in sorted(self.tally.items())
            if what.startswith(REWRITES) and not count
        ]:
            lines.append(textwrap.fill(f"Passes not reached: {' '.join(idle)}", 120))
        counts = (f"{count:8} {what}" for what, count in sorted(self.tally.items()) if not is_of_refusals(what))
        lines += ["", *counts, "", *shares(self.tally)]
        for group, seeds in sorted(self.failures.items(), key=lambda item: -len(item[1])):
            lines.append(f"{len(seeds):8} {group} (seeds {', '.join(map(str, seeds[:5]))})")
        lines.append(f"{sum(map(len, self.failures.values())):8} graphs failed")
        return "\n".join(lines)
