"""The words inside a longer word, and the hanja that it gives them: 銀杏 in 은행나무."""

from functools import lru_cache
from typing import NamedTuple

from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import Entry, Headword
from koelmo.senses.words.uses import stem_of

_LONGEST_COMPOUND = 20  # a longer run is no word, and checking its parts would be slow


class Part(NamedTuple):
    at: int  # in the longer word
    word: str
    origins: frozenset[str]


def hanja_within(entries: list[Entry], start: int, length: int) -> frozenset[str]:
    """How these entries' origins spell some of their syllables: 銀杏 for the start of 은행나무."""
    return frozenset(
        origin[start : start + length]
        for entry in entries
        for origin in entry.origins
        if len(origin) == len(entry.word) and not origin.isascii()
        if origin[start : start + length] not in entry.word
    )


class PartFinder:
    """Finds the nouns in a word that Kiwi leaves whole. Its syllables spell many by chance."""

    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self.parts_of = lru_cache(50_000)(self._parts_of)

    def _parts_of(self, compound: Headword, is_name: bool) -> list[Part]:
        stem, parts = stem_of(compound), list[Part]()
        entries = self._dictionary.headwords.get(compound)
        shortest = 2 if compound[1] == "verb" or not entries else 1
        for at in range(len(stem) if len(stem) <= _LONGEST_COMPOUND else 0):
            for end in range(len(stem) - (at == 0), at + shortest - 1, -1):
                nouns = self._nouns(word := stem[at:end])
                if not nouns:
                    continue
                if entries:
                    origins = self._as_part_of_entries(entries, at, nouns)
                    if origins is not None:
                        parts.append(Part(at, word, origins))
                elif self._may_stand_between(stem[:at], nouns, stem[end:], is_name):
                    parts.append(Part(at, word, frozenset()))
        return parts

    def _nouns(self, word: str) -> list[Entry]:
        entries = self._dictionary.headwords.get((word, "uninflected"), ())
        return [e for e in entries if e.part_of_speech == "명사" and e.source != "standard"]

    def _as_part_of_entries(
        self, entries: list[Entry], at: int, nouns: list[Entry]
    ) -> frozenset[str] | None:
        """None if it is no part, and otherwise its hanja there, if those are known."""
        word = nouns[0].word
        hanja = hanja_within(entries, at, len(word))
        shared = hanja.intersection(origin for noun in nouns for origin in noun.origins)
        if shared and len(word) > 1:
            return shared
        if hanja and not shared:  # 사과 in 인사과
            return None
        # One hanja is in many unrelated words, and a native word has none to compare. So the rest
        # must be a word too, and the longer word must be defined by this one, as 눈사람 is by 눈.
        stem = entries[0].word
        if not all(map(self._nouns, filter(None, (stem[:at], stem[at + len(word) :])))):
            return None
        if len(stem) == 2 and hanja_within(
            entries, 0, 2
        ):  # both halves of 시장 are nouns by chance
            return None
        glosses = " ".join(gloss for entry in entries for gloss in entry.glosses if gloss)
        is_defined_by_it = any(
            written.startswith(word) and self._is_particle(written[len(word) :])
            for written in glosses.split()
        )
        return shared if is_defined_by_it else None

    def _is_particle(self, rest: str) -> bool:
        return not (rest := rest.rstrip(".,")) or (rest, "particle") in self._dictionary.headwords

    def _may_stand_between(
        self, before: str, nouns: list[Entry], after: str, is_name: bool
    ) -> bool:
        """In a word that the dictionary lacks, the rest must be words or affixes: 한국, -권."""
        look_up = self._dictionary.look_up

        def is_word(rest: str, as_affix: str) -> bool:
            rest = rest.strip()
            return not rest or bool(look_up(as_affix.format(rest) if len(rest) == 1 else rest))

        # A name often ends in what it names: 신한은행. Foreign names hold loanwords by chance.
        ends_a_name = len(before) > 1 and " " not in before and not after
        is_head = ends_a_name and hanja_within(nouns, 0, len(nouns[0].word))
        return bool(is_head) or (not is_name and is_word(before, "{}-") and is_word(after, "-{}"))
