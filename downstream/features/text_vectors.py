"""Whole texts as vectors that a linear model learns well from."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from koelmo.model import Embedder
from koelmo.model.arrays import Floats
from koelmo.model.config import Pooling
from koelmo.model.embedder import embed_poolings
from koelmo.model.options import Layer, Merge, Options
from koelmo.model.text.validation import checked_texts


def checked_column(texts: Any) -> list[str]:
    """Also takes a table of one column, as scikit-learn's `ColumnTransformer` passes it."""
    is_one_column = getattr(texts, "ndim", 1) == 2 and texts.shape[1] == 1
    return checked_texts(np.asarray(texts)[:, 0] if is_one_column else texts)


def text_vectors(
    embedder: Embedder,
    texts: Sequence[str],
    layer: Layer,
    merge: Merge,
    poolings: Sequence[Pooling],
) -> Floats:
    """(texts, poolings, layers, dim), each of unit length. The network runs once for all."""
    vectors = embed_poolings(embedder, texts, poolings, Options(layer, merge, normalize=True))
    return vectors if layer == "all" else vectors[:, :, None]


def emphasis(features: Floats) -> Floats:
    """A matrix that stretches the directions in which these rows differ most.

    Few labels can settle only a few directions, and the widest are the likeliest to matter. Unlike
    a scale per feature, this survives a `StandardScaler`. No direction is lost.
    """
    centred = features - features.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(features))
    if variances.max() < 1e-10:  # one text, or copies of one
        return np.eye(features.shape[1], dtype=np.float32)
    stretch = variances.clip(min=0) + variances.mean()
    matrix: Floats = (axes * np.sqrt(stretch / (stretch @ variances.clip(min=0)))) @ axes.T
    return matrix
