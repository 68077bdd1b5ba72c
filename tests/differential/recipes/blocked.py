"""onnxruntime's operators on images whose channels are stored in blocks."""

from ..builder import Builder
from ..draft import Value
from .registry import recipe
from .windows import window

DOMAIN = "com.microsoft.nchwc"


def named(operators: str) -> str:
    return " ".join(f"{DOMAIN}.{name}" for name in operators.split())


@recipe(named("ReorderInput"), weight=0.2)
def into_blocks(g: Builder, op: str) -> Value:
    batch, height, width = g.pick(3).shape[:3]
    channels, last = g.one(4, 8, 12, 16, 20), g.one(0, 1)
    shape = [batch, height, width, channels] if last else [batch, channels, height, width]
    return g.op(op, g.tensor(shape), channels_last=last)


@recipe(named("ReorderOutput Conv MaxPool AveragePool GlobalMaxPool GlobalAveragePool Upsample"), weight=0.8)
def in_blocks(g: Builder, op: str) -> Value:
    x = into_blocks(g, f"{DOMAIN}.ReorderInput")
    match op.rpartition(".")[2]:
        case "ReorderOutput":
            return g.op(op, x, channels=g.between(1, 4), channels_last=g.one(0, 1))
        case "Conv":
            placed = window(g, 2)
            return g.op(op, x, g.weight(16, x.shape[1], *placed["kernel_shape"]), **placed)
        case "MaxPool" | "AveragePool":
            return g.op(op, x, ceil_mode=g.flag(), **window(g, 2))
        case "Upsample":
            return g.op(op, x, scales=[1, 1, *g.several(2, 1, 3)])
        case _:
            return g.op(op, x)
