"""The runs that are outside the promise. Each exemption is a policy or a documented difference."""

import re
from collections.abc import Iterator

import onnx

from .case import Run
from .graphs import attributes, operator, reads, walk

POOLS = {"MaxPool", "AveragePool", "LpPool"}


def had_nothing_to_check(model: onnx.ModelProto, node: onnx.NodeProto, top: onnx.NodeProto, run: Run) -> bool:
    """Whether `node` read an empty tensor. An empty constant only stands for an absent input, so it doesn't count.

    The values inside a body cannot be seen: there, those that enter or leave `top`, in the main graph, stand in.
    """
    names = {*reads(top), *(top.output if node.name != top.name else [])}
    names -= {each.output[0] for each in model.graph.node if each.op_type == "Constant"}
    return any(run.values[name].is_empty for name in names & run.values.keys())


def names_empty_operand(node: onnx.NodeProto, message: str) -> bool:
    """Whether an error at a concatenation is about a size of 0. That shows even inside a body."""
    return node.op_type.startswith("Concat") and re.search(r"but 0 is not |is not 0$", message) is not None


def _concat_skipped_a_check(node: onnx.NodeProto, run: Run) -> bool:
    # With sizes that depend on data, no printed requirement shows this one.
    if node.op_type not in ("Concat", "ConcatFromSequence", "QLinearConcat"):
        return False
    operands = node.input[2::3] if node.op_type == "QLinearConcat" else node.input
    shapes = [shape for name in operands if name in run.values for shape in run.values[name].shapes]
    stacked, axis = attributes(node).get("new_axis"), attributes(node).get("axis", 1)
    kept = {tuple(n for i, n in enumerate(s) if stacked or i != axis % len(s)) for s in shapes}
    return len(kept) > 1 and any(0 in shape for shape in shapes)


def _resize_skipped_a_check(model: onnx.ModelProto, node: onnx.NodeProto, run: Run) -> bool:
    """onnxruntime returns an empty result before it counts the scales."""
    if operator(node) not in ("Resize", "Upsample") or len(node.input) not in (2, 3):
        return False
    shapes = {tensor.name: tuple(tensor.dims) for tensor in model.graph.initializer}
    shapes |= {name: seen.shapes[0] for name, seen in run.values.items() if seen.shapes}
    result, scales = shapes.get(node.output[0], ()), shapes.get(node.input[-1])
    return 0 in result and scales != (len(attributes(node).get("axes", result)),)


def _inverted_no_square(node: onnx.NodeProto, run: Run) -> bool:
    """onnxruntime does not check this, and then reads and writes outside the matrix."""
    seen = run.values.get(node.output[0]) if node.op_type == "Inverse" else None
    return seen is not None and len(set(seen.shapes[0][-2:])) > 1


def _pool_ignored_dilation(node: onnx.NodeProto, run: Run) -> bool:
    """onnxruntime leaves the dilation out of SAME padding. Inside a body, the result cannot be seen."""
    if operator(node) not in POOLS:
        return False
    named = attributes(node)
    spread = zip(named.get("dilations", []), named["kernel_shape"], strict=False)
    if not named.get("auto_pad", b"").startswith(b"SAME") or all(min(pair) == 1 for pair in spread):
        return False
    if node.output[0] not in run.values or node.input[0] not in run.values:
        return True
    before, after = (run.values[name].shapes[0][2:] for name in (node.input[0], node.output[0]))
    strides = named.get("strides", [1] * len(before))
    return after != tuple(-(-size // stride) for size, stride in zip(before, strides, strict=True))


def exemptions(model: onnx.ModelProto, run: Run) -> Iterator[str]:
    """Those that show in the model and the run, whatever shapecheck says."""
    if any(_concat_skipped_a_check(node, run) for node in model.graph.node):
        yield "Concat skipped an empty operand"
    if any(_resize_skipped_a_check(model, node, run) for node in model.graph.node):
        yield "Resize skipped a check for an empty result"
    if any(_inverted_no_square(node, run) for node in model.graph.node):
        yield "Inverse of a matrix that is not square"
    if any(_pool_ignored_dilation(node, run) for node in walk(model.graph.node, model.functions)):
        yield "dilated SAME pooling"
