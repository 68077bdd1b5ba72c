"""On a terminal, text for people is wrapped, and text for programs is not."""

import os
import re
import subprocess
import termios
from pathlib import Path

import pytest

from .program import SHAPECHECK

EXAMPLE = Path(__file__).parents[2] / "docs/example.onnxtxt"


def on_terminal(columns, *arguments):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    subprocess.run([SHAPECHECK, *arguments], stdout=theirs, stderr=theirs, timeout=60)
    os.write(theirs, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    return re.sub(r"\x1b\[[0-9;]*m|[\r\0]", "", shown.decode())


def piped(*arguments):
    return subprocess.run([SHAPECHECK, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


@pytest.mark.parametrize("columns", [50, 80])
def test_every_word_is_kept_within_the_width(columns):
    arguments = ["check", EXAMPLE, "--all", "--dim", "batch=1", "--dim", "batch=new"]
    shown, whole = on_terminal(columns, *arguments), piped(*arguments)
    assert max(map(len, shown.splitlines())) <= columns < max(map(len, whole.splitlines()))
    assert shown.split() == whole.split()


@pytest.mark.parametrize("flag", ["--json", "--for=trtexec"])
def test_text_for_programs_is_left_alone(flag):
    arguments = ["profile", EXAMPLE, "--range", "batch=1..8", "--dim", "height=8,width=8", flag]
    assert on_terminal(20, *arguments) == piped(*arguments)
