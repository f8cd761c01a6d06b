"""Finds a field's frequent words that a tokenizer has no piece for, and appends them to it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from koelmo.model.text.folding import fold
from koelmo.model.text.morphemes import kiwi
from koelmo.model.text.tokenizer import UNKNOWN_ID, Tokenizer
from koelmo.training.data.vocabulary import Occurrence, analysed, is_korean

_MIN_COUNT = 5  # fewer contexts give too noisy a word vector
_LONGEST_WORD = 20
_NOUN_TAGS = ("NNG", "NNP", "XR")
_HANGUL_WORD = re.compile("[가-힣]{2,}")
_WORD = re.compile(r"[^\W\d_]{2,}")
_WORD_OF_ANOTHER_SCRIPT = re.compile(r"[^\W\d_가-힣ㄱ-ㅣ]{2,}")
_LEAD_OVER_SPLIT = 1.0  # in log probability


def with_new_words(tokenizer: Tokenizer, lines: Sequence[str], limit: int) -> Tokenizer:
    """The old pieces keep their ids and scores. The new ones follow, most frequent first."""
    lines = [fold(line, tokenizer.folds) for line in lines]
    counts, tokens = Counter(_words(lines)), 0
    for line in lines:
        split = tokenizer.split(line, offsets=False)
        tokens += len(split.spellings)
        # A token that has no piece is a single character, such as a rare hanja or an emoji.
        counts.update(
            (spelling, first)
            for spelling, first in zip(split.spellings, split.starts_word, strict=True)
            if tokenizer.piece_id(spelling) == UNKNOWN_ID
        )
    totals = {
        word: total
        for word, _ in counts
        if (total := counts[word, True] + counts[word, False]) >= _MIN_COUNT
        and len(word) <= _LONGEST_WORD
        and tokenizer.piece_id(word) == UNKNOWN_ID
    }
    words = sorted(totals, key=lambda word: (-totals[word], word))[:limit]

    old = tokenizer.scores()
    floor = min(min(scores) for _, *scores in old)

    def score(word: str, first: bool) -> float:
        """Its frequency in the field, raised if the old split would still win."""
        if not (count := counts[word, first]):
            return floor
        to_win = tokenizer.split_score(word, starts_word=first) + _LEAD_OVER_SPLIT
        return round(max(math.log(count / tokens), to_win), 1)

    new = [(word, score(word, True), score(word, False)) for word in words]
    return Tokenizer.from_scores(old + new, tokenizer.folds, tokenizer.cuts)


def _words(lines: Sequence[str]) -> Iterator[Occurrence]:
    """In Korean, a noun has particles attached, so an analyser must find where it ends."""
    pattern, nouns = _WORD, [list[tuple[int, int]]() for _ in lines]
    if is_korean(lines):
        pattern, nouns = _WORD_OF_ANOTHER_SCRIPT, list(_noun_spans(lines))
    for line, spans in zip(lines, nouns, strict=True):
        for start, end in (*spans, *(word.span() for word in pattern.finditer(line))):
            yield line[start:end], start == 0 or line[start - 1].isspace()


def _noun_spans(lines: Sequence[str]) -> Iterator[list[tuple[int, int]]]:
    # Kiwi would cut the field's compounds into everyday words, so it is told where they are.
    extracted = kiwi().extract_words(lines, min_cnt=_MIN_COUNT, max_word_len=_LONGEST_WORD)
    words = sorted((word for word, *_ in extracted if _HANGUL_WORD.fullmatch(word)), key=len)
    compound = re.compile(rf"\b(?:{'|'.join(reversed(words))})")  # the longest that fits

    def compounds(line: str) -> list[tuple[int, int, str]]:
        return [(*match.span(), "NNP") for match in compound.finditer(line) if match[0]]

    found = analysed(lines, "Finding new words", pretokenized=compounds)
    for line, morphemes in zip(lines, found, strict=True):
        yield [
            (m.start, m.end)
            for m in morphemes
            if m.tag in _NOUN_TAGS and _HANGUL_WORD.fullmatch(line, m.start, m.end)
        ]
