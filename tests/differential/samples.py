"""Small cases and stand-ins for the program, for the tester's own tests."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from .case import Case, Feed, Sizes
from .claims import parse
from .engine import Answer, Engine, Entry, Written
from .graphs import dims, tidy, walk
from .inference import judge_answer
from .runtime import Runtime
from .verdict import Hearing, Judge, verdict

RUNTIME = Runtime()
ENGINE = Engine(Path(os.environ.get("SHAPECHECK", Path(__file__).parents[2] / "target/release/shapecheck")).absolute())
JOIN = """(float[n,3] a, float[m,3] b) => (y) {
  r = Relu(a)
  y = Concat<axis = 0>(r, b)
  t = Transpose(b)
}"""


def case_of(text: str, opset: int = 21, **fixed: Any) -> Case:
    """A graph in ONNX text, with the content of some inputs. Each node is named after its first output, as `y_node`."""
    header = f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1, "local": 1]>'
    model = onnx.parser.parse_model(f"{header} g {text}")
    tidy(model)
    for node in walk(model.graph.node, model.functions):
        node.name = f"{node.output[0]}_node"
    feeds = {}
    for value in model.graph.input:
        dtype = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type))
        content = np.asarray(fixed[value.name], dtype) if value.name in fixed else None
        feeds[value.name] = Feed(dtype, tuple(dim.dim_param or dim.dim_value for dim in dims(value)), fixed=content)
    return Case(model, feeds, {})


def hearing_of(engine: Engine, case: Case, sizes: Sizes) -> Hearing:
    run = case.run(RUNTIME, sizes)
    assert run, "the sample does not run"
    return Hearing(RUNTIME, engine, case, [run])


def failure_of(engine: Engine, case: Case, sizes: Sizes, judge: Judge = judge_answer) -> str | None:
    failure = verdict(judge, hearing_of(engine, case, sizes))
    return failure.group if failure else None


def entry(condition: str | None = None, node: str = "y_node", operator: str = "Concat", **more: Any) -> Entry:
    """A requirement, an assumption or an error."""
    words = {"reason": "", "message": ""}
    return {"condition": condition, "guard": None, "node": node, "operator": operator, "scope": [], **words, **more}


def unknown(name: str, at_least: int | str | None = None, at_most: int | str | None = None, **more: Any) -> Entry:
    return entry(name=name, at_least=at_least, at_most=at_most) | {"cause": "data", "input": None, **more}


def typed(scope: str = "", /, **types: str) -> dict[str, Any]:
    return {scope: {name: parse(text) for name, text in types.items()}}


class Scripted(Engine):
    """Gives one answer whatever the model, and writes a model as `rewrite` says."""

    def __init__(self, answer: Answer | None = None, rewrite: Callable[[bytes], bytes] = bytes) -> None:
        self.answer, self.rewrite = answer or Answer(), rewrite

    def ask(self, model: bytes, pins: Sizes | None = None) -> Answer:
        return replace(self.answer, written=self.rewrite(model))

    def write(self, model: bytes, pins: Sizes) -> Written:
        return Written(self.rewrite(model), self.answer.assumptions)


def editing(edit: Callable[[onnx.ModelProto], object]) -> Callable[[bytes], bytes]:
    def rewrite(serialized: bytes) -> bytes:
        edit(model := onnx.load_from_string(serialized))
        return model.SerializeToString()

    return rewrite


def replacing(old: str, new: str) -> Callable[[bytes], bytes]:
    def edit(model: onnx.ModelProto) -> None:
        for node in model.graph.node:
            node.op_type = new if node.op_type == old else node.op_type

    return editing(edit)
