"""Gives a model declared types that are true of its runs, as exporters write them in graphs and subgraphs."""

import copy
import random
from collections import defaultdict

import onnx

from .case import Case, Run, Sizes
from .claims import Dim, bound_visits, contradicted, declared_in
from .draft import type_proto
from .graphs import MAIN, subgraphs
from .runtime import Seen

Sightings = list[tuple[Seen, Sizes]]


def _dim(sightings: Sightings, axis: int, symbols: list[str]) -> Dim:
    """The name of an input size or the number that the axis always had, if there is one."""
    sizes = [seen.shapes[0][axis] for seen, _ in sightings]
    names = (name for name in symbols if sizes == [inputs[name] for _, inputs in sightings])
    return next(names, sizes[0] if len(set(sizes)) == 1 else None)


def _type(sightings: Sightings, symbols: list[str], draw: random.Random) -> onnx.TypeProto:
    first = sightings[0][0]
    if len({len(seen.shapes[0]) for seen, _ in sightings}) > 1:
        return type_proto(first.kind)
    dims = [_dim(sightings, axis, symbols) for axis in range(len(first.shapes[0]))]
    return type_proto(first.kind, [None if draw.random() < 0.1 else dim for dim in dims])


def declare(case: Case, runs: list[Run], draw: random.Random) -> Case:
    """Declares the tensors that have no declared shape yet: the interface of each graph, and often all the rest."""
    sightings: dict[tuple[str, str], Sightings] = defaultdict(list)
    for run in runs:
        for visit in run.main.walk():
            for name, seen in visit.values.items():
                if seen.kind.startswith("tensor"):
                    sightings[visit.scope, name].append((seen, run.sizes))
    model = copy.deepcopy(case.model)
    symbols = [name for name in case.pins(case.sizes) if name in case.symbols]
    for scope, graph in ({MAIN: model.graph} | subgraphs(model)).items():
        if draw.random() < 0.5:
            outputs = {value.name for value in graph.output}
            inner = (name for node in graph.node for name in node.output if name not in outputs)
            graph.value_info.extend(onnx.ValueInfoProto(name=name) for name in inner if (scope, name) in sightings)
        for value in [*graph.input, *graph.value_info, *graph.output]:
            if (scope, value.name) in sightings and not value.type.tensor_type.HasField("shape"):
                value.type.CopyFrom(_type(sightings[scope, value.name], symbols, draw))
    return Case(model, case.feeds, case.sizes)


def declares_truly(model: onnx.ModelProto, run: Run) -> bool:
    claims = declared_in(model)
    visits = bound_visits(claims, run.main, run.input_sizes, {})
    return not any(name for visit, sizes in visits for name in contradicted(claims, visit, sizes))
