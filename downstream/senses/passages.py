"""Texts cut into passages and analysed in chunks, so that any length costs little memory."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from koelmo.downstream.senses.analyser import Morpheme, UserWords, analyse
from koelmo.model.runtime.cancellation import raise_if_cancelled

_MAX_PASSAGE_CHARACTERS = 1000
_CHARACTERS_PER_CHUNK = 8000
# Where to cut a long text, best first: after a line or a sentence, after a word, or before a
# syllable. Each takes the last such place.
_CUTS = [re.compile(rf".*{end}", re.DOTALL) for end in (r"(?:\n|[.!?]\s)", r"\s", "(?=[가-힣])")]


class Analysed(NamedTuple):
    row: int  # of the text that this passage is part of
    offset: int  # of the passage in that text
    text: str
    morphemes: list[Morpheme]


def analysed_chunks(
    texts: Sequence[str], user_words: UserWords = frozenset()
) -> Iterator[list[Analysed]]:
    chunk, size = list[tuple[int, int, str]](), 0

    def analysed() -> list[Analysed]:
        raise_if_cancelled()
        analyses = analyse([text for _, _, text in chunk], user_words)
        return [Analysed(*passage, found) for passage, found in zip(chunk, analyses, strict=True)]

    for row, text in enumerate(texts):
        for start, end in _passage_spans(text):
            chunk.append((row, start, text[start:end]))
            if (size := size + end - start) >= _CHARACTERS_PER_CHUNK:
                yield analysed()
                chunk, size = [], 0
    if chunk:
        yield analysed()


def _passage_spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while (limit := start + _MAX_PASSAGE_CHARACTERS) < len(text):
        earliest = start + _MAX_PASSAGE_CHARACTERS // 2
        cuts = (cut.match(text, earliest, limit) for cut in _CUTS)
        end = next((cut.end() for cut in cuts if cut), limit)
        yield start, end
        start = end
    if start < len(text):
        yield start, len(text)
