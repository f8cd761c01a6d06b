"""Vectors for another tool's tokens, given as character spans of a text."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from koelmo.model import Embedding
from koelmo.model.arrays import Floats


def span_vectors(embedding: Embedding, spans: Sequence[tuple[int, int]]) -> Floats:
    """(..., spans, dim): the mean of the tokens that overlap each span. Spans may overlap."""
    *layers, _, dim = embedding.vectors.shape
    vectors = np.zeros((*layers, len(spans), dim), np.float32)
    for row, (start, end) in enumerate(spans):
        with suppress(ValueError):  # white space and invisible characters have no token
            vectors[..., row, :] = embedding.span(start, end)
    return vectors
