"""The types of values."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias

from . import _native
from ._arrays import dtype_of
from ._dims import NO_MODEL, Dim, DimLike, Sizes, as_dim, shared_scope, size_pairs, warn_of_strangers
from ._errors import InputError

if TYPE_CHECKING:
    import numpy

Kind: TypeAlias = Literal["tensor", "sparse", "sequence", "optional", "map", "opaque", "unreachable", "unknown"]


def printable(text: str) -> str:
    """Text from a model, with what a terminal would obey escaped."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class Type:
    """What is known of a value's type. It prints and parses as `float[n, 3]`, and `==` compares those spellings."""

    __slots__ = ("_parts",)
    _parts: tuple[str, Kind, str | None, tuple[Dim, ...] | None, Type | None, Dim | None]

    def __init__(self, text: str) -> None:
        self._parts = _native.parse_type(text, NO_MODEL)._parts

    @classmethod
    def _of(cls, *parts: Any) -> Type:
        made = object.__new__(cls)
        made._parts = parts
        return made

    @staticmethod
    def tensor(elem: str | int | None, shape: Iterable[DimLike] | None) -> Type:
        """A dense tensor. `elem` is a name such as `float16`, or ONNX's number. `None` stands for unknown."""
        name = _native.element_name(elem) if isinstance(elem, int) else elem or "?"
        if shape is None:
            return Type(f"{name}[*]")
        dims = [as_dim(size) for size in shape]
        return _native.tensor_type(name, [dim._tree for dim in dims], shared_scope(*dims))

    @property
    def kind(self) -> Kind:
        """The kind of value. An `unreachable` one is never computed."""
        return self._parts[1]

    @property
    def elem(self) -> str | None:
        """ONNX's name for a tensor's element type or a map's keys. To numpy, `float` means float64: give it `dtype`."""
        return self._parts[2]

    @property
    def dtype(self) -> numpy.dtype[Any]:
        """numpy's type for a tensor's elements. It raises `InputError` if there is none, since `None` means float64."""
        if self.elem is None or self.kind not in ("tensor", "sparse"):
            raise InputError(f"{self!r} is not a tensor of known element type")
        return dtype_of(self.elem)

    @property
    def shape(self) -> tuple[Dim, ...] | None:
        """The sizes of a tensor of known rank."""
        return self._parts[3]

    @property
    def inner(self) -> Type | None:
        """What holds of every value in a sequence, an optional or a map."""
        return self._parts[4]

    @property
    def length(self) -> Dim | None:
        """The length of a sequence."""
        return self._parts[5]

    def evaluate(self, sizes: Sizes = None, /, **more: SupportsIndex) -> tuple[int, ...]:
        """The shape of a tensor at the given sizes."""
        if self.shape is None:
            raise InputError(f"{self!r} is not a tensor of known rank")
        warn_of_strangers(self.shape, sizes or (), more)
        given = dict(size_pairs(sizes, more))
        return tuple(size._settled(given) for size in self.shape)

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other) if isinstance(other, Type | str) else NotImplemented

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, self._parts

    def __str__(self) -> str:
        return self._parts[0]

    def __repr__(self) -> str:
        return printable(str(self))

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)
