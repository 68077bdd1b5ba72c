"""Operators that keep or broadcast a shape, normalisations and reductions."""

import numpy as np
from onnx import TensorProto

from ..arithmetic import recast, size
from ..builder import Builder
from ..draft import Value
from .registry import recipe


@recipe(
    "Abs Acos Acosh Asin Asinh Atan Atanh Bernoulli Ceil Celu Cos Cosh Elu Erf Exp Expm1 Floor Gelu HardSigmoid "
    "HardSwish Identity IsInf IsNaN LeakyRelu Log Log1p Mish Neg RandomNormalLike RandomUniformLike Reciprocal Relu "
    "Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu",
    ms="Gelu QuickGelu ScaledSiLU",
    weight=3,
    reference=True,
)
def unary(g: Builder, op: str) -> Value:
    result = g.op(op, g.pick())
    # Random content must not decide a later size, or a seed would not fix the run.
    return g.op("Sub", result, result) if op.startswith(("Random", "Bernoulli")) else result


@recipe("Add Sub Mul Div Pow Equal Less Greater LessOrEqual GreaterOrEqual", weight=6, reference=True)
def binary(g: Builder, op: str) -> Value:
    x = g.pick(dtype=g.one(np.float32, np.float32, None))
    return g.op(op, *g.draw.sample([x, g.partner(x)], 2))


@recipe("And Or Xor BitwiseAnd BitwiseOr BitwiseXor BitShift Mod")
def integer_binary(g: Builder, op: str) -> Value:
    x = g.pick(dtype=np.bool_ if op in ("And", "Or", "Xor") else np.uint8)
    return g.op(op, x, g.partner(x), **({"direction": "LEFT"} if op == "BitShift" else {}))


@recipe("Not BitwiseNot", ms="MurmurHash3", weight=0.4)
def integer_unary(g: Builder, op: str) -> Value:
    return g.op(op, g.pick(dtype=np.bool_ if op == "Not" else np.int32))


@recipe("Sum Mean Min Max", weight=2)
def variadic(g: Builder, op: str) -> Value:
    x = g.pick()
    return g.op(op, x, *(g.partner(x) for _ in range(g.between(0, 2))))


@recipe("Where", weight=2, reference=True)
def where(g: Builder, op: str) -> Value:
    x = g.pick()
    return g.op(op, g.cast(g.partner(x), np.bool_), x, g.partner(x))


@recipe("PRelu", weight=0.5)
def prelu(g: Builder, op: str) -> Value:
    return g.op(op, x := g.pick(), g.partner(x, both_ways=False))


@recipe("SwiGLU GeGLU", weight=0.5, reference=True)
def gated(g: Builder, op: str) -> Value:
    return g.op(op, x := g.pick(1), g.tensor(x.shape))


@recipe("Clip", weight=0.3)
def clip(g: Builder, op: str) -> Value:
    return g.op(op, g.pick(), min=g.maybe(0.0), max=g.maybe(1.0))


@recipe("Cast CastLike BitCast", reference=True)
def cast(g: Builder, op: str) -> Value:
    if op == "BitCast":
        return g.op(op, g.pick(), to=g.one(TensorProto.INT32, TensorProto.UINT32))
    dtype = g.one(np.float16, np.float64, np.int8, np.uint16, np.int32, np.int64, np.bool_)
    return g.cast(g.pick(), dtype) if op == "Cast" else g.op(op, g.pick(), g.constant(0, dtype))


@recipe("Cast/fed", weight=1, since=11)
def cast_fed_integer(g: Builder, _: str) -> Value:
    """A fed integer is no size, and need not survive a narrower type. The Range shows what became of it."""
    number = g.fed(np.array([g.one(3, -2, 2**24 + 1, 2**31 + 3, -(2**33) - 1, 2**53 + 1, 2**62 + 5)]))
    picked = g.op("Gather", number, 0) if g.chance(0.7) else g.op("Squeeze", number, axes=[0])
    passed = recast(g, picked)
    shown = g.op("Mod", passed, 7) if g.chance() else g.cast(g.op("Equal", passed, picked), np.int64)
    return g.op("Range", 0, shown, 1)


@recipe("Dropout", weight=0.4)
def dropout(g: Builder, op: str) -> list[Value]:
    return g.ops(op, g.between(1, 2 if g.opset >= 10 else 1), g.pick(), ratio=g.maybe(0.5))


@recipe("Softmax LogSoftmax Hardmax LpNormalization")
def along_axis(g: Builder, op: str) -> Value:
    return g.op(op, x := g.pick(1), axis=g.axis(x.rank))


@recipe("CumSum CumProd LogCumSumExp", weight=0.6, reference=True)
def cumulative(g: Builder, op: str) -> Value:
    return g.op(op, x := g.pick(1), axis=g.axis(x.rank))


@recipe(
    "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp "
    "ReduceSumSquare",
    weight=4,
)
def reduce(g: Builder, op: str) -> Value:
    x = g.pick()
    axes = g.axes(x.rank, g.between(0, x.rank))
    return g.op(op, x, axes=g.maybe(g.loose_axes(axes), 0.8), keepdims=g.flag(), noop_with_empty_axes=g.flag())


@recipe("ArgMax ArgMin")
def arg_extreme(g: Builder, op: str) -> Value:
    return g.op(op, x := g.pick(1), axis=g.maybe(g.axis(x.rank), 0.8), keepdims=g.flag())


@recipe("TopK", weight=1.5)
def top_k(g: Builder, op: str) -> list[Value]:
    x = g.pick(1)
    k = size(g, 0, x.shape[axis := g.axis(x.rank)])
    return g.ops(op, 2, x, axis=axis, k=k, K=[k])


@recipe("BatchNormalization InstanceNormalization GroupNormalization")
def channel_norm(g: Builder, op: str) -> list[Value]:
    x = g.pick(2 if op == "BatchNormalization" else 3)
    scale = g.tensor([x.shape[1]], low=1)
    if op == "BatchNormalization":
        training = g.opset >= 14 and g.chance()
        return g.ops(op, 3 if training else 1, x, scale, scale, scale, scale, training_mode=int(training))
    return g.ops(op, 1, x, scale, scale, **({"num_groups": g.one(1, 2)} if op == "GroupNormalization" else {}))


@recipe("LayerNormalization RMSNormalization SimplifiedLayerNormalization", weight=1.5)
def layer_norm(g: Builder, op: str) -> list[Value]:
    x = g.pick(1)
    axis = g.axis(x.rank)
    scale = g.tensor(x.shape[axis:]) if g.chance(0.8) else g.partner(x, both_ways=False)
    outputs = {"LayerNormalization": 3, "RMSNormalization": 1}.get(op, 2)
    return g.ops(op, g.between(1, outputs), x, scale, g.maybe(scale) if outputs == 3 else None, axis=axis)


@recipe(ms="SkipLayerNormalization SkipSimplifiedLayerNormalization")
def skip_norm(g: Builder, op: str) -> list[Value]:
    x = g.pick(2, 3)
    skip, gamma = g.tensor(g.one(x.shape, x.shape, x.shape[-2:], [1, *x.shape[1:]])), g.tensor(x.shape[-1:])
    return g.ops(op, g.one(1, 4), x, skip, gamma, bias=g.maybe(gamma))


@recipe(ms="BiasGelu FastGelu", weight=0.5)
def bias_gelu(g: Builder, op: str) -> Value:
    return g.op(op, x := g.pick(1), g.tensor(x.shape[-1:]))


@recipe("LRN MeanVarianceNormalization", weight=0.4)
def image_norm(g: Builder, op: str) -> Value:
    return g.op(op, g.pick(4, 4), **({"size": 3} if op == "LRN" else {}))


@recipe("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", weight=0.6)
def loss(g: Builder, op: str) -> list[Value]:
    x = g.pick(2)
    batch, classes, *rest = x.shape
    target, weight = g.tensor([batch, *rest], np.int64, 0, 1), g.maybe(g.tensor([classes]))
    outputs = g.between(1, 2) if op == "SoftmaxCrossEntropyLoss" else 1
    return g.ops(op, outputs, x, target, weight, reduction=g.one("none", "none", "sum", "mean"))


@recipe("StringConcat StringSplit RegexFullMatch StringNormalizer", ms="Tokenizer")
def strings(g: Builder, op: str) -> list[Value]:
    text = g.op("Cast", x := g.pick(1, 1 if op == "StringNormalizer" else 2), to=TensorProto.STRING)
    match op:
        case "StringConcat":
            return g.ops(op, 1, text, g.op("Cast", g.partner(x), to=TensorProto.STRING))
        case "StringSplit":
            return g.ops(op, 2, text, delimiter="-")
        case "RegexFullMatch":
            return g.ops(op, 1, text, pattern="1")
        case "StringNormalizer":
            return g.ops(op, 1, text, stopwords=g.maybe(["1", "0"]), is_case_sensitive=1, locale="C")
        case _:
            return g.ops(op, 1, text, mark=g.one(0, 1), mincharnum=1, pad_value="#", separators=["-"])
