"""Texts cut into passages and analysed in chunks, so that any length costs little memory."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from koelmo.model.runtime.cancellation import raise_if_cancelled
from koelmo.model.text.morphemes import Morpheme, UserWords, analyse

# A sense table learns from single lines, and a neighbouring sentence's topic can mislead it. So a
# longer text is read a sentence at a time.
_MAX_LINE_CHARACTERS = 150
_MIN_PASSAGE_CHARACTERS, _MAX_PASSAGE_CHARACTERS = 12, 1000
_CHARACTERS_PER_CHUNK = 8000
# Where to cut, best first: at the first end of a sentence or line, after the last word that fits,
# or before the last syllable that fits.
_CUTS = [re.compile(cut, re.DOTALL) for cut in (r".*?(?:\n|[.!?]\s)", r".*\s", ".*(?=[가-힣])")]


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
    while start < len(text):
        end = min(start + _MAX_PASSAGE_CHARACTERS, len(text))
        if len(text) > _MAX_LINE_CHARACTERS:
            allowed = _CUTS if end < len(text) else _CUTS[:1]
            cuts = (cut.match(text, start + _MIN_PASSAGE_CHARACTERS, end) for cut in allowed)
            end = next((cut.end() for cut in cuts if cut), end)
        yield start, end
        start = end
