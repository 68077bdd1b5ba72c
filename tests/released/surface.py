"""Lists the command's flags and the Python package's public names, one fact on each line.

A line reads `SUBJECT has PART` or `SUBJECT needs PART`. A program that worked goes on working while every `has` line
stays, and no subject that it knew gets a new `needs` line.
"""

import importlib
import inspect
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

MODULES = ["shapecheck", "shapecheck.shape_inference", "shapecheck.symbolic_shape_infer"]
# Python gives every class these, and they differ between its versions.
BOOKKEEPING = re.compile(
    r"__(abstract|annotat|class_|dataclass|dict|doc|first|module|orig|param|replace|slots|static|weak).*"
)


def broken(released: Iterable[str], today: Iterable[str]) -> list[str]:
    """What would stop a program that was written against the release."""
    old, new = set(released), set(today)
    subjects = {line.split()[0] for line in old}
    lost = [f"lost: {line}" for line in old - new if line.split()[1] == "has"]
    demanded = [f"new: {line}" for line in new - old if line.split()[1] == "needs" and line.split()[0] in subjects]
    return sorted(lost + demanded)


def flags(program: Path) -> Iterator[str]:
    def help_of(*command: str) -> str:
        return subprocess.run([program, *command, "--help"], capture_output=True, text=True, check=True).stdout

    listed = help_of().partition("Commands:\n")[2].partition("\n\n")[0]
    commands = [line.split()[0] for line in listed.splitlines() if line.split()[0] != "help"]
    for subject, text in [("shapecheck", help_of()), *((command, help_of(command)) for command in commands)]:
        usage = text.partition("Usage: ")[2].partition("\n")[0]
        yield from (f"{subject} needs {part}" for part in re.findall(r"--[\w-]+|<\w+>", usage))
        # An entry starts with its spellings, as in `  -o, --output <FILE>` or `  <MODEL>...`.
        for entry in re.findall(r"^ {2,6}([-<\[]\S*(?: \S+)*)", text, re.MULTILINE):
            value = " VALUE" if " <" in entry else ""
            spellings = re.findall(r"--?\w[\w-]*", entry) if entry.startswith("-") else [re.sub(r"[<>\[\]]", "", entry)]
            yield from (f"{subject} has {spelling}{value}" for spelling in spellings)


def python_names() -> Iterator[str]:
    for module in map(importlib.import_module, MODULES):
        for name in public_names(module):
            yield f"{module.__name__} has {name}"
            yield from describe(f"{module.__name__}.{name}", getattr(module, name))


def public_names(module: ModuleType) -> list[str]:
    own = [name for name, it in vars(module).items() if getattr(it, "__module__", None) == module.__name__]
    return list(getattr(module, "__all__", [name for name in own if not name.startswith("_")]))


def describe(path: str, item: object) -> Iterator[str]:
    if inspect.isfunction(item):
        yield from parameters(path, inspect.signature(item))
    if not inspect.isclass(item):
        return
    ours = [base for base in item.__mro__ if base.__module__.startswith("shapecheck")]
    yield from (f"{path} has base {base.__name__}" for base in item.__mro__[1:-1] if base not in ours)
    yield from (
        f"{path} has base {base.__name__}"
        for base in ours[1:]
        if base.__name__ in vars(importlib.import_module("shapecheck"))
    )
    for name in {name for base in ours for name in [*vars(base), *inspect.get_annotations(base)]}:
        if not name.startswith("_") or (name.startswith("__") and not BOOKKEEPING.fullmatch(name)):
            yield f"{path} has {name}"
            member = getattr(item, name, None)
            # Only the package makes records and results, so what their constructors take is its own affair.
            is_private = name == "__init__" and (hasattr(item, "__dataclass_fields__") or takes_native(member))
            if inspect.isfunction(member) and not is_private and (name == "__init__" or not name.startswith("_")):
                yield from parameters(f"{path}.{name}", inspect.signature(member))


def takes_native(member: object) -> bool:
    return inspect.isfunction(member) and "native" in inspect.signature(member).parameters


def parameters(path: str, signature: inspect.Signature) -> Iterator[str]:
    yield f"{path} has a call"
    for position, parameter in enumerate(it for it in signature.parameters.values() if it.name != "self"):
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"{path} has {'*' if parameter.kind == parameter.VAR_POSITIONAL else '**'}"
            continue
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"{path} has {parameter.name} at {position}"
        if parameter.kind != parameter.POSITIONAL_ONLY:
            yield f"{path} has {parameter.name} by name"
        yield f"{path} has {parameter.name}{default}" if default else f"{path} needs {parameter.name}"


if __name__ == "__main__":
    print(*sorted(set(python_names())), sep="\n")
