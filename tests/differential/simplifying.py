"""The judge of `simplify`."""

import onnx

from .case import Run
from .comparison import Rewrite, compare
from .exemptions import meeting
from .folding import forms_to_fold, judge_twice
from .forms import Form, some_outputs
from .graphs import operator, standard_opset, walk
from .verdict import BrokenPromiseError, Hearing

REWRITES = "rewrites by "
"""The start of each pass's line in the tally."""


def _foreign_operators(model: onnx.ModelProto) -> set[str]:
    nodes = walk([*model.graph.node, *(node for function in model.functions for node in function.node)])
    return {operator(node) for node in nodes if node.domain or not onnx.defs.has(node.op_type)}


def _judge_portability(hearing: Hearing, form: Form, serialized: bytes) -> None:
    """onnxruntime accepts much that another consumer of the original might not."""
    result, sizes = onnx.load_from_string(serialized), form.runs[0].sizes
    if new := sorted(_foreign_operators(result) - _foreign_operators(form.model)):
        raise BrokenPromiseError("simplify-foreign", new[0], f"{form.name}: new nodes are standard", new[0], sizes)
    if (opset := standard_opset(result)) != standard_opset(form.model):
        raise BrokenPromiseError("simplify-opset", "", f"{form.name}: the opset stays", f"opset {opset}", sizes)


def _judge_validity(hearing: Hearing, form: Form, result: bytes) -> None:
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
        raise BrokenPromiseError("simplify-invalid", "", claimed, objection, form.runs[0].sizes)
    hearing.tally["results exempt: onnx's checker also refuses the original or its fold"] += 1


def _judge_exact(hearing: Hearing, form: Form, runs: list[Run]) -> None:
    """A fold rounds with kernels of its own, so its result is what `--exact` must repeat, and not the original."""
    model = form.model.SerializeToString()
    folded, exact = hearing.engine.fold(model, form.pins), hearing.engine.simplify(model, form.pins, exact=True)
    if folded.model and exact.model and any(exact.rewrites.values()):
        rewrite = Rewrite("exact", form.name, onnx.load_from_string(folded.model), exact.model, is_exact=True)
        compare(hearing, rewrite, meeting(hearing, [*folded.assumptions, *exact.assumptions], runs))


def judge_simplify(hearing: Hearing) -> None:
    """Finds what the judge of `fold` does, a result that is less portable, and an `--exact` that changes a float."""
    forms = forms_to_fold(hearing)
    for form in [*forms, *(some_outputs(hearing.case, forms[0].runs) if forms else [])]:
        written, runs = judge_twice(hearing, "simplify", hearing.engine.simplify, form)
        if written.model and runs:
            hearing.tally.update({REWRITES + name: count for name, count in written.rewrites.items()})
            _judge_portability(hearing, form, written.model)
            _judge_validity(hearing, form, written.model)
            # Without inputs, a pass only hands more nodes to the fold's kernels.
            if any(written.rewrites.values()) and form.model.graph.input:
                _judge_exact(hearing, form, runs)
