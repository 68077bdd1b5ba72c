"""Does what the manual's examples do, as a reader would, and fails if anything prints otherwise than they show.

Each page is followed from top to bottom in a new folder that has a copy of `docs/`. A `console` block holds commands,
each after a `$`, and a `pycon` block is a Python session. `...` stands for any text.
"""

import argparse
import contextlib
import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```(console|pycon)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


class Reader:
    """Follows one page, in the current folder."""

    def __init__(self, page: Path, program: list[str], kinds: list[str]) -> None:
        self.page, self.program, self.kinds = page, program, kinds
        self.followed = self.failed = self.status = 0
        self.names: dict[str, object] = {}

    def follow(self) -> None:
        text = self.page.read_text(encoding="utf-8")
        for block in BLOCK.finditer(text):
            kind, body, line = block[1], block[2], text.count("\n", 0, block.start(2))
            if kind == "pycon" and kind in self.kinds:
                self.run_session(body, line)
            # Both kinds of example need the model that a page downloads.
            elif kind == "console" and (kind in self.kinds or body.startswith("$ curl")):
                for command, shown in COMMAND.findall(body):
                    self.run_command(command, shown, line)

    def run_session(self, body: str, line: int) -> None:
        session = doctest.DocTestParser().get_doctest(body, self.names, self.page.name, str(self.page), line)
        result = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(session, clear_globs=False)
        self.names = session.globs
        self.followed, self.failed = self.followed + result.attempted, self.failed + result.failed

    def run_command(self, command: str, shown: str, line: int) -> None:
        printed = self.output_of(shlex.split(command.replace("\\\n", ""), comments=True))
        self.followed += 1
        if not doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS):
            self.failed += 1
            print(f"{self.page}:{line}: $ {command}\nshows:\n{shown}prints:\n{printed}")

    def output_of(self, words: list[str]) -> str:
        match words:
            case ["echo", "$?"]:
                return f"{self.status}\n"
            case ["cat", path]:
                return Path(path).read_text(encoding="utf-8")
            case ["shapecheck", *arguments]:
                words = [*self.program, *arguments]
        done = subprocess.run(words, capture_output=True, encoding="utf-8")
        self.status = done.returncode
        return done.stdout + done.stderr


@contextlib.contextmanager
def fresh_folder() -> Iterator[None]:
    start = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "docs", Path(folder, "docs"))
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="by default the README and all of docs/")
    parser.add_argument("--program", type=Path, help="the command, if it is not that of this Python's package")
    parser.add_argument("--only", choices=["console", "pycon"], help="follow one kind of example")
    flags = parser.parse_args()
    program = [str(flags.program.resolve())] if flags.program else [sys.executable, "-m", "shapecheck"]
    pages = [page.resolve() for page in flags.pages] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    readers = [Reader(page, program, [flags.only] if flags.only else ["console", "pycon"]) for page in pages]
    for reader in readers:
        with fresh_folder():
            reader.follow()
    followed, failed = sum(it.followed for it in readers), sum(it.failed for it in readers)
    print(f"{followed - failed} passed, {failed} failed")
    return 1 if failed or not followed else 0


if __name__ == "__main__":
    sys.exit(main())
