"""A word's occurrences in texts, and the vectors by which they are compared."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from koelmo.model import Embedder, Embedding
from koelmo.model.arrays import Floats, unit_length
from koelmo.model.public import public
from koelmo.model.sharing import in_chunks
from koelmo.senses.words.finder import WordFinder

logger = logging.getLogger(__name__)


@public("koelmo.downstream")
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
    """With `anywhere`, a text that has the word only inside an unrelated one gives that."""
    finder = WordFinder(word)
    found = finder.find(texts, embedder)
    for row, text in enumerate(texts):
        if anywhere and not found[row] and (matches := finder.matches(text)):
            logger.warning("%r is only part of a longer word in %r", word, text)
            found[row] = matches
    rows = [row for row, spans in enumerate(found) if spans]
    chunks = in_chunks([texts[row] for row in rows])
    for row, embedding in zip(rows, (e for c in chunks for e in embedder.embed(c)), strict=True):
        for start, end in found[row]:
            yield Occurrence(row, start, end, texts[row]), sense_vector(embedding, start, end)
