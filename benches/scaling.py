"""Measures every command on several kinds of graph, at a size and at ten times that. It needs GNU time."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

HEAD = '<ir_version: 10, opset_import: ["": 21]>\n'


def graph(inputs: list[str], nodes: list[str]) -> str:
    constants = (
        "int64[1] one = {1}, int64[1] end = {9223372036854775807}, int64[1] width = {4}, int64[2] front = {0, 1}"
    )
    return f"{HEAD}g ({', '.join(inputs)}) => (y) <{constants}> {{\n" + "\n".join(nodes) + "\n}"


def deep_chain(size: int) -> str:
    """Each block appends rows and drops one, so no two have the same shape."""
    nodes = ["r0 = Relu(x)"]
    for at in range(size // 5):
        nodes += [
            f"c{at} = Concat<axis = 0>(r{at}, z)",
            f"s{at} = Slice(c{at}, one, end)",
            f"rows{at} = Shape<end = 1>(s{at})",
            f"shape{at} = Concat<axis = 0>(rows{at}, width)",
            f"r{at + 1} = Reshape(s{at}, shape{at})",
        ]
    return graph(["float[n, 4] x", "float[m, 4] z"], [*nodes, f"y = Relu(r{size // 5})"])


def wide_graph(size: int) -> str:
    nodes = [f"b{at} = Relu(x)" for at in range(size)]
    return graph(["float[n, 4] x"], [*nodes, f"y = Concat<axis = 0>({', '.join(f'b{at}' for at in range(size))})"])


def many_symbols(size: int) -> str:
    """Each input has two sizes of its own, and a requirement on them."""
    nodes = ["t0 = ReduceSum<keepdims = 0>(x)"]
    for at in range(size):
        nodes += [
            f"p{at} = MatMul(x{at}, x{at})",
            f"s{at} = ReduceSum<keepdims = 0>(p{at})",
            f"t{at + 1} = Add(t{at}, s{at})",
        ]
    inputs = ["float[4] x", *(f"float[n{at}, m{at}] x{at}" for at in range(size))]
    return graph(inputs, [*nodes, f"y = Relu(t{size})"])


def many_subgraphs(size: int) -> str:
    """Ifs and Loops take turns."""
    nodes = ["v0 = Relu(x)"]
    for at in range(size // 3):
        branches = [
            f"{side}_branch = {side}{at} () => ({side}_out{at}) {{ {side}_out{at} = {operator}(v{at}) }}"
            for side, operator in [("then", "Relu"), ("else", "Neg")]
        ]
        body = f"body{at} (int64 i{at}, bool go{at}, state{at}) => (go{at}, next{at}) {{ next{at} = Abs(state{at}) }}"
        nodes += [f"w{at} = If<{', '.join(branches)}>(flag)", f'v{at + 1} = Loop<body = {body}>(trips, "", w{at})']
    return graph(["float[n, 4] x", "bool flag", "int64 trips"], [*nodes, f"y = Relu(v{size // 3})"])


def heads(size: int) -> str:
    """A detector picks and suppresses boxes for each class on its own. Each class has two bounded unknowns."""
    nodes = ["first = Sub(one, one)"]
    for at in range(size):
        nodes += [
            f"keep{at} = Greater(scores, limit{at})",
            f"scores{at} = Compress<axis = 0>(scores, keep{at})",
            f"boxes{at} = Compress<axis = 0>(boxes, keep{at})",
            f"ranked{at} = Unsqueeze(scores{at}, front)",
            f"placed{at} = Unsqueeze(boxes{at}, first)",
            f"found{at} = NonMaxSuppression(placed{at}, ranked{at}, end, limit{at})",
        ]
    inputs = ["float[n] scores", "float[n, 4] boxes", *(f"float limit{at}" for at in range(size))]
    return graph(inputs, [*nodes, f"y = Concat<axis = 0>({', '.join(f'found{at}' for at in range(size))})"])


def chunks(size: int) -> str:
    """A sequence is cut into parts of 32 rows. Each has a clamp of its own for a size."""
    nodes = ["edge0 = Sub(one, one)"]
    for at in range(size):
        nodes += [
            f"edge{at + 1} = Constant<value_ints = [{32 * (at + 1)}]>()",
            f"part{at} = Slice(x, edge{at}, edge{at + 1}, one)",
            f"done{at} = MatMul(part{at}, weights)",
        ]
    nodes += [f"joined = Concat<axis = 1>({', '.join(f'done{at}' for at in range(size))})", "y = Add(x, joined)"]
    return graph(["float[batch, seq, 4] x", "float[4, 4] weights"], nodes)


def columns(size: int) -> str:
    """A table has one input for each column. No batch has a name, so the contract has a line for each."""
    nodes = [f"scaled{at} = Abs(column{at})" for at in range(size)]
    nodes += [f"y = Concat<axis = 1>({', '.join(f'scaled{at}' for at in range(size))})"]
    return graph([f"float[?, 1] column{at}" for at in range(size)], nodes)


def decoder_steps(size: int) -> str:
    """A cache grows at each step, and is cut to a sliding window."""
    nodes = ["window = Constant<value_ints = [-4096]>()"]
    for at in range(size):
        nodes += [
            f"longer{at} = Concat<axis = 0>(cache{at}, x)",
            f"cache{at + 1} = Slice(longer{at}, window, end)",
            f"scores{at} = Gemm<transB = 1>(x, cache{at + 1})",
            f"step{at} = MatMul(scores{at}, cache{at + 1})",
        ]
    nodes += [f"y = Sum({', '.join(f'step{at}' for at in range(size))})"]
    return graph(["float[seq, 4] x", "float[past, 4] cache0"], nodes)


KINDS: dict[str, tuple[Callable[[int], str], int]] = {
    "Deep chain, nodes": (deep_chain, 10_000),
    "Wide graph, nodes": (wide_graph, 10_000),
    "Many symbols, inputs": (many_symbols, 500),
    "Many subgraphs": (many_subgraphs, 1_000),
    "Detector, classes": (heads, 80),
    "Chunks": (chunks, 100),
    "Table, columns": (columns, 1_600),
    "Sliding window, steps": (decoder_steps, 250),
}

COMMANDS = {
    "infer": ["infer"],
    "infer -o": ["infer", "-o", "out.onnx"],
    "check": ["check"],
    "explain": ["explain"],
    "fold": ["fold", "-o", "out.onnx"],
    "simplify": ["simplify", "-o", "out.onnx"],
    "cost": ["cost"],
    "report": ["report", "-o", "out.html"],
}


def measure(command: list[str], folder: Path, repeats: int) -> str:
    """The least time, and the peak of resident memory."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(["time", "-f", "%M", "-o", "peak", *command], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return f"{1000 * min(times):,.0f} ms, {int((folder / 'peak').read_text()) / 1024:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapecheck", type=Path, default=Path("target/release/shapecheck"))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    program = str(arguments.shapecheck.resolve())

    print("| Graph | Size |", " | ".join(f"`{name}`" for name in COMMANDS), "|")
    print("|---" * (2 + len(COMMANDS)) + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind, (build, usual) in KINDS.items():
            for size in (usual, 10 * usual):
                (folder / "in.onnxtxt").write_text(build(size))
                subprocess.run([program, "in.onnxtxt", "--quiet", "-o", "in.onnx"], cwd=folder, check=True)
                commands = ([program, verb, "in.onnx", *flags] for verb, *flags in COMMANDS.values())
                cells = (measure(command, folder, arguments.repeats) for command in commands)
                print(f"| {kind} | {size:,} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
