"""Counts a request's tokens, and refuses one that is past a limit without reading all of it.

Tokenising a million tokens takes seconds. So a large request is first judged on a random sample of
its text, and only one that passes is counted exactly, a piece at a time.
"""

import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Literal

from koelmo.model import Embedder
from koelmo.model.embedder import count_tokens
from koelmo.service.http.errors import RequestError, limit_error
from koelmo.service.http.helper_threads import in_helper_thread
from koelmo.service.http.settings import Limits

Keep = Literal["start", "end"]  # the part of an overlong text that is kept

_INLINE_CHARACTERS = 1000  # less work than a hop to a thread
_PIECE_CHARACTERS = 10_000  # then a large request gives up its thread, so that small ones pass
_MIN_WORD_LIMIT = 200_000  # characters; the tokenizer holds the GIL for the whole of a word
_REMEMBERED_WORDS = 50_000
_SAMPLE_CHARACTERS, _SAMPLE_WINDOWS, _WINDOW_MARGIN = 60_000, 600, 8
# A sampled count must be 5% past a limit to be refused. A request that passes, and then takes long
# to count, may be 15% past it: a refusal at that point would be too costly.
_SAMPLE_TOLERANCE, _LATE_TOLERANCE, _LATE_CPU_SECONDS = 1.05, 1.15, 0.5
_SPACE = re.compile(r"\s")


@dataclass(frozen=True)
class Counted:
    texts: list[str]
    sizes: list[int]  # in tokens


class TokenCounter:
    """Serves one request. `check` raises if texts of the given sizes are past a further limit."""

    def __init__(
        self,
        embedder: Embedder,
        limits: Limits,
        field: str,
        keep: Keep | None,
        check: Callable[[list[int]], None],
    ) -> None:
        self._tokenize, self._limits = embedder.tokenize, limits
        self._token_counts = partial(count_tokens, embedder)
        self._field, self._keep, self._check_further = field, keep, check
        self._longest_word = max(2 * limits.max_text_tokens, _MIN_WORD_LIMIT)
        self._tokens_of_word: dict[str, int] = {}
        self._cpu_seconds = 0.0

    async def count(self, texts: list[str]) -> Counted:
        characters = sum(map(len, texts))
        if characters <= min(_INLINE_CHARACTERS, self._limits.max_text_tokens):
            counted = Counted(texts, self._token_counts(texts))
            self._check(counted.sizes)
            return counted

        if characters > 2 * _SAMPLE_CHARACTERS:
            sizes = await in_helper_thread(lambda: self._sampled_sizes(texts, characters))
            self._check(sizes, _SAMPLE_TOLERANCE)
        counted = Counted(list(texts), [0] * len(texts))
        steps = self._count_exactly(counted)
        while await in_helper_thread(lambda: self._advance(steps)):
            pass
        self._check(counted.sizes, self._tolerance)
        return counted

    @property
    def _tolerance(self) -> float:
        return _LATE_TOLERANCE if self._cpu_seconds > _LATE_CPU_SECONDS else 1

    def _check(self, sizes: list[int], tolerance: float = 1) -> None:
        sizes, limits = [int(size / tolerance) for size in sizes], self._limits
        for index, size in enumerate(sizes):
            if size > limits.max_text_tokens:
                raise limit_error(f"{self._field}[{index}]", "max_text_tokens", limits)
        if sum(sizes) > limits.max_request_tokens:
            raise limit_error(self._field, "max_request_tokens", limits)
        self._check_further(sizes)

    def _sampled_sizes(self, texts: list[str], characters: int) -> list[int]:
        """Stratified sampling: one window from each block, so every text is represented."""
        share, block = _SAMPLE_CHARACTERS / characters, characters // _SAMPLE_WINDOWS
        sizes = []
        for index, text in enumerate(texts):
            size = 0.0
            for at in range(0, len(text), block):
                length = min(block, len(text) - at)
                width = max(round(share * length), 1)
                start = at + random.randint(0, length - width)
                size += self._tokens_starting_in(text, start, start + width) * length / width
            if self._keep:
                size = min(size, self._limits.max_text_tokens)
            elif len(text) > self._longest_word:
                for _ in self._pieces(index, text):  # refuses a giant word now, before any counting
                    pass
            sizes.append(round(size))
        # A text's own sample is small, so only a clear excess counts against max_text_tokens.
        most = self._limits.max_text_tokens
        return [most if most < size < most + _error(size, share) else size for size in sizes]

    def _tokens_starting_in(self, text: str, start: int, end: int) -> int:
        first = max(start - _WINDOW_MARGIN, 0)
        [tokens] = self._tokenize([text[first : end + _WINDOW_MARGIN]])
        return sum(start <= first + token.start < end for token in tokens)

    def _advance(self, steps: Iterator[int]) -> bool:
        """Counts about one piece. Returns whether more may be left."""
        began = time.thread_time()
        is_unfinished = any(read >= _PIECE_CHARACTERS for read in accumulate(steps))
        self._cpu_seconds += time.thread_time() - began
        return is_unfinished

    def _count_exactly(self, counted: Counted) -> Iterator[int]:
        """Fills in `counted`. After each piece, it yields the number of characters read."""
        most, total = self._limits.max_text_tokens, 0
        # The longest texts come first, as the likeliest to be refused.
        for index, text in sorted(enumerate(counted.texts), key=lambda pair: -len(pair[1])):
            size = characters = 0
            for piece in self._pieces(index, text):
                tokens = self._tokens_in(piece)
                if self._keep and size + tokens > most:
                    piece, tokens = self._truncated(piece, most - size)
                    size, characters = size + tokens, characters + len(piece)
                    break
                size, characters = size + tokens, characters + len(piece)
                if size > most * self._tolerance:
                    raise limit_error(f"{self._field}[{index}]", "max_text_tokens", self._limits)
                yield len(piece)
            if (total := total + size) > self._limits.max_request_tokens * self._tolerance:
                raise limit_error(self._field, "max_request_tokens", self._limits)
            start = len(text) - characters if self._keep == "end" else 0
            counted.texts[index], counted.sizes[index] = text[start : start + characters], size
            yield 0 if characters == len(text) else _PIECE_CHARACTERS

    def _pieces(self, index: int, text: str) -> Iterator[str]:
        """The text, cut between words, starting from the side that is kept."""
        direction = -1 if self._keep == "end" else 1
        text, start = text[::direction], 0
        while start < len(text):
            earliest = start + _PIECE_CHARACTERS
            space = _SPACE.search(text, earliest, earliest + self._longest_word)
            end = space.start() if space else earliest + self._longest_word
            is_giant_word = not space and end < len(text)
            if is_giant_word and not self._keep:
                message = f"has more than {self._longest_word} characters without a space"
                raise RequestError(
                    "Validation",
                    f"{self._field}[{index}]: {message}, which is past max_text_tokens",
                )
            yield text[start:end][::direction]
            start = len(text) if is_giant_word else end

    def _tokens_in(self, piece: str) -> int:
        # No token crosses a space, so each distinct word is tokenised only once.
        known, words = self._tokens_of_word, Counter(piece.split())
        if len(known) > _REMEMBERED_WORDS:
            known.clear()
        new = [word for word in words if word not in known]
        known.update(zip(new, self._token_counts(new), strict=True))
        return sum(known[word] * count for word, count in words.items())

    def _truncated(self, piece: str, most: int) -> tuple[str, int]:
        [tokens] = self._tokenize([piece])
        while most and len(tokens) > most:  # a cut can change the tokens next to it
            kept = tokens[-most:] if self._keep == "end" else tokens[:most]
            piece = piece[kept[0].start :] if self._keep == "end" else piece[: kept[-1].end]
            [tokens] = self._tokenize([piece])
        return (piece, len(tokens)) if most else ("", 0)


def _error(size: int, share: float) -> float:
    """Four standard errors of a size estimated from this share of a text, as a Poisson count."""
    return float(4 * (size / share) ** 0.5)
