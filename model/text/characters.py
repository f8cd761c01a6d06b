"""A token's spelling as symbols for the character CNN: jamo for Hangul, UTF-8 bytes otherwise."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

PADDING, _TOKEN_START, _TOKEN_END = 0, 1, 2
_BYTES = 3
_INITIALS = _BYTES + 256
_VOWELS = _INITIALS + 19
_FINALS = _VOWELS + 21
SYMBOL_COUNT = _FINALS + 28


def spell(spellings: Sequence[str]) -> NDArray[np.int64]:
    """Returns (tokens, longest), padded on the right."""
    rows = [
        [_TOKEN_START, *(symbol for char in spelling for symbol in _symbols(char)), _TOKEN_END]
        for spelling in spellings
    ]
    longest = max(map(len, rows))
    return np.array([row + [PADDING] * (longest - len(row)) for row in rows], dtype=np.int64)


@lru_cache(16_384)
def _symbols(char: str) -> tuple[int, ...]:
    if "가" <= char <= "힣":
        initial, rest = divmod(ord(char) - ord("가"), 21 * 28)
        vowel, final = divmod(rest, 28)
        jamo = (_INITIALS + initial, _VOWELS + vowel, _FINALS + final)
        return jamo if final else jamo[:2]
    return tuple(_BYTES + byte for byte in char.encode())
