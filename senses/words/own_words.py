"""Words that a user brings, found by their letters. Kiwi is shared, so it is never taught them."""

import re
from collections.abc import Iterable, Iterator

from koelmo.model.text.morphemes import Morpheme
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import Headword
from koelmo.senses.words.spellings import stem_spellings
from koelmo.senses.words.uses import Use, stem_of, use_at

_SYLLABLES = re.compile("[가-힣]*")


class OwnWords:
    def __init__(self, headwords: Iterable[Headword], dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        exactly = {
            spelling: headword
            for headword in headwords
            for spelling in (
                stem_spellings(stem_of(headword)) if headword[1] == "verb" else [headword[0]]
            )
        }
        # Letter case counts only between two words such as IT and it.
        self._by_spelling = {
            _lowered(spelling): word for spelling, word in exactly.items()
        } | exactly
        self._lengths = sorted(set(map(len, self._by_spelling)), reverse=True)

    def uses_in(self, text: str, morphemes: list[Morpheme]) -> Iterator[Use]:
        """Each starts with a morpheme. It ends with one, or before a particle or an ending."""
        lower, ends, covered = _lowered(text), {m.end for m in morphemes}, 0
        for start in sorted({m.start for m in morphemes}):
            for end in (start + size for size in self._lengths if covered <= start):
                spelt = self._by_spelling.get
                headword = end <= len(text) and (spelt(text[start:end]) or spelt(lower[start:end]))
                if not headword or not (end in ends or self._goes_on(headword, text, end)):
                    continue
                if use := use_at(start, end, headword, morphemes):
                    covered = end
                    yield use

    def _goes_on(self, headword: Headword, text: str, end: int) -> bool:
        rest = match[0] if (match := _SYLLABLES.match(text, end)) else ""
        if headword[1] == "verb":
            return len(headword[0]) > 2  # one syllable starts too many other words
        return (rest, "particle") in self._dictionary.headwords


def _lowered(text: str) -> str:
    """In lower case and no longer, so that offsets hold."""
    lower = text.lower()
    return lower if len(lower) == len(text) else "".join(c.lower()[0] for c in text)
