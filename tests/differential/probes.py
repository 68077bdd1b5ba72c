"""Shows a skipped check inside a body or a function, whose values no run shows, by making the runtime do the check."""

import itertools
from dataclasses import replace

import onnx
from onnx import NodeProto, TensorProto, helper

from .case import Case, Run
from .graphs import bodies
from .runtime import Runtime


class _Probes:
    """Repeats each concatenation on operands that are larger by `growth` on every axis."""

    def __init__(self, growth: int) -> None:
        self.growth = growth
        self.names = (f"probe{number}" for number in itertools.count())

    def emit(self, nodes: list[NodeProto], op: str, *inputs: str, **attributes: object) -> str:
        nodes.append(helper.make_node(op, inputs, [next(self.names)]))
        nodes[-1].attribute.extend(itertools.starmap(helper.make_attribute, attributes.items()))
        return str(nodes[-1].output[0])

    def number(self, nodes: list[NodeProto], value: int) -> str:
        return self.emit(nodes, "Constant", value=helper.make_tensor("", TensorProto.INT64, [], [value]))

    def grown(self, nodes: list[NodeProto], operand: str) -> str:
        shape = self.emit(nodes, "Add", self.emit(nodes, "Shape", operand), self.number(nodes, self.growth))
        return self.emit(nodes, "ConstantOfShape", shape)

    def repeat(self, nodes: list[NodeProto], node: NodeProto, *inputs: str) -> None:
        self.emit(nodes, node.op_type, *inputs)
        nodes[-1].attribute.extend(node.attribute)

    def each_with_first(self, nodes: list[NodeProto], node: NodeProto) -> None:
        """A Loop that concatenates each element of a sequence with the first."""
        inner: list[NodeProto] = []
        trip, goes_on, sequence = next(self.names), next(self.names), node.input[0]
        pair = [self.grown(inner, self.emit(inner, "SequenceAt", sequence, at)) for at in (self.number(inner, 0), trip)]
        self.repeat(inner, node, self.emit(inner, "SequenceConstruct", *pair))
        inputs = [(trip, TensorProto.INT64), (goes_on, TensorProto.BOOL)]
        outputs = [(self.emit(inner, "Identity", name), kind) for name, kind in reversed(inputs)]
        scalars = [[helper.make_tensor_value_info(name, kind, []) for name, kind in side] for side in (inputs, outputs)]
        body = helper.make_graph(inner, next(self.names), scalars[0], scalars[1])
        self.emit(nodes, "Loop", self.emit(nodes, "SequenceLength", sequence), "", body=body)

    def add_to(self, graph: onnx.GraphProto | onnx.FunctionProto) -> None:
        nodes: list[NodeProto] = []
        for node in graph.node:
            for body in bodies(node):
                self.add_to(body)
            if node.op_type == "Concat":
                self.repeat(nodes, node, *(self.grown(nodes, operand) for operand in node.input))
            elif node.op_type == "ConcatFromSequence":
                self.each_with_first(nodes, node)
        graph.node.extend(nodes)


def _probed(case: Case, growth: int) -> Case:
    model, probes = onnx.load_from_string(case.serialized), _Probes(growth)
    probes.add_to(model.graph)
    for function in model.functions:
        probes.add_to(function)
    return replace(case, model=model)


def without_skipped_concats(runtime: Runtime, case: Case, runs: list[Run]) -> list[Run]:
    """Drops the runs that fail once no operand is empty. If the probes fail as they are, they prove nothing."""
    control, strict = _probed(case, 0), _probed(case, 1)
    return [run for run in runs if strict.run(runtime, run.sizes) or not control.run(runtime, run.sizes)]
