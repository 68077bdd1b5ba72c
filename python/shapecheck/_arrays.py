"""numpy's arrays, and plain numbers, in the form that the library takes."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

from ._errors import InputError

Array: TypeAlias = tuple[list[int], list[Any]]
"""A shape, and the elements in row-major order."""

MOST_ELEMENTS = 64
_ELEMENTS = {"float32": "float", "float64": "double", "object": "string"}


def element_of(array: Any) -> str:
    """ONNX's name for an array's element type."""
    return "string" if array.dtype.kind in "SU" else _ELEMENTS.get(str(array.dtype), str(array.dtype))


def dtype_of(element: str) -> str:
    """numpy's name for one of ONNX's element types."""
    return next((theirs for theirs, ours in _ELEMENTS.items() if ours == element), element)


def flattened(value: Any) -> Array:
    """A number, a bool, a string, nested lists of them, or an array."""
    if hasattr(value, "tolist"):
        shape = list(value.shape)
        if math.prod(shape) > MOST_ELEMENTS:
            raise InputError(f"a value has at most {MOST_ELEMENTS} elements, and this one has {math.prod(shape)}")
        return shape, flattened(value.tolist())[1]
    if isinstance(value, bool | int | float | str):
        return [], [value]
    if not isinstance(value, list | tuple):
        raise TypeError(f"a value is a number, a string, a list or an array, not {type(value).__name__}")
    parts = [flattened(part) for part in value]
    if any(shape != parts[0][0] for shape, _ in parts):
        raise InputError(f"the rows of {value} differ in length")
    return [len(parts), *(parts[0][0] if parts else [])], [element for _, elements in parts for element in elements]
