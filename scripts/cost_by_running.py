"""Counts FLOPs and peak memory from the tensors of real runs, and compares them with `shapecheck cost --dim`.

The counts follow the conventions in docs/cost.md, and use nothing of shapecheck. They cover graphs without subgraphs
whose inputs have named sizes. Exits with 1 if a figure differs.
"""

import argparse
import json
import math
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

Array = np.ndarray[Any, Any]
Sizes = dict[str, int]

FREE = {
    *("Cast", "Concat", "Constant", "ConstantOfShape", "Expand", "Flatten", "Gather", "GatherND", "Identity", "Pad"),
    *("Range", "Reshape", "ScatterND", "Shape", "Slice", "Split", "Squeeze", "Transpose", "Trilu", "Unsqueeze"),
}
FOR_EACH_RESULT = {
    **dict.fromkeys(["Add", "And", "Cos", "Div", "Equal", "Greater", "IsNaN", "LessOrEqual", "Max", "Mul", "Neg"], 1),
    **dict.fromkeys(["Pow", "Reciprocal", "Relu", "Resize", "Sigmoid", "Sin", "Sqrt", "Sub", "Where"], 1),
    "BatchNormalization": 2,
    "Softmax": 5,
    "InstanceNormalization": 7,
}
REDUCTIONS = {"GlobalAveragePool", "ReduceMean"}


def attribute(node: onnx.NodeProto, name: str, default: Any = None) -> Any:
    return next((onnx.helper.get_attribute_value(it) for it in node.attribute if it.name == name), default)


def flops(node: onnx.NodeProto, tensors: dict[str, Array]) -> dict[str, int]:
    operands, result = [tensors[name] for name in node.input if name], tensors[node.output[0]]
    bias = result.size if len(operands) > 2 else 0
    match node.op_type:
        case "MatMul" | "Gemm":
            inner = operands[0].shape[0 if attribute(node, "transA") else -1]
            return {"matrix_flops": 2 * result.size * inner, "elementwise_flops": bias}
        case "Conv" | "ConvTranspose":
            places = result.size if node.op_type == "Conv" else operands[0].size
            return {"convolution_flops": 2 * places * operands[1][0].size, "elementwise_flops": bias}
        case operator if operator in FREE or all(it.dtype in (np.int64, np.bool_) for it in [*operands, result]):
            return {}
        case "MaxPool" | "AveragePool":
            return {"elementwise_flops": result.size * math.prod(attribute(node, "kernel_shape"))}
        case operator if operator in REDUCTIONS:
            return {"elementwise_flops": operands[0].size}
        case operator if operator in FOR_EACH_RESULT:
            return {"elementwise_flops": FOR_EACH_RESULT[operator] * result.size}
    raise SystemExit(f"there is no count for {node.op_type}")


def peak(graph: onnx.GraphProto, tensors: dict[str, Array], fed: list[str]) -> int:
    last_read = {name: step for step, node in enumerate(graph.node) for name in node.input}
    last_read |= {output.name: len(graph.node) for output in graph.output}
    alive, most = set(fed), 0
    for step, node in enumerate(graph.node):
        if node.op_type != "Constant":
            alive.update(filter(None, node.output))
        most = max(most, sum(tensors[name].nbytes for name in alive))
        alive = {name for name in alive if last_read.get(name, 0) > step}
    return most


def ones(elem_type: int, shape: list[int]) -> Array:
    return np.ones(shape, onnx.helper.tensor_dtype_to_np_dtype(elem_type))


class Runner:
    """A model with every result as an output. Weights in external files are made up, since no shape needs them."""

    def __init__(self, path: Path) -> None:
        self.graph = onnx.load(path, load_external_data=False).graph
        model = onnx.load(path, load_external_data=False)
        for weight in filter(onnx.external_data_helper.uses_external_data, model.graph.initializer):
            weight.CopyFrom(onnx.numpy_helper.from_array(0 * ones(weight.data_type, list(weight.dims)), weight.name))
        self.weights = {weight.name: onnx.numpy_helper.to_array(weight) for weight in model.graph.initializer}
        self.results = [name for node in model.graph.node for name in node.output if name]
        del model.graph.output[:]
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in self.results)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 3
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def count(self, sizes: Sizes) -> dict[str, int]:
        types = {it.name: it.type.tensor_type for it in self.graph.input if it.name not in self.weights}
        feeds = {
            name: ones(it.elem_type, [sizes[dim.dim_param] if dim.dim_param else dim.dim_value for dim in it.shape.dim])
            for name, it in types.items()
        }
        tensors = self.weights | feeds | dict(zip(self.results, self.session.run(self.results, feeds), strict=True))
        kinds = Counter(matrix_flops=0, convolution_flops=0, elementwise_flops=0)
        for node in self.graph.node:
            kinds.update(flops(node, tensors))
        return {**kinds, "flops": kinds.total(), "peak_bytes": peak(self.graph, tensors, list(feeds))}


def parse_sizes(text: str) -> Sizes:
    return {name: int(size) for name, size in (pair.split("=") for pair in text.split(","))}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--at", nargs="+", type=parse_sizes, required=True, help="sizes, as in batch=1,seq=8")
    parser.add_argument("--shapecheck", default="target/release/shapecheck")
    arguments = parser.parse_args()
    agrees = True
    for path in arguments.models:
        runner = Runner(path)
        for sizes in arguments.at:
            pins = [f"--dim={name}={size}" for name, size in sizes.items()]
            stated = json.loads(subprocess.check_output([arguments.shapecheck, "cost", path, "--json", *pins]))
            counted = runner.count(sizes)
            wrong = [f"{key} is {it}, not {stated[key]}" for key, it in counted.items() if it != stated[key]]
            verdict = "; ".join(wrong) or f"equal: {counted['flops']} FLOPs, a peak of {counted['peak_bytes']} bytes"
            print(path.name, *(f"{name}={size}" for name, size in sizes.items()), verdict)
            agrees &= not wrong
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
