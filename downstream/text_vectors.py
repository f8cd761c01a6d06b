"""Whole texts as vectors that a linear model learns well from."""

from collections.abc import Sequence

import numpy as np

from koelmo.downstream.models import in_chunks
from koelmo.model import Embedder
from koelmo.model.arrays import Floats, unit_length
from koelmo.model.config import DIRECTIONS, Pooling
from koelmo.model.options import Layer, Merge, Options


def text_vectors(
    embedder: Embedder,
    texts: Sequence[str],
    layer: Layer,
    merge: Merge,
    poolings: Sequence[Pooling],
) -> Floats:
    """(texts, poolings, layers, dim), each of unit length. The network runs once for all."""
    shape = embedder.embed_pooled([], layer=layer, merge=merge).shape
    vectors = np.zeros((len(texts), len(poolings), *shape[1:]), np.float32)
    options = Options(merge=merge)
    embeddings = (e for part in in_chunks(texts) for e in embedder.embed(part, layer=layer))
    for row, embedding in zip(vectors, embeddings, strict=True):
        if embedding.tokens:
            both = dict(zip(DIRECTIONS, np.split(embedding.vectors, 2, axis=-1), strict=True))
            halves = {direction: both[direction] for direction in options.directions}
            row[:] = unit_length(
                np.array([options.pooled(halves, pooling) for pooling in poolings])
            )
    return vectors if layer == "all" else vectors[:, :, None]


def emphasis(features: Floats) -> Floats:
    """A matrix that stretches the directions in which these rows differ most.

    Few labels can settle only a few directions, and the widest are the likeliest to matter. Unlike
    a scale for each feature, this survives a `StandardScaler`. No direction is lost.
    """
    centred = features - features.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(features))
    if variances.max() < 1e-10:  # one text, or copies of one
        return np.eye(features.shape[1], dtype=np.float32)
    stretch = variances.clip(min=0) + variances.mean()
    matrix: Floats = (axes * np.sqrt(stretch / (stretch @ variances.clip(min=0)))) @ axes.T
    return matrix
