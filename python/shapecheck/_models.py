"""Models in the forms that users have them: on the way in, and on the way out."""

from __future__ import annotations

import os
import pathlib
import sys
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _native
from ._errors import InputError
from ._origin import Origin

if TYPE_CHECKING:
    import onnx
    import onnx_ir

    from ._editor import Editor
    from ._fold import Folded

Path: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = "Path | bytes | bytearray | memoryview | onnx.ModelProto | onnx_ir.Model | Folded | Editor"

MOST_BYTES = 2**31 - 1


def is_path(model: object) -> bool:
    return isinstance(model, str | os.PathLike)


def existing(path: Path) -> str:
    os.stat(path)  # For the usual OSError.
    return os.fsdecode(path)


def absolute(folder: Path) -> str:
    """`os.path.abspath` would take `link/..` for `.`, which is another folder."""
    return str(pathlib.Path(folder).absolute())


def _is_instance(model: object, module: str, name: str) -> bool:
    # Whoever has such an object has imported its module.
    return isinstance(model, getattr(sys.modules.get(module), name, ()))


def is_proto(model: object) -> bool:
    return _is_instance(model, "onnx", "ModelProto")


class TooLargeError(InputError):
    """A model in memory is past protobuf's limit."""


def encode(model: onnx.ModelProto) -> bytes:
    from google.protobuf.message import EncodeError

    try:
        encoded: bytes = model.SerializeToString()
        if len(encoded) <= MOST_BYTES:
            return encoded
    except (EncodeError, ValueError):
        pass
    raise TooLargeError("the model is over protobuf's limit of 2 GiB: save it with external data and pass its path")


def read(model: Any, *, is_brief: bool = False) -> _native.Model:
    """A use of the model `is_brief` if the user never holds on to it."""
    if is_path(model):
        path = existing(model)
        return _native.Model.open(path, is_brief, Origin(path, absolute(os.path.dirname(path))))
    if isinstance(model, bytes | bytearray | memoryview):
        return _native.Model.decode(bytes(model), None, Origin())
    if is_proto(model):
        return _native.Model.decode(encode(model), None, Origin())
    if _is_instance(model, "onnx_ir", "Model"):
        from ._ir import read_ir

        return read_ir(model)
    if isinstance(model, Made):
        return model._model()
    kinds = "a path, bytes, an onnx.ModelProto, an onnx_ir.Model, an Editor or a rewritten model"
    has_one = _is_instance(getattr(model, "model", None), "onnx_ir", "Model")
    raise TypeError(f"a model is {kinds}, not {type(model).__name__}{'; pass its .model' if has_one else ''}")


class Encodable:
    """What can be turned into a model of onnx or of onnx_ir."""

    def _encoded(self) -> tuple[bytes, Origin]:
        raise NotImplementedError

    def to_bytes(self) -> bytes:
        """The encoded model, of at most 2 GiB. References to external data stay as they are."""
        encoded, origin = self._encoded()
        if origin.is_temporary:
            from ._ir import with_data_inline

            return with_data_inline(encoded, origin)
        return encoded

    def to_onnx(self) -> onnx.ModelProto:
        """The same as an `onnx.ModelProto`."""
        import onnx

        return onnx.ModelProto.FromString(self.to_bytes())

    def to_ir(self) -> onnx_ir.Model:
        """The model as an `onnx_ir.Model`, which knows where its external data is."""
        from ._ir import to_ir

        return to_ir(*self._encoded())


class Made(Encodable):
    """A model that this package has made. Every function that takes a model takes it too."""

    def _model(self) -> _native.Model:
        raise NotImplementedError

    def _encoded(self) -> tuple[bytes, Origin]:
        model = self._model()
        return model.to_bytes(), model.origin
