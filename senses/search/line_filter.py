"""Passes over the lines that cannot hold a word, which spares analysing and embedding them."""

import re
from collections.abc import Sequence

from koelmo.model.text.morphemes import composed, kiwi, morphemes_of
from koelmo.senses.words.finder import WordFinder

# Joining a stem to these gives every shape that it takes, such as 쓰, 써, 썼, 쓴, 쓸, 씀 and 씁.
_ENDINGS = [("어", "EC"), ("었", "EP"), ("ᆫ", "ETM"), ("ᆯ", "ETM"), ("ᆷ", "ETN"), ("ᆸ니다", "EF")]
_ENDINGS += [("는", "ETM"), ("으니", "EC"), ("지", "EC")]
_CONJUGATIONS = ("VV", "VA", "VV-I", "VA-I", "VV-R", "VA-R")
_ANALYSES_PER_RUN = 4  # a run has no context, so its first analysis alone would lose uses
_MAX_CACHED_RUNS = 200_000
_RUN = re.compile("[가-힣]+")


class LineFilter:
    """First by the word's letters. One syllable is in a great many lines, so for such a word each
    distinct run of Hangul around it is also analysed, once for all the lines that have it."""

    def __init__(self, finder: WordFinder) -> None:
        self._finder = finder
        forms = {finder.word}
        if (finder.word, "verb") in finder.headwords:
            forms |= _stem_forms(finder.word[:-1])
        either = "|".join(map(re.escape, sorted(forms)))
        self._letters = re.compile(either, re.IGNORECASE)
        self._is_short = bool(finder.headwords) and min(map(len, forms)) == 1
        self._may_hold_word: dict[str, bool] = {}

    def keep(self, texts: Sequence[str]) -> list[int]:
        """The indices of the texts that may hold the word."""
        has_letters = self._letters.search
        kept = {row: text for row, text in enumerate(map(composed, texts)) if has_letters(text)}
        if not self._is_short:
            return list(kept)
        runs = {row: list(filter(has_letters, _RUN.findall(text))) for row, text in kept.items()}
        self._analyse({run for some in runs.values() for run in some})
        return [row for row, some in runs.items() if any(map(self._may_hold_word.get, some))]

    def _analyse(self, runs: set[str]) -> None:
        if len(self._may_hold_word) > _MAX_CACHED_RUNS:
            self._may_hold_word.clear()
        new = [run for run in runs if run not in self._may_hold_word]
        analyses = kiwi(self._finder.user_words).analyze(new, top_n=_ANALYSES_PER_RUN)
        for run, alternatives in zip(new, analyses, strict=True):
            self._may_hold_word[run] = any(
                self._finder.uses(run, morphemes_of(tokens)) for tokens, _ in alternatives
            )


def _stem_forms(stem: str) -> set[str]:
    joined = (kiwi().join([(stem, tag), ending]) for tag in _CONJUGATIONS for ending in _ENDINGS)
    return {stem, *(form[: len(stem)] for form in joined)}
