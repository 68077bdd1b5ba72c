"""Times `shapecheck fold`, onnxslim and onnxsim as whole commands, and prints the table of docs/fold.md."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import onnx

TOOLS = ["shapecheck", "onnxslim", "onnxsim"]


@dataclass(frozen=True)
class Result:
    nodes: int
    shape_nodes: int
    seconds: float

    def __str__(self) -> str:
        return f"{self.nodes} ({self.shape_nodes}) | {self.seconds * 1000:.0f}"


def operators(graph: onnx.GraphProto | onnx.FunctionProto) -> Iterator[str]:
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from operators(attribute.g)


def count(path: Path) -> tuple[int, int]:
    """All the nodes, and the Shape nodes."""
    model = onnx.load(path, load_external_data=False)
    names = [*operators(model.graph), *(name for function in model.functions for name in operators(function))]
    return len(names), names.count("Shape")


def pin_flags(path: Path, sizes: dict[str, int]) -> dict[str, list[str]]:
    """Each tool's way to say the same input shapes."""
    pins: dict[str, int] = {}
    shapes = []
    for value in onnx.load(path, load_external_data=False).graph.input:
        dims = value.type.tensor_type.shape.dim
        if missing := [dim.dim_param for dim in dims if not dim.dim_value and dim.dim_param not in sizes]:
            raise SystemExit(f"{path}: the input {value.name} needs a --dim for {missing}")
        pins |= {dim.dim_param: sizes[dim.dim_param] for dim in dims if dim.dim_param}
        shapes.append(f"{value.name}:{','.join(str(sizes.get(dim.dim_param, dim.dim_value)) for dim in dims)}")
    return {
        "shapecheck": [f"--dim={name}={size}" for name, size in pins.items()],
        "onnxslim": ["--input-shapes", *shapes],
        "onnxsim": ["--overwrite-input-shape", *shapes],
    }


def measure(tool: str, path: Path, flags: list[str], repeats: int) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        out, times = Path(folder, "out.onnx"), []
        files: list[str | Path] = ["fold", path, "-o", out] if tool == "shapecheck" else [path, out]
        for _ in range(repeats):
            out.unlink(missing_ok=True)
            start = time.perf_counter()
            subprocess.run([tool, *files, *flags], check=True, capture_output=True)
            times.append(time.perf_counter() - start)
        return Result(*count(out), min(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"On the PATH: {', '.join(TOOLS)}.")
    parser.add_argument("models", nargs="+", type=Path, help="models with their weights")
    parser.add_argument("--dim", action="append", default=[], metavar="NAME=SIZE", help="one for each input size")
    parser.add_argument("--repeats", type=int, default=3, help="the best of these counts (%(default)s)")
    args = parser.parse_args()
    sizes = {name: int(size) for name, _, size in (pin.rpartition("=") for pin in args.dim)}
    pins = {path: pin_flags(path, sizes) for path in args.models}
    print("| Model | Sizes | Before |" + "".join(f" {tool} | ms |" for tool in TOOLS))
    print("|---|---|--:|" + "--:|--:|" * len(TOOLS))
    rows = []
    for path in args.models:
        before = "{} ({})".format(*count(path))
        for label, flags in (("dynamic", {}), ("pinned", pins[path])):
            rows.append([measure(tool, path, flags.get(tool, []), args.repeats) for tool in TOOLS])
            print(f"| {path.stem} | {label} | {before} | {' | '.join(map(str, rows[-1]))} |", flush=True)
    for column, tool in enumerate(TOOLS[1:], 1):
        ratio = statistics.geometric_mean(row[column].seconds / row[0].seconds for row in rows)
        print(f"\n{ratio:.0f} times as fast as {tool} (geometric mean)")


if __name__ == "__main__":
    main()
