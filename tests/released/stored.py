"""Runs the commands of `sources/commands.txt`, and compares what they say with what a release said."""

import json
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).parent / "sources"
# These keys hold sentences for people, which may be reworded.
PROSE = {"advice", "error", "message", "notes", "origin", "reason"}


def commands() -> dict[str, list[str]]:
    lines = (shlex.split(line, comments=True) for line in (SOURCES / "commands.txt").read_text().splitlines())
    return {name: arguments for name, *arguments in filter(None, lines)}


def prepare(folder: Path, release: Path) -> None:
    """Puts the sources in a folder, with the files that a release has stored."""
    for source in (SOURCES, release):
        shutil.copytree(source, folder, dirs_exist_ok=True)


def run(program: Path, arguments: list[str], folder: Path) -> dict[str, Any]:
    done = subprocess.run([program, *arguments, "--json"], capture_output=True, text=True, cwd=folder, timeout=60)
    assert done.stdout, done.stderr
    # The path of a data file is absolute.
    return {"status": done.returncode, "document": json.loads(done.stdout.replace(f"{folder.resolve()}/", ""))}


def losses(old: object, new: object, path: str = "") -> Iterator[str]:
    """The places at which `new` lacks a key of `old`, or has another value."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{path}/{key} is gone"
            elif key not in PROSE or type(value) is not type(new[key]):
                yield from losses(value, new[key], f"{path}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for position, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from losses(before, after, f"{path}/{position}")
    elif old != new:
        yield f"{path} was {old!r}, and is {new!r}"
