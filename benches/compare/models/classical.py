"""Pipelines of scikit-learn, fitted to random data and converted by skl2onnx."""

from pathlib import Path
from typing import Any

import numpy as np
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType, StringTensorType
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..feeds import sentences

ROWS = 60
COLUMNS = 6


def _convert(steps: list[Any], rows: Any, declared: tuple[str, Any], path: Path) -> None:
    pipeline = make_pipeline(*steps).fit(rows, np.arange(ROWS) % 3)
    # Without ZipMap the probabilities are a tensor, which has a shape to grade.
    model = to_onnx(pipeline, initial_types=[declared], options={"zipmap": False})
    # skl2onnx takes no name for a size.
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    path.write_bytes(model.SerializeToString())


def _on_a_table(steps: list[Any], path: Path) -> None:
    rows = np.random.default_rng(0).random((ROWS, COLUMNS), np.float32)
    _convert(steps, rows, ("rows", FloatTensorType([None, COLUMNS])), path)


def random_forest(path: Path) -> None:
    _on_a_table([SimpleImputer(), StandardScaler(), RandomForestClassifier(20, random_state=0)], path)


def nearest_neighbours(path: Path) -> None:
    _on_a_table([StandardScaler(), KNeighborsClassifier()], path)


def tfidf(path: Path) -> None:
    texts = sentences([ROWS], {}, np.random.default_rng(0))
    # Not every system has the default locale, en_US.UTF-8, which onnxruntime would need for the lower case.
    steps = [TfidfVectorizer(lowercase=False), LogisticRegression()]
    _convert(steps, texts, ("text", StringTensorType([None, 1])), path)
