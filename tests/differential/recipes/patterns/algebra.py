"""Arithmetic that cancels or merges: the passes neutral, casts, scales and activations."""

import numpy as np

from ...builder import Builder
from ...draft import Value
from ..registry import pattern
from .parts import affine, beside, either_way, link, numeric, real, source, truths

TYPES = (
    np.bool_, np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64,
    np.float16, np.float32, np.float32, np.float64,
)  # fmt: skip


@pattern("Mul/neutral", weight=1.5)
def neutral_element(g: Builder, _: str) -> Value:
    x = source(g, dtype=numeric(g))
    if g.chance(0.2):
        mask = truths(g, x)
        return either_way(g, g.one("And", "Or", "Xor"), mask, beside(g, mask, g.one([0], [1], [0, 1])))
    x = g.op("Neg", x) if g.chance() else x  # This makes a -0 of each 0.
    operator = g.one("Add", "Sub", "Mul", "Div", "Pow")
    choices = g.one([0.0], [-0.0], [0.0, -0.0]) if operator in ("Add", "Sub") else g.one([1], [1], [1, 1, 2])
    return g.op("Abs" if g.chance(0.2) else "Identity", either_way(g, operator, x, beside(g, x, choices)))


@pattern("Neg/twice", weight=0.5)
def double_negation(g: Builder, op: str) -> Value:
    x = source(g, dtype=numeric(g))
    x, op = (truths(g, x), "Not") if g.chance() else (x, op)
    for _ in range(g.between(2, 4)):
        x = g.op(op, link(g, x))
    return x


@pattern("Dropout/idle", weight=0.4)
def idle_dropout(g: Builder, op: str) -> list[Value]:
    """In training it drops nothing, so that no result is random."""
    x, is_training = g.op("Relu", source(g, dtype=real(g))), g.chance(0.3)
    ratio = 0.0 if is_training else g.maybe(0.5)
    return g.ops(op, g.one(1, 1, 2), x, ratio=ratio, training_mode=g.maybe(is_training))


@pattern("Where/decided", since=9)
def decided_where(g: Builder, op: str) -> Value:
    x = source(g, dtype=numeric(g))
    mask = truths(g, x)
    test = g.op("Not", link(g, mask)) if g.chance(0.4) else beside(g, mask, g.one([0], [1], [0, 1]))
    return g.op(op, test, *g.draw.sample([g.op("Neg", x), g.partner(x)], 2))


@pattern("Cast/chain", weight=1.5)
def cast_chain(g: Builder, _: str) -> Value:
    """No float is negative or large where it becomes an integer, since the result of that is undefined."""
    if g.chance():
        x = g.op("Mul", g.fresh(None, low=0, high=9), g.constant(g.one(0.3, 1.0, 11.1), np.float32))
        types = [g.one(*TYPES) for _ in range(g.between(2, 4))]
    else:
        scale = g.constant(g.one(1, 100, 2049, 2**24 + 1, 2**31 + 1, 2**53 + 2**29 + 1))
        x = g.op("Mul", g.fresh(None, dtype=np.int64), scale)
        types = [
            *(g.one(*TYPES[:9]) for _ in range(g.between(1, 2))),
            *(g.one(*TYPES[9:]) for _ in range(g.between(0, 2))),
        ]
    for dtype in types:
        like = g.opset >= 15 and g.chance(0.2)
        x = g.op("CastLike", x, g.fresh(None, dtype=dtype, low=0)) if like else g.cast(link(g, x), dtype)
    return x


@pattern("Mul/scales", weight=1.5)
def constant_steps(g: Builder, _: str) -> Value:
    x, family = source(g, dtype=numeric(g)), g.one(("Mul", "Div"), ("Add", "Sub"), ("Mul", "Div", "Add", "Sub"))
    for _step in range(g.between(2, 4)):
        x = affine(g, x, g.one(*family))
    return x


@pattern("Floor/scales", weight=0.5)
def decisive_rounding(g: Builder, op: str) -> Value:
    """Here another rounding would be another whole number."""
    x = g.fresh(None, low=0, high=200)
    steps: list[tuple[str, float]] = g.one(
        [("Mul", 0.1), ("Mul", 30)],
        [("Div", 7), ("Mul", 49)],
        [("Mul", 0.7), ("Div", 0.7)],
        [("Add", 0.1), ("Sub", 1.1)],
    )
    for operator, number in steps:
        x = g.op(operator, x, g.constant(number, np.float32))
    return g.op(op, g.op(g.one("Identity", "Neg", "Relu"), x))


@pattern("Clip/ramp", weight=2)
def hard_activation(g: Builder, op: str) -> Value:
    """Returns its input, since a sixth is not exact and a later node might show that."""
    x = source(g, dtype=real(g))
    x = g.op("Mul", x, g.constant(1.75, x.dtype)) if g.chance() else x

    def near(number: float) -> float:
        return number if g.chance(0.93) else number + 1

    gated = x if g.chance(0.9) else g.op("Neg", x)
    if g.chance(0.25):
        either_way(
            g, "Mul", gated, link(g, g.op("HardSigmoid", x, alpha=g.one(1 / 6, 1 / 6, None), beta=g.maybe(near(0.5))))
        )
        return x
    bounds = [near(0.0), near(6.0)]
    low, high = (g.constant(each, x.dtype) if g.opset >= 11 else each for each in bounds)
    y = g.op(op, link(g, either_way(g, "Add", x, beside(g, x, [near(3)]))), min=low, max=g.maybe(high, 0.95))
    for step in g.one(["scale"], ["scale", "gate"], ["gate", "scale"]):
        if step == "gate":
            y = either_way(g, "Mul", link(g, y), gated)
        elif g.chance():
            y = g.op("Div", link(g, y), beside(g, y, [near(6)]))
        else:
            y = either_way(g, "Mul", link(g, y), beside(g, y, [near(1 / 6)]))
    return x
