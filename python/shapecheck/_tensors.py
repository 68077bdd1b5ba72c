"""Concrete tensors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _native
from ._arrays import dtype_of, element_of, flattened
from ._errors import InputError
from ._types import Type

if TYPE_CHECKING:
    import numpy


class Tensor:
    """The elements of a constant or of an attribute. `numpy.asarray` takes it.

    It is made from an array, or from a number, a string or nested lists of them. Without `elem`, Python's integers
    become `int64` and its floats `float`. An integer that does not fit `elem` raises `InputError`.
    """

    __slots__ = ("_tensor",)
    _tensor: _native.Tensor

    def __init__(self, value: Any, elem: str | None = None) -> None:
        if not isinstance(elem, str | None):
            raise TypeError(f'elem is ONNX\'s name for an element type, such as "int32", not {elem!r}')
        if isinstance(value, Tensor) and elem in (None, value.elem):
            self._tensor = value._tensor
        elif hasattr(value, "__array__"):
            self._tensor = _of_array(value, elem)
        else:
            self._tensor = _of_elements(*flattened(value), elem)

    @classmethod
    def _wrap(cls, native: _native.Tensor) -> Tensor:
        made = object.__new__(cls)
        made._tensor = native
        return made

    @property
    def elem(self) -> str:
        """ONNX's name for the element type, such as `float`."""
        return self._tensor.elem()

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis."""
        return tuple(self._tensor.shape())

    def numpy(self) -> numpy.ndarray[Any, Any]:
        """A copy as an array. Strings are bytes in it."""
        import numpy

        dtype = dtype_of(self.elem)
        if _is_packed(self.elem):
            return numpy.array(self._tensor.elements(), dtype).reshape(self.shape)
        return numpy.frombuffer(self._tensor.to_bytes() or b"", dtype).reshape(self.shape).copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.numpy() if dtype is None else self.numpy().astype(dtype)

    def __eq__(self, other: object) -> bool:
        """Compares the types, the shapes and the bits."""
        return self._tensor == other._tensor if isinstance(other, Tensor) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._tensor)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tensor, (self.numpy(),)

    def __deepcopy__(self, memo: object) -> Tensor:
        return self

    def __repr__(self) -> str:
        return f"<Tensor {Type.tensor(self.elem, self.shape)}>"


def _is_packed(elem: str) -> bool:
    """Whether ONNX's raw data differs from numpy's, which has a whole byte or a pointer for each element."""
    return (_native.element_bits(elem) or 0) < 8


def _of_array(value: Any, elem: str | None) -> _native.Tensor:
    import numpy

    array = numpy.asarray(value)
    own = element_of(array)
    if elem not in (None, own) or _is_packed(own):
        return _of_elements(list(array.shape), array.ravel().tolist(), elem or own)
    little_endian = array.astype(array.dtype.newbyteorder("<")) if array.dtype.byteorder == ">" else array
    return _native.Tensor.of_bytes(own, list(array.shape), little_endian.tobytes())


def _of_elements(shape: list[int], elements: list[Any], elem: str | None) -> _native.Tensor:
    kinds: dict[str, Any] = {"bool": bool, "int64": int, "float": int | float, "string": str | bytes}
    fitting = (name for name, kind in kinds.items() if all(isinstance(it, kind) for it in elements))
    own = next(fitting, None) if elements else "int64"
    if own is None or (elements and elem is not None and (own == "string") != (elem == "string")):
        raise InputError(f"these elements make no tensor of {elem or 'one type'}")
    elem = elem or own
    if elem == "string":
        return _native.Tensor.of_strings(shape, elements)
    if "float" in elem or elem == "double":
        return _native.Tensor.of_floats(elem, shape, elements)
    if own == "float":
        raise InputError(f"floats do not fit a tensor of {elem}")
    if any(not -(2**63) <= it < 2**63 for it in elements):
        raise InputError("an integer is past the range of int64; give an array of uint64 for larger ones")
    return _native.Tensor.of_ints(elem, shape, elements)
