"""The operators that pass on an empty tensor where they would fail on another, and when exactly they do.

docs/promise.md leaves such runs out. Unless they are said to be onnx's, paths are those of onnxruntime's repository,
below `onnxruntime/`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from .visits import Step


@dataclass(frozen=True)
class Excuse:
    operators: str
    reason: str
    applies: Callable[[Step], bool]
    may_forbid_zero: bool = False
    """Whether the check that passed may be one for a size of at least 1."""


def _joins_unequal_operands(step: Step) -> bool:
    operands = step.node.input[2::3] if step.node.op_type == "QLinearConcat" else step.node.input
    shapes = [shape for name in operands for shape in step.values[name].shapes]
    stacked, axis = step.attribute("new_axis"), step.attribute("axis", 1)
    other_axes = {tuple(n for i, n in enumerate(s) if stacked or i != axis % len(s)) for s in shapes}
    return len(other_axes) > 1 and any(0 in shape for shape in shapes)


def _has_unfit_state(step: Step) -> bool:
    return step.has_input(3) and 0 in step.input(3) + step.input(0) and step.input(3)[:2] != step.input(0)[:2]


def _has_unfit_past(step: Step) -> bool:
    def is_unfit(new: tuple[int, ...], past: tuple[int, ...]) -> bool:
        heads = step.attribute("kv_num_heads", 1)
        others = (new[0], heads, new[2] // heads) if len(new) == 3 else (*new[:2], new[3])
        return 0 in new + past and others != (*past[:2], past[3])

    return any(step.has_input(past) and is_unfit(step.input(past - 3), step.input(past)) for past in (4, 5))


def _has_ungrouped_heads(step: Step) -> bool:
    query, key = step.input(0), step.input(1)
    return len(query) == len(key) == 4 and query[0] == 0 and key[1] > 0 and query[1] % key[1] != 0


def _has_unfit_scales(step: Step) -> bool:
    if len(step.node.input) not in (2, 3) or 0 not in step.output():
        return False
    return step.input(-1) != (len(step.attribute("axes", step.output())),)


def _indexes_an_empty_axis(step: Step) -> bool:
    data, indices = step.input(0), step.input(1)
    if step.node.op_type.endswith("ND"):
        return 0 in data[: step.attribute("batch_dims", 0) + indices[-1]]
    return not data[step.attribute("axis", 0)]


def _has_no_index(step: Step) -> bool:
    return 0 in step.input(1)


INDEXING = "Gather GatherElements GatherND com.microsoft.GatherND Scatter ScatterElements ScatterND"

SKIPPED_CHECKS = [
    # core/providers/cpu/tensor/concatbase.h takes the first operand that has elements for its model, and compares only
    # the operands that have elements with it.
    Excuse(
        "Concat ConcatFromSequence com.microsoft.QLinearConcat",
        "an empty operand's other axes were not compared",
        _joins_unequal_operands,
    ),
    # These two run as the functions in onnx's defs/nn/defs.cc, which put the past before the input with a Concat.
    Excuse("Attention", "the other axes of an empty past or key were not compared", _has_unfit_past),
    Excuse("CausalConvWithState", "an empty state's other axes were not compared", _has_unfit_state),
    # That function of Attention repeats the key heads with an Expand and a Reshape, which an empty batch passes.
    Excuse("Attention", "the heads of an empty batch were not grouped", _has_ungrouped_heads),
    # The function in onnx's defs/math/defs.cc reshapes the indices to one for each choice of each row, and 0 is 0.
    Excuse(
        "GroupedMatMul",
        "rows without a choice were not counted",
        lambda step: step.input(2)[1] == 0 and step.input(2)[0] != step.input(0)[0],
    ),
    # That function gathers one row of the bias for each index, and reshapes no rows to any width.
    Excuse(
        "GroupedMatMul",
        "a bias that nothing chose from was not measured",
        lambda step: step.has_input(3) and 0 in step.input(2) and step.input(3) != (step.input(1)[0], step.output()[2]),
    ),
    # The function in onnx's defs/nn/defs.cc divides the channels into groups with a Reshape, which compares 0 with 0.
    Excuse(
        "GroupNormalization",
        "the channels of an empty input were not grouped",
        lambda step: 0 in step.input(0) and step.input(0)[1] % step.attribute("num_groups") != 0,
    ),
    # Its Reshape back reads a count of 0 channels as a size to copy, so the scale meets another axis.
    Excuse(
        "GroupNormalization",
        "the scale of an input without channels was not counted",
        lambda step: step.input(0)[1] == 0 and any(math.prod(step.input(at)) > 1 for at in (1, 2)),
    ),
    # core/providers/cpu/tensor/upsample.cc returns an empty result before it counts the scales.
    Excuse("Resize Upsample", "the scales of an empty result were not counted", _has_unfit_scales),
    # core/providers/cpu/reduction/reduction_ops.cc looks for a value for the empty set only if the result has elements.
    Excuse(
        "ArgMax ArgMin",
        "an empty result was chosen from an empty axis",
        lambda step: 0 in step.output() and step.input(0)[step.attribute("axis", 0)] == 0,
    ),
    # contrib_ops/cpu/bert/embed_layer_norm.cc and contrib_ops/cpu/quantization/qembed_layer_norm.cc compare a position
    # with the table in their loop over the tokens.
    Excuse(
        "com.microsoft.EmbedLayerNormalization com.microsoft.QEmbedLayerNormalization",
        "an empty batch was longer than the table of positions",
        lambda step: step.input(0)[0] == 0 and step.input(0)[1] > step.input(3)[0],
    ),
    # core/providers/cpu/nn/conv.cc computes the result's sizes from any kernel, and docs/differences.md calls them
    # meaningless for an empty one. Runs show the same of the integer forms.
    Excuse(
        "Conv ConvInteger QLinearConv com.microsoft.FusedConv com.microsoft.QLinearConv",
        "an empty kernel was not refused",
        lambda step: 0 in step.input(3 if step.node.op_type == "QLinearConv" else 1)[2:],
    ),
    # core/providers/cpu/signal/dft.cc first uses the length of a frame in its loop over the batch. Only frames without
    # an entry can outnumber the entries.
    Excuse(
        "STFT",
        "an empty batch had frames without an entry",
        lambda step: step.input(0)[0] == 0 and step.output()[1] > step.input(0)[1],
    ),
]
"""The shapes of a run show that the check would have failed, so the run is exempt whatever shapecheck says."""

VACUOUS_CHECKS = [
    # core/providers/cpu/tensor/gather.cc, gather_elements.cc, gather_nd.cc and scatter_nd.cc check the indices that
    # there are. Requirements are about those that a formula gives, as if there were some.
    Excuse(INDEXING, "there was no index to check", _has_no_index),
    # Runs show that onnxruntime 1.32 returns an empty result before it reads the indices. Older versions read them.
    Excuse(
        "GatherND com.microsoft.GatherND",
        "the indices of an empty result were not checked",
        lambda step: 0 in step.output(),
    ),
    # The two cases above, where even an index of 0 would be out of range.
    Excuse(INDEXING, "no index into an empty axis was checked", _indexes_an_empty_axis, may_forbid_zero=True),
    # core/providers/cpu/tensor/reshape_helper.h compares the two numbers of elements, and both are 0. Requirements
    # cancel the sizes that both shapes have.
    Excuse("Reshape", "both shapes had no elements", lambda step: 0 in step.input(0)),
    # core/providers/cpu/tensor/pad.cc has a path of its own for an empty input, before its checks for each mode.
    Excuse(
        "Pad",
        "an empty input was not checked for entries to copy",
        lambda step: 0 in step.input(0) and step.attribute("mode", b"constant") != b"constant",
    ),
    # core/providers/cpu/signal/dft.cc first uses the length of a frame in its loop over the batch.
    Excuse("STFT", "an empty batch had no frame to check", lambda step: step.input(0)[0] == 0, may_forbid_zero=True),
]
"""Whether the check would have failed depends on elements, or on which sizes cancel, which the shapes do not show.

So these exempt a run only if it breaks a requirement, and by default only one that does more than forbid a size of 0.
"""
