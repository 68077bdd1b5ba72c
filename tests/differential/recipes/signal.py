"""Signal processing."""

from ..arithmetic import size
from ..builder import Builder
from ..draft import Value
from .registry import recipe


@recipe("HannWindow HammingWindow BlackmanWindow", weight=0.5)
def taper(g: Builder, op: str) -> Value:
    return g.op(op, size(g), periodic=g.flag(), output_datatype=g.one(None, 11))


@recipe("DFT")
def fourier(g: Builder, op: str) -> Value:
    x = g.tensor([*g.pick(2, 3).shape, g.one(1, 2)])
    axis = g.one(None, g.between(1, x.rank - 2), -2)
    return g.op(op, x, g.maybe(size(g, 1, 9)), axis=axis, onesided=g.flag(), inverse=g.flag())


@recipe("STFT", weight=0.8)
def short_time_fourier(g: Builder, op: str) -> Value:
    x = g.tensor([*g.pick(2).shape[:2], g.one(1, 1, 2)])
    length = size(g, 1, x.shape[1])
    frame = g.maybe(g.tensor([length]))
    return g.op(op, x, size(g, 1, 3), frame, g.maybe(length) if frame else length, onesided=g.flag())


@recipe("MelWeightMatrix", weight=0.3)
def mel_weights(g: Builder, op: str) -> Value:
    return g.op(op, size(g, 1, 6), size(g, 4, 16), 8000, 0.0, 3000.0)
