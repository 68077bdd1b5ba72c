"""Runs random graphs in onnxruntime, and holds what shapecheck says and writes against the runs."""

import argparse
import multiprocessing
import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from .engine import Engine
from .folding import judge_fold
from .inference import judge_answer
from .recipes import RECIPES
from .relaxing import judge_relax
from .save import save
from .shrink import shrink
from .simplifying import judge_simplify
from .summary import Summary
from .trial import RUNTIME, trial

JUDGES = {"fold": judge_fold, "simplify": judge_simplify, "relax": judge_relax}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    program = os.environ.get("SHAPECHECK", "target/release/shapecheck")
    parser.add_argument("--shapecheck", default=program, metavar="PATH", help="the program (%(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="the first graph's seed; the others count up from it")
    parser.add_argument("--count", type=int, default=1000, help="graphs to build (%(default)s)")
    parser.add_argument("--only", metavar="OPERATOR", help="build every graph around this, such as com.microsoft.Pad")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--fold", action="store_true", help="check folded models, in place of infer and check")
    mode.add_argument("--simplify", action="store_true", help="check simplified models, of graphs made for the passes")
    mode.add_argument("--relax", action="store_true", help="check relax and check --samples, on graphs with a batch")
    parser.add_argument("--jobs", type=int, default=1, help="graphs to test at a time (%(default)s)")
    parser.add_argument("--keep", type=int, default=1, metavar="N", help="failures of each group to save (%(default)s)")
    parser.add_argument("--out", type=Path, default=Path("target/differential"), help="where to (%(default)s)")
    args = parser.parse_args()
    if not shutil.which(args.shapecheck):
        parser.error(f"{args.shapecheck} is not a program: build it, or name it with --shapecheck")
    if args.only and args.only not in RECIPES:
        parser.error(f"no recipe for {args.only}; there are {', '.join(sorted(RECIPES))}")
    if min(args.count, args.jobs) < 1:
        parser.error("--count and --jobs must be at least 1")
    return args


def main() -> int:
    args, summary = arguments(), Summary()
    engine, seeds = Engine(Path(args.shapecheck).absolute()), range(args.seed, args.seed + args.count)
    mode = next((name for name in JUDGES if getattr(args, name)), None)
    judge = JUDGES[mode] if mode else judge_answer
    flags = f" --only {args.only}" * bool(args.only) + f" --{mode}" * bool(mode)
    work = partial(trial, judge, engine, args.only, patterns=args.simplify, batched=args.relax)
    pool = ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn"))
    try:
        for done in pool.map(work, seeds, chunksize=10):
            summary.add(done)
            if done.failed and len(summary.failures[done.failed[1].group]) <= args.keep:
                case, failure = shrink(RUNTIME, engine, judge, *done.failed)
                path = args.out / f"{failure.group.replace(' ', '-')}-{done.seed}.onnxtxt"
                save(RUNTIME, case, failure, f"--seed {done.seed}{flags}", path)
                print(f"{path}\n    claimed {failure.claimed.strip()}\n    seen    {failure.seen}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    print(summary.report({RECIPES[name].operator for name in ([args.only] if args.only else RECIPES)}))
    return int(bool(summary.failures) or not summary.tally["runs checked"])


if __name__ == "__main__":
    sys.exit(main())
