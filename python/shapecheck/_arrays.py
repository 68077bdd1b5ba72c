"""numpy's arrays, and plain numbers, in the form that the library takes."""

from __future__ import annotations

import importlib
import math
import operator
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

from ._errors import InputError

if TYPE_CHECKING:
    import numpy

Array: TypeAlias = tuple[list[int], list[Any]]
"""A shape, and the elements in row-major order."""

MOST_ELEMENTS = 64
# The element types that numpy and ml_dtypes call otherwise than ONNX does.
_DTYPES = {
    "float": "float32",
    "double": "float64",
    "string": "object",
    "float8e4m3fn": "float8_e4m3fn",
    "float8e4m3fnuz": "float8_e4m3fnuz",
    "float8e5m2": "float8_e5m2",
    "float8e5m2fnuz": "float8_e5m2fnuz",
    "float8e8m0": "float8_e8m0fnu",
    "float6e2m3": "float6_e2m3fn",
    "float6e3m2": "float6_e3m2fn",
    "float4e2m1": "float4_e2m1fn",
}
_ELEMENTS = {theirs: ours for ours, theirs in _DTYPES.items()}
_INTEGERS = {f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)}
IN_NUMPY = {"float", "double", "float16", "bool", "string", "complex64", "complex128", *_INTEGERS}


def element_of(array: Any) -> str:
    """ONNX's name for an array's element type."""
    name: str = array.dtype.name
    return "string" if array.dtype.kind in "SUT" else _ELEMENTS.get(name, name)


def dtype_of(element: str) -> numpy.dtype[Any]:
    """Those that numpy lacks, such as bfloat16, come from ml_dtypes, which onnx installs."""
    import numpy

    name = _DTYPES.get(element, element)
    return numpy.dtype(name if element in IN_NUMPY else getattr(importlib.import_module("ml_dtypes"), name))


def flattened(value: Any) -> Array:
    """A number, a bool, a string, nested lists of them, or a small array."""
    if hasattr(value, "tolist"):
        shape = list(value.shape)
        if math.prod(shape) > MOST_ELEMENTS:
            raise InputError(f"a value has at most {MOST_ELEMENTS} elements, and this one has {math.prod(shape)}")
        return shape, flattened(value.tolist())[1]
    if isinstance(value, bool | int | float | str | bytes):
        return [], [value]
    if isinstance(value, SupportsIndex):
        return [], [operator.index(value)]
    if not isinstance(value, list | tuple):
        raise TypeError(f"a value is a number, a string, a list or an array, not {type(value).__name__}")
    parts = [flattened(part) for part in value]
    if any(shape != parts[0][0] for shape, _ in parts):
        raise InputError(f"the rows of {value} differ in length")
    return [len(parts), *(parts[0][0] if parts else [])], [element for _, elements in parts for element in elements]
