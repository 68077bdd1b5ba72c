"""Checks that exactly the listed ones of onnx's shape inference tests are refused or get another answer.

It reads the report of the corpus's `score.py` on standard input. On a difference, it prints the lines to add to
`onnx_tests.txt` and those to remove, and exits with 1.
"""

import re
import sys
from pathlib import Path

LIST = Path(__file__).with_suffix(".txt")


def listed() -> set[str]:
    return {line for line in LIST.read_text().splitlines() if line and not line.startswith("#")}


def reported(report: str) -> set[str]:
    """In the form of the list's lines."""
    refused = re.findall(r"^(\S+) +FAILED Refused:", report, re.MULTILINE)
    crashed = re.findall(r"^(\S+) +FAILED (?!Refused:)", report, re.MULTILINE)
    differing = re.findall(r"^(\S+) +exact .* wrong [1-9]", report, re.MULTILINE)
    totals = re.search(r" (\d+) with a wrong claim, (\d+) failed", report)
    if not totals or (int(totals[1]), int(totals[2])) != (len(differing), len(refused) + len(crashed)):
        sys.exit("the report is cut short, or its totals do not match its lines")
    outcomes = {"refused": refused, "crashed": crashed, "differs": differing}
    return {f"{outcome} {name}" for outcome, names in outcomes.items() for name in names}


def main() -> int:
    report = sys.stdin.read()
    found, expected = reported(report), listed()
    print(report.splitlines()[-1])
    for line in sorted(found - expected):
        print(f"fix this, or add it to {LIST.name} under the reason why the test is wrong: {line}")
    for line in sorted(expected - found):
        print(f"no longer so, remove it from {LIST.name}: {line}")
    return int(found != expected)


if __name__ == "__main__":
    sys.exit(main())
