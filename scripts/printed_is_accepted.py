"""Gives back to shapecheck each condition, node, value and flag that it prints about some models.

Exits with 1 if it refuses one as bad usage.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

# Where a condition stands in the text: in a row of a table, above a branch, in a warning, or among routine bounds.
PLACES = [
    r"^ *(?:requires|unknown) +(.+?)(?:  |$)",
    r"^where (.+[=<>].+):$",
    r"runs only where (.+)$",
    r"^\d+ values? .*  (.*<=.*?)(?: and \d+ more)?$",
]


def call(program: str, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([program, *arguments], capture_output=True, text=True)


def replies(program: str, model: Path) -> Iterator[list[str]]:
    """The commands that a reader of the output might try next."""
    commands = (["check", "--all", "--require-static"], ["explain", "--all"], ["infer", "--io"])
    done = [call(program, command, model, *flags) for command, *flags in commands]
    text = "".join(it.stdout + it.stderr for it in done)
    check = json.loads(call(program, "check", model, "--json").stdout)
    clauses = check["requirements"] + check["assumptions"] + check["guarded"]
    conditions = {found for place in PLACES for found in re.findall(place, text, re.MULTILINE)}
    conditions |= {clause[key] for clause in clauses for key in ("condition", "guard") if clause[key]}
    # An unknown without bounds is printed by its name alone.
    yield from (["check", "--assume", f"{it} >= 0" if re.fullmatch(r"[\w.]+", it) else it] for it in sorted(conditions))
    yield from (["check", "--dim", f"{name}=2"] for name in check["input_sizes"])
    places = [it for it in clauses + check["gaps"] + check["unchecked"][:1] if it["node"]]
    nodes = {" in ".join(filter(None, [it["node"], " > ".join(it["scope"])])) for it in places}
    yield from (["explain", "--", node] for node in sorted(nodes))
    for (command, *_), said in zip(commands, done, strict=True):
        known = call(program, command, "--help").stdout
        advised = set(re.findall(r" (--[a-z][a-z-]+)", said.stdout + said.stderr))
        yield from ([command, flag] for flag in advised if f" {flag}" not in known)


def refusals(program: str, model: Path) -> tuple[int, list[str]]:
    tried = [(words, call(program, words[0], model, *words[1:])) for words in replies(program, model)]
    refused = [(words, done.stderr.strip()) for words, done in tried if done.returncode not in (0, 1)]
    return len(tried), [f"{model.name}: {shlex.join(words)}: {error}" for words, error in refused]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--shapecheck", default="target/release/shapecheck")
    arguments = parser.parse_args()
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(partial(refusals, arguments.shapecheck), arguments.models))
    tried, refused = sum(count for count, _ in results), [line for _, lines in results for line in lines]
    print(*refused, f"{tried - len(refused)} of {tried} replies are accepted", sep="\n")
    return int(bool(refused) or not tried)


if __name__ == "__main__":
    sys.exit(main())
