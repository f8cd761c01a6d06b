"""Maps the network's tokens to units: the tokens, words or given tokens that get one vector."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import compress
from operator import itemgetter
from typing import Self

import numpy as np

from koelmo.model.arrays import Ids
from koelmo.model.text.tokenizer import WORD, Tokens, spans_when_joined


@dataclass(frozen=True, slots=True)
class Alignment:
    text: str
    tokens: Tokens
    offsets: list[tuple[int, int]]  # each unit's start and end in the text

    @classmethod
    def by_word(cls, text: str, tokens: Tokens) -> Self:
        """A word of invisible characters alone may have no token, and is then no word."""
        words = [word.span() for word in WORD.finditer(text)]
        if len(words) > sum(tokens.starts_word):
            words = list(compress(words, cls(text, tokens, words).token_counts()))
        return cls(text, tokens, words)

    @classmethod
    def by_given(cls, given: list[str], tokens: Tokens) -> Self:
        return cls(" ".join(given), tokens, spans_when_joined(given))

    def units(self) -> list[str]:
        return [self.text[start:end] for start, end in self.offsets]

    def token_counts(self) -> Ids:
        """How many of the network's tokens each unit has. A blank given token has none."""
        tokens, start = self.tokens.offsets, itemgetter(0)
        firsts = [bisect_left(tokens, at, key=start) for at, _ in self.offsets]
        return np.diff([*firsts, len(tokens)]).astype(np.int64)
