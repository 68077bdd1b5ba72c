"""Grades and times shapecheck beside onnx, onnxruntime's symbolic_shape_infer and onnx-shape-inference.

The exit status is 1 if shapecheck fails on a model or says something wrong, and 2 if a model could not be measured.
"""

import argparse
import sys
from pathlib import Path

from . import tables
from .measure import measure
from .models.entry import Entry, build_missing
from .tools import ROOT, SHAPECHECK, Tool


def _parse(arguments: list[str], catalog: list[Entry]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benches.compare", description=__doc__)
    parser.add_argument("--only", default="", metavar="NAME", help="only the models whose name contains this")
    parser.add_argument("--show", type=int, default=0, metavar="N", help="list N wrong and inexact values of each tool")
    parser.add_argument("--cache", type=Path, default=ROOT / "target/compare", help="for the models (%(default)s)")
    options = parser.parse_args(arguments)
    if not any(options.only in entry.name for entry in catalog):
        parser.error(f"no model has {options.only!r} in its name: {', '.join(entry.name for entry in catalog)}")
    if not SHAPECHECK.is_file():
        parser.error(f"there is no {SHAPECHECK}: run `cargo build --release`, or name the program in SHAPECHECK")
    return options


def main(arguments: list[str], catalog: list[Entry], tools: list[Tool]) -> int:
    options = _parse(arguments, catalog)
    entries = [entry for entry in catalog if options.only in entry.name]
    missing, results = build_missing(entries, options.cache), []
    for entry in entries:
        if entry.name not in missing:
            print(f"measuring {entry.name}", file=sys.stderr)
            try:
                results.append(measure(entry, options.cache, tools))
            except Exception as error:
                missing[entry.name] = f"could not be measured: {type(error).__name__}: {error}"

    names, parts = [tool.name for tool in tools], []
    if len(results) == len(catalog):
        parts += [tables.summary(results, names), tables.failing_sizes(results)]
    else:
        parts += [f"There is no summary, since only {len(results)} of the {len(catalog)} models were measured."]
    if results:
        parts += [tables.accuracy(results, names), tables.speed(results, names)]
    details = [line for result in results for line in tables.details(result, options.show)]
    faults = [f"- FAULT of shapecheck on {it.entry.name}: {fault}" for it in results for fault in it.faults()]
    gaps = [f"- MISSING: {name} {tables.one_line(reason)}" for name, reason in missing.items()]
    print("\n\n".join([*parts, *("\n".join(lines) for lines in (details, faults, gaps) if lines)]))
    return 1 if faults else 2 if missing else 0
