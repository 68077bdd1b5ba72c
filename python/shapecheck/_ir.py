"""Models of onnx_ir, which PyTorch's exporter makes. Their weights may be in memory, in files, or both."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import onnx
import onnx_ir

from . import _native
from ._models import MOST_BYTES, absolute, encode
from ._origin import Origin

# The rest of protobuf's limit is left for the nodes, and for the types that are added.
_MOST_INLINE = MOST_BYTES - 2**27


def read_ir(model: onnx_ir.Model) -> _native.Model:
    """Weights in files stay there, unread. Only what no single encoded model could describe is written out first."""
    tensors = list(_tensors(model))
    external = [it for it in tensors if isinstance(it, onnx_ir.ExternalTensor)]
    inline_bytes = sum(it.nbytes for it in tensors if not isinstance(it, onnx_ir.ExternalTensor))
    # onnx_ir.load gives no folder to the tensors in functions. Only if it gave none at all is the current one meant.
    placed = [it for it in external if it.base_dir] or external
    folders = {absolute(it.base_dir) for it in placed}
    if inline_bytes <= _MOST_INLINE and len(folders) <= 1:
        folder = next(iter(folders), None)
        return _native.Model.decode(encode(onnx_ir.to_proto(model)), folder, Origin(folder=folder))
    origin = Origin.temporary()
    path = Path(str(origin.folder), "model.onnx")
    onnx_ir.save(model, path, external_data="weights")
    return _native.Model.open(os.fspath(path), False, origin)


def _tensors(model: onnx_ir.Model) -> Iterator[onnx_ir.TensorProtocol]:
    bodies = (graph for it in model.functions.values() for graph in [it.graph, *it.subgraphs()])
    for graph in [*model.graphs(), *bodies]:
        yield from (it.const_value for it in graph.initializers.values() if it.const_value is not None)
        attributes = (it for node in graph for it in node.attributes.values() if not it.is_ref())
        yield from (it.as_tensor() for it in attributes if it.type == onnx_ir.AttributeType.TENSOR)


def to_ir(encoded: bytes, origin: Origin) -> onnx_ir.Model:
    model = onnx_ir.from_proto(onnx.ModelProto.FromString(encoded))
    for tensor in _tensors(model):
        if isinstance(tensor, onnx_ir.ExternalTensor) and origin.folder is not None:
            tensor.base_dir = origin.folder
    return onnx_ir.external_data.load_to_model(model) if origin.is_temporary else model


def with_data_inline(encoded: bytes, origin: Origin) -> bytes:
    return encode(onnx_ir.to_proto(to_ir(encoded, origin)))
