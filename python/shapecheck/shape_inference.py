"""Stands in for `onnx.shape_inference`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from . import _models, _options
from ._analysis import Analysis, errors_in
from ._errors import InputError, ModelError

if TYPE_CHECKING:
    from onnx import ModelProto
    from typing_extensions import Unpack

try:
    from onnx.checker import ValidationError as _TheirValidationError
    from onnx.shape_inference import InferenceError as _TheirInferenceError
except ModuleNotFoundError:
    _TheirInferenceError = _TheirValidationError = Exception  # type: ignore[assignment]

__all__ = ["InferenceError", "infer_shapes", "infer_shapes_path"]


class InferenceError(ModelError, _TheirInferenceError):
    """The model is in error. Where onnx is installed, this is also its `InferenceError`."""


class _InvalidError(InferenceError, _TheirValidationError):
    """What onnx refuses before it infers."""


class _UnreadableError(InputError, _TheirValidationError):
    """A file that is no model."""


def infer_shapes(
    model: ModelProto | bytes,
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
    **options: Unpack[_options.Options],
) -> ModelProto:
    """Returns a copy of the model with the inferred types in its value_info and outputs.

    A node in error is passed over, unless `strict_mode` is set, or `check_type` for wrong element types and numbers of
    inputs. Data is always propagated. The options are those of `shapecheck.analyze`.
    """
    if not (isinstance(model, bytes) or _models.is_proto(model)):
        advice = "; use infer_shapes_path for a file" if _models.is_path(model) else ""
        raise TypeError(f"infer_shapes takes a ModelProto or bytes, not {type(model).__name__}{advice}")
    return _analyze(model, check_type, strict_mode, options).to_onnx()


def infer_shapes_path(
    model_path: _models.Path,
    output_path: _models.Path = "",
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
    **options: Unpack[_options.Options],
) -> None:
    """Does the same from file to file, for a model of any size. Without `output_path`, the model is replaced."""
    for path in (model_path, output_path):
        if not _models.is_path(path):
            raise TypeError(f"infer_shapes_path takes paths, not {type(path).__name__}")
    try:
        analysis = _analyze(model_path, check_type, strict_mode, options)
    except (InputError, OSError) as error:
        if options:  # The fault may be theirs, or a rule's.
            raise
        raise _UnreadableError(str(error)) from error
    analysis._native.save(os.fspath(output_path) or os.fspath(model_path), False)


def _analyze(model: _models.Model, check_type: bool, strict_mode: bool, options: _options.Options) -> Analysis:
    analysis = Analysis(_options.run(model, options, is_brief=True))
    errors = [] if analysis.is_consistent else errors_in(analysis)
    if recursive := [error for error in errors if error.code == "recursion"]:
        raise _InvalidError._of(analysis, recursive)
    codes = {"type-mismatch", "bad-arity"} if check_type else set()
    if errors and any(it.opset is None for it in analysis._native.model().operators(_options.settings({}))):
        codes.add("bad-opset")
    fatal = [error for error in errors if strict_mode or error.code in codes]
    if strict_mode and not fatal and any(it.code == "stale-declaration" for it in analysis.diagnostics):
        # onnx objects only to a declaration that cannot be true, and not to a 1 where any batch size will do.
        trusting = Analysis(_options.run(model, {**options, "trust_declared": True}, is_brief=True))
        fatal = [diagnostic for diagnostic in trusting.diagnostics if diagnostic.code == "stale-declaration"]
    if fatal:
        raise InferenceError._of(analysis, fatal)
    return analysis
