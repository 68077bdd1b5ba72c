"""Stands in for `onnxruntime.tools.symbolic_shape_infer`, as a module and under `python -m`."""

from __future__ import annotations

import argparse
import logging
import math
import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from . import _models, _options
from ._analysis import Analysis, checked
from ._errors import Error, InputError
from ._types import printable

if TYPE_CHECKING:
    from onnx import ModelProto
    from typing_extensions import Unpack

__all__ = ["SymbolicShapeInference"]

_logger = logging.getLogger("shapecheck")

# No shape is computed from a tensor with more elements.
_MOST_READ = 2**20


class SymbolicShapeInference:
    """Has the entry point of onnxruntime's class, and none of its insides."""

    @staticmethod
    def infer_shapes(
        in_mp: ModelProto,
        int_max: int = 2**31 - 1,
        auto_merge: bool = False,
        guess_output_rank: bool = False,
        verbose: int = 0,
        **options: Unpack[_options.Options],
    ) -> ModelProto:
        """Returns a copy of the model with the inferred types in its value_info and outputs.

        `int_max`, `auto_merge` and `guess_output_rank` change nothing, since nothing is guessed. A model in error
        raises `shapecheck.ModelError`. The options are those of `shapecheck.analyze`.
        """
        try:
            return _analyze(in_mp, verbose, options).to_onnx()
        except _models.TooLargeError:
            typed = _analyze(_without_weights(in_mp), verbose, options).to_onnx()
        for stub, weight in zip(typed.graph.initializer, in_mp.graph.initializer, strict=True):
            stub.CopyFrom(weight)
        return typed


def _analyze(model: _models.Model, verbose: int, options: _options.Options) -> Analysis:
    analysis = checked(Analysis(_options.run(model, options, is_brief=True)))
    for diagnostic in analysis.diagnostics:
        if verbose >= 1 or diagnostic.code == "no-rule":
            _logger.warning("%s", diagnostic)
    if analysis.withheld:
        _logger.warning("%s", analysis.withheld)
    if verbose >= 3:
        for name, type in analysis.items():
            _logger.info("%s: %r", printable(name), type)
    return analysis


def _without_weights(model: ModelProto) -> ModelProto:
    """A copy that can be encoded, in which the large initializers refer to external data."""
    from google.protobuf.field_mask_pb2 import FieldMask

    paths = [field.name for field, _ in model.ListFields() if field.name != "graph"]
    paths += [f"graph.{field.name}" for field, _ in model.graph.ListFields() if field.name != "initializer"]
    light = type(model)()
    FieldMask(paths=paths).MergeMessage(model, light)
    for weight in model.graph.initializer:
        if math.prod(weight.dims) <= _MOST_READ:
            light.graph.initializer.append(weight)
        else:
            stub = light.graph.initializer.add(name=weight.name, dims=weight.dims, data_type=weight.data_type)
            stub.data_location = stub.EXTERNAL
            stub.external_data.add(key="location", value="weights")
    return light


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m shapecheck.symbolic_shape_infer", description="Infers a model's types.")
    add, ignored = parser.add_argument, "accepted, and without effect: nothing is guessed"
    add("--input", required=True, help="the model")
    add("--output", help="where to write it with its types")
    add("--auto_merge", action="store_true", help=ignored)
    add("--int_max", type=int, help=ignored)
    add("--guess_output_rank", action="store_true", help=ignored)
    add("--verbose", type=int, default=0, help="1 shows every warning, and 3 every type")
    add("--save_as_external_data", action="store_true", help="write the weights beside the model")
    add("--all_tensors_to_one_file", action="store_true", help="in one file, and not one for each")
    add("--external_data_location", help="the name of that file")
    add("--external_data_size_threshold", type=int, default=1024, help="the fewest bytes of a weight that goes there")
    return parser


def _convert(flags: argparse.Namespace) -> None:
    analysis = _analyze(flags.input, flags.verbose, {})
    if flags.output is None:
        return
    if not (flags.save_as_external_data or analysis._native.model().external_files()):
        return analysis.save(flags.output)

    import onnx
    from onnx import external_data_helper as external

    model, folder = analysis.to_onnx(), os.path.dirname(os.path.abspath(flags.output))
    try:
        external.load_external_data_for_model(model, os.path.dirname(os.path.abspath(flags.input)))
        if flags.save_as_external_data:
            location = flags.external_data_location or f"{os.path.basename(flags.output)}.data"
            external.convert_model_to_external_data(
                model, flags.all_tensors_to_one_file, location, flags.external_data_size_threshold
            )
            # This only appends, so an earlier model that shares a file stays whole.
            external.write_external_data_tensors(model, folder)
    except (onnx.checker.ValidationError, ValueError) as error:
        raise InputError(str(error)) from error
    try:
        encoded = _models.encode(model)
    except _models.TooLargeError:
        raise InputError("with its weights the model is over 2 GiB: add --save_as_external_data") from None
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        staged = Path(staging, "model")
        staged.write_bytes(encoded)
        staged.replace(flags.output)


def _main() -> int:
    flags = _parser().parse_args()
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    try:
        _convert(flags)
    except (Error, OSError) as error:
        is_in_error = isinstance(error, Error) and bool(error.diagnostics)
        print(error if is_in_error else f"error: {error}", file=sys.stderr)
        return 1 if is_in_error else 2
    return 0


if __name__ == "__main__":
    sys.exit(_main())
