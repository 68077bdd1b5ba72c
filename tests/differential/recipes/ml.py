"""The operators of ai.onnx.ml."""

from typing import Any

import numpy as np

from ..arithmetic import indices
from ..builder import Builder
from ..draft import Value
from .registry import recipe

SIMPLE: dict[str, tuple[type, dict[str, Any]]] = {
    "ai.onnx.ml.Binarizer": (np.float32, {}),
    "ai.onnx.ml.CategoryMapper": (np.int64, {"cats_int64s": [1], "cats_strings": ["1"], "default_string": "0"}),
    "ai.onnx.ml.FeatureVectorizer": (np.float32, {"inputdimensions": [3]}),
    "ai.onnx.ml.Imputer": (np.float32, {"imputed_value_floats": [1.0]}),
    "ai.onnx.ml.LabelEncoder": (np.int64, {"keys_int64s": [1], "values_floats": [1.0]}),
    "ai.onnx.ml.Normalizer": (np.int64, {"norm": "L1"}),
    "ai.onnx.ml.OneHotEncoder": (np.int64, {"cats_int64s": [0, 1, 2]}),
    "ai.onnx.ml.Scaler": (np.int64, {"scale": [2.0], "offset": [1.0]}),
}
STUMP = {
    "nodes_treeids": [0, 0, 0],
    "nodes_nodeids": [0, 1, 2],
    "nodes_featureids": [0, 0, 0],
    "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
    "nodes_values": [0.0, 0.0, 0.0],
    "nodes_truenodeids": [1, 0, 0],
    "nodes_falsenodeids": [2, 0, 0],
}


@recipe(" ".join(SIMPLE), weight=1.5)
def preprocess(g: Builder, op: str) -> Value:
    dtype, named = SIMPLE[op]
    return g.op(op, g.pick(1, 2, dtype), **named)


@recipe("ai.onnx.ml.ArrayFeatureExtractor", weight=0.4)
def extract(g: Builder, op: str) -> Value:
    return g.op(op, x := g.pick(1, 3), indices(g, x.shape[-1]))


@recipe("ai.onnx.ml.LinearRegressor ai.onnx.ml.LinearClassifier", weight=0.6)
def linear_model(g: Builder, op: str) -> list[Value]:
    x, count = g.pick(1, 2), g.between(1, 3)
    named = {"coefficients": [1.0] * count * max(1, x.shape[-1]), "intercepts": [0.0] * count}
    if op.endswith("Regressor"):
        return g.ops(op, 1, x, targets=count, **named)
    labels = list(range(max(2, count)))
    if g.chance(0.3):
        return g.ops(op, 2, x, classlabels_strings=list(map(str, labels)), **named)
    return g.ops(op, 2, x, classlabels_ints=labels, **named)


@recipe("ai.onnx.ml.SVMRegressor ai.onnx.ml.SVMClassifier", weight=0.5)
def support_vectors(g: Builder, op: str) -> list[Value]:
    x, count = g.pick(1, 2), g.between(2, 4)
    row, pairs = [1.0] * max(1, x.shape[-1]), [0.5] * (count * (count - 1) // 2)
    kernel = {"kernel_params": [1.0, 0.0, 1.0]}
    if op.endswith("Regressor"):
        return g.ops(op, 1, x, coefficients=row, rho=[0.0], **kernel)
    odds = g.maybe(pairs)
    vectors = {"support_vectors": row * count, "vectors_per_class": [1] * count, "coefficients": pairs * 2}
    return g.ops(
        op, 2, x, classlabels_ints=list(range(count)), rho=pairs, prob_a=odds, prob_b=odds, **vectors, **kernel
    )


@recipe("ai.onnx.ml.TreeEnsembleRegressor ai.onnx.ml.TreeEnsembleClassifier", weight=0.5)
def trees(g: Builder, op: str) -> list[Value]:
    x, count, stem = g.pick(1, 2), g.between(2, 3), "target" if op.endswith("Regressor") else "class"
    leaves = {"treeids": [0, 0], "nodeids": [1, 2], "ids": [0, g.one(0, 1)], "weights": [1.0, 1.0]}
    named = STUMP | {f"{stem}_{name}": value for name, value in leaves.items()}
    if stem == "target":
        return g.ops(op, 1, x, n_targets=count, **named)
    return g.ops(op, 2, x, classlabels_int64s=list(range(count)), **named)
