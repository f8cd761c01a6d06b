"""The result of embedding one text: its tokens, their offsets and their vectors."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from koelmo.model.arrays import Floats
from koelmo.model.public import public


@public("koelmo.model")
class Token(NamedTuple):
    id: int  # 0 for a token outside the word table, which is encoded from its characters
    text: str
    start: int
    end: int


@public("koelmo.model")
@dataclass(frozen=True, eq=False, slots=True)
class Embedding:
    """`offsets` count code points. `vectors` is (tokens, dim), or (layers, tokens, dim)."""

    tokens: list[str]
    offsets: list[tuple[int, int]]
    vectors: Floats

    def span(self, start: int, end: int) -> Floats:
        """The mean of the tokens that overlap these characters."""
        first = bisect_right(self.offsets, start, key=itemgetter(1))
        near = self.offsets[first : bisect_left(self.offsets, end, key=itemgetter(0))]
        rows = [row for row, (a, b) in enumerate(near, first) if max(a, start) < min(b, end)]
        if not rows:
            raise ValueError(f"no token overlaps the characters from {start} to {end}")
        mean: Floats = self.vectors[..., rows, :].mean(axis=-2)
        return mean


def span_vectors(embedding: Embedding, spans: Sequence[tuple[int, int]]) -> Floats:
    """(..., spans, dim): `Embedding.span` of each, or zeros where a span has no token."""
    *layers, _, dim = embedding.vectors.shape
    vectors = np.zeros((*layers, len(spans), dim), np.float32)
    for row, (start, end) in enumerate(spans):
        with suppress(ValueError):
            vectors[..., row, :] = embedding.span(start, end)
    return vectors
