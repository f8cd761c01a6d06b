"""How an imported ELMo model reads text: whole words between white space, spelt in UTF-8 bytes."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from koelmo.model.text.tokenizer import UNKNOWN_ID, WORD, Tokens, spans_when_joined

SYMBOL_COUNT = 261
SENTENCE_START, SENTENCE_END = "<S>", "</S>"

_BOUNDARIES = {SENTENCE_START: [256], SENTENCE_END: [257]}
_WORD_START, _WORD_END, _PADDING = 258, 259, 260
# Only Hangul is composed. Full NFC would change bytes that other languages' models were trained on.
_DECOMPOSED_HANGUL = re.compile("[가-힣]?[\u1100-\u11ff]+")


class ElmoTokenizer:
    def __init__(self, symbols_per_word: int) -> None:
        self._length = symbols_per_word

    def split(self, text: str, *, offsets: bool = True) -> Tokens:
        """Offsets take most of the memory. Without them, `Tokens.offsets` stays empty."""
        spelling = cache(self._spelling)  # a long text then holds each distinct word once
        spellings = [spelling(word[0]) for word in WORD.finditer(text)]
        spans = [word.span() for word in WORD.finditer(text)] if offsets else []
        return Tokens(spellings, spans, [True] * len(spellings))

    def split_given(self, given: Sequence[str]) -> Tokens:
        spellings = list(map(self._spelling, given))
        return Tokens(spellings, spans_when_joined(given), [True] * len(given))

    def piece_id(self, spelling: str) -> int:
        return UNKNOWN_ID

    def spell(self, spellings: Sequence[str]) -> NDArray[np.int64]:
        symbols = np.full((len(spellings), self._length), _PADDING, np.int64)
        for row, spelling in zip(symbols, spellings, strict=True):
            inside = _BOUNDARIES.get(spelling) or spelling.encode()[: self._length - 2]
            row[: len(inside) + 2] = [_WORD_START, *inside, _WORD_END]
        return symbols

    def _spelling(self, word: str) -> str:
        return _DECOMPOSED_HANGUL.sub(_composed, word)[: self._length]


def _composed(jamo: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", jamo[0])
