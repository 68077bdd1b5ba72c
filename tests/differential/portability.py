"""Whether a rewritten model suits every consumer that its original does."""

import onnx

from .forms import Form
from .graphs import operator, standard_opset, walk
from .verdict import BrokenPromiseError, Hearing


def _foreign_operators(model: onnx.ModelProto) -> set[str]:
    nodes = walk([*model.graph.node, *(node for function in model.functions for node in function.node)])
    return {operator(node) for node in nodes if node.domain or not onnx.defs.has(node.op_type)}


def judge_portability(command: str, form: Form, serialized: bytes) -> None:
    """onnxruntime accepts much that another consumer of the original might not."""
    result, sizes = onnx.load_from_string(serialized), form.runs[0].sizes
    if new := sorted(_foreign_operators(result) - _foreign_operators(form.model)):
        raise BrokenPromiseError(f"{command}-foreign", new[0], f"{form.name}: new nodes are standard", new[0], sizes)
    if (opset := standard_opset(result)) != standard_opset(form.model):
        raise BrokenPromiseError(f"{command}-opset", "", f"{form.name}: the opset stays", f"opset {opset}", sizes)


def judge_validity(hearing: Hearing, command: str, form: Form, result: bytes) -> None:
    """A fold declares onnxruntime's types where onnx infers others, so a strict check must pass the fold too."""
    runtime, original = hearing.runtime, form.model.SerializeToString()
    if not (objection := runtime.objection(result, is_strict=True)):
        hearing.tally["results that onnx's checker passes"] += 1
        return
    if runtime.objection(result, is_strict=False):
        is_excused = bool(runtime.objection(original, is_strict=False))
    else:
        folded = hearing.engine.fold(original, form.pins).model
        is_excused = any(runtime.objection(model, is_strict=True) for model in (original, folded) if model)
    if not is_excused:
        claimed = f"{form.name}: onnx's checker passes it"
        raise BrokenPromiseError(f"{command}-invalid", "", claimed, objection, form.runs[0].sizes)
    hearing.tally["results exempt: onnx's checker also refuses the original or its fold"] += 1
