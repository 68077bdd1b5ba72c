"""Simplifies a model of 3 GiB, all of whose weights change, and prints the peak of the heap. It needs Linux."""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

WIDTH = 4096
LAYERS = 48


def write_model(folder: Path) -> Path:
    """Each layer is a MatMul by 64 MiB of weights, and a factor for each column that moves into them."""
    draw, nodes, stored = np.random.default_rng(0), [], []
    with (folder / "weights").open("wb") as file:
        for at in range(LAYERS):
            weights = helper.make_tensor(f"w{at}", onnx.TensorProto.FLOAT, [0], b"", raw=True)
            weights.dims[:] = [WIDTH, WIDTH]
            onnx.external_data_helper.set_external_data(weights, "weights", file.tell(), 4 * WIDTH * WIDTH)
            weights.ClearField("raw_data")
            file.write(draw.random((WIDTH, WIDTH), np.float32).tobytes())
            stored += [weights, numpy_helper.from_array(draw.random(WIDTH, np.float32), f"gain{at}")]
            nodes += [
                helper.make_node("MatMul", [f"x{at}", f"w{at}"], [f"product{at}"]),
                helper.make_node("Mul", [f"product{at}", f"gain{at}"], [f"scaled{at}"]),
                helper.make_node("Relu", [f"scaled{at}"], [f"x{at + 1}"]),
            ]
    x, y = (helper.make_tensor_value_info(f"x{at}", onnx.TensorProto.FLOAT, ["n", WIDTH]) for at in (0, LAYERS))
    graph = helper.make_graph(nodes, "large", [x], [y], stored)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10), folder / "in.onnx")
    return folder / "in.onnx"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapecheck", type=Path, default=Path("target/release/shapecheck"))
    parser.add_argument("--folder", type=Path, help="one on a disk with 10 GB free")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.folder) as folder:
        command = [args.shapecheck, "simplify", write_model(Path(folder)), "-o", Path(folder, "out.onnx")]
        start, peak = time.perf_counter(), 0
        with subprocess.Popen(command) as process:
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = max([peak, *map(int, re.findall(r"RssAnon:\s*(\d+)", status))])
                time.sleep(0.001)
        if process.returncode:
            raise SystemExit(process.returncode)
        print(f"{time.perf_counter() - start:.0f} s, and at most {peak * 1024 / 1e6:.0f} MB of anonymous memory")


if __name__ == "__main__":
    main()
