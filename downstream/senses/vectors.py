"""A word's occurrences in texts, and the vectors by which they are compared."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from koelmo.downstream.errors import TaskError
from koelmo.downstream.models import in_chunks
from koelmo.model import Embedder, Embedding
from koelmo.model.arrays import Floats, unit_length
from koelmo.model.text.occurrences import occurrences, word_pattern

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Occurrence:
    row: int  # of its text, among those given
    start: int
    end: int
    text: str


def sense_vector(embedding: Embedding, start: int, end: int) -> Floats:
    """The directions are summed, so that a clue on the left can match one on the right."""
    forward, backward = np.split(embedding.span(start, end), 2, axis=-1)
    return unit_length(forward + backward)


def occurrence_vectors(
    word: str, texts: list[str], embedder: Embedder, *, anywhere: bool = False
) -> Iterator[tuple[Occurrence, Floats]]:
    if not word.strip():
        raise TaskError("the word is empty")
    pattern = word_pattern(word)
    rows = [row for row, text in enumerate(texts) if pattern.search(text)]
    parts = in_chunks([texts[row] for row in rows])
    for row, embedding in zip(
        rows, (e for part in parts for e in embedder.embed(part)), strict=True
    ):
        spans = occurrences(word, texts[row], embedding)
        if anywhere and not spans:
            logger.warning("%r is only part of a longer word in %r", word, texts[row])
            spans = occurrences(word, texts[row], embedding, anywhere=True)
        for start, end in spans:
            yield Occurrence(row, start, end, texts[row]), sense_vector(embedding, start, end)
