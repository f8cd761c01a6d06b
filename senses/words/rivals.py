"""Other lemmas for a word than the one that Kiwi chose: 살다 in 사는, 없다 in 업써요.

Asking Kiwi for several analyses of every sentence would take three times as long. So it is asked
only about a doubtful word, alone, and its answer is kept for the next time.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from koelmo.model.text.morphemes import Analysis, Morpheme, best_analyses
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.words.compounds import is_listed_as, words_in
from koelmo.senses.words.uses import PARTS_OF_SPEECH, VERB_TAGS, Use, headword_of

Question = tuple[str, bool]  # a run of syllables, and whether it may be misspelt

_ANALYSES, _RESPELLINGS = 8, 3
_LONGEST_WORD = 7  # syllables
_CACHED_WORDS = 100_000
_LARGEST_HANDICAP = 14.0
# Log probabilities under which a morpheme is doubted. Kiwi gives the lowest to what it never saw.
_UNLIKELY_SHARED_FORM, _UNLIKELY_FRAGMENT, _UNKNOWN_WORD = -7.0, -9.5, -17.0
_SYLLABLES = re.compile("[가-힣]+")
# ㅐ, ㅒ and ㅖ sound like ㅔ, and ㅙ and ㅚ like ㅞ. The keys are the vowels' places in Unicode.
_SAME_VOWEL = {1: 5, 3: 5, 7: 5, 10: 15, 11: 15}
_AS_HEARD = {
    code: code + 28 * (_SAME_VOWEL[vowel] - vowel)
    for code in range(0xAC00, 0xD7A4)
    if (vowel := (code - 0xAC00) // 28 % 21) in _SAME_VOWEL
}


class Doubt(NamedTuple):
    place: int  # of the doubtful morpheme
    start: int  # of its word
    question: Question


class RivalFinder:
    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self._known: dict[Question, list[Use]] = {}

    def doubts_in(self, text: str, morphemes: list[Morpheme]) -> Iterator[Doubt]:
        shared, word_end = self._dictionary.shared_forms, 0
        for place, morpheme in enumerate(morphemes):
            if morpheme.tag not in PARTS_OF_SPEECH or morpheme.start == morpheme.end:
                continue
            if not (run := _SYLLABLES.match(text, start := morpheme.start)):
                continue
            word, starts_word, word_end = run[0], start >= word_end, run.end()
            if len(word) > _LONGEST_WORD:
                word = word[:_LONGEST_WORD]
            elif starts_word and self._may_be_misspelt(word, morphemes, place):
                yield Doubt(place, start, (word, True))
            if morpheme.tag in VERB_TAGS:
                if self._verbs_sharing(text, morphemes, place):
                    yield Doubt(place, start, (word, False))
            elif word in shared and self._is_odd(morpheme):
                yield Doubt(place, start, (word, False))

    def answers(self, questions: Iterable[Question]) -> dict[Question, list[Use]]:
        """The word that each run of syllables may start with, in each of its best analyses."""
        known = self._known = self._known if len(self._known) < _CACHED_WORDS else {}
        asked = set(questions)
        for typos, count in ((False, _ANALYSES), (True, _RESPELLINGS)):
            new = [word for word, flag in asked if flag == typos and (word, flag) not in known]
            for word, analyses in zip(new, best_analyses(new, count, typos=typos), strict=True):
                known[word, typos] = self._first_words(word, analyses)
        return {question: known[question] for question in asked}

    def rivals(
        self, doubt: Doubt, answer: list[Use], text: str, morphemes: list[Morpheme]
    ) -> Iterator[Use]:
        """Each comes with the sentence's analysis as it would then be."""
        place, start, (word, may_be_misspelt) = doubt
        doubted, end = morphemes[place], start + len(word)
        by_headword = {use.headword: use for use in answer}
        # Kiwi's choice has a handicap too, where its context made it choose what is rare alone.
        chosen = by_headword.pop(headword_of(doubted) or ("", "verb"), None)
        allowance = chosen.handicap if chosen else 0
        if doubted.tag in VERB_TAGS and not may_be_misspelt:
            for verb in self._verbs_sharing(text, morphemes, place):
                found = by_headword.get((verb, "verb"))
                swapped = doubted._replace(form=verb[:-1], tag=found.tag if found else "VV")
                stem_end = min(start + len(verb) - 1, doubted.end)
                analysis = [*morphemes[:place], swapped, *morphemes[place + 1 :]]
                use = Use(start, stem_end, (verb, "verb"), swapped.tag, analysis, place, place)
                handicap = found.handicap if found else _LARGEST_HANDICAP
                yield use._replace(role="rival", handicap=handicap - allowance)
            return
        after = [m for m in morphemes[place:] if m.end > end]
        for use in by_headword.values():
            if use.end == 1 and use.tag not in VERB_TAGS and use.tag != "NP":
                continue  # nearly every syllable is some noun
            inside = [m._replace(start=m.start + start, end=m.end + start) for m in use.morphemes]
            yield use._replace(
                start=start,
                end=start + use.end,
                morphemes=[*morphemes[:place], *inside, *after],
                first=place,
                last=place + use.last,
                role="respelt" if may_be_misspelt else "rival",
                handicap=use.handicap - allowance,
            )

    def _verbs_sharing(self, text: str, morphemes: list[Morpheme], place: int) -> list[str]:
        """The other verbs that are spelt as this one is, with the start of its ending."""
        verb, ending = morphemes[place], morphemes[min(place + 1, len(morphemes) - 1)]
        for end in range(verb.end + 2, ending.start, -1):
            verbs = self._dictionary.shared_forms.get(text[verb.start : end], ())
            if verb.form + "다" in verbs:
                return [other for other in verbs if other[:-1] != verb.form]
        return []

    def _is_odd(self, morpheme: Morpheme) -> bool:
        is_listed = is_listed_as((morpheme.form, "uninflected"), morpheme.tag, self._dictionary)
        return morpheme.log_probability < _UNLIKELY_SHARED_FORM or not is_listed

    def _may_be_misspelt(self, word: str, morphemes: list[Morpheme], place: int) -> bool:
        head, listed = morphemes[place], self._dictionary.headwords
        if len(word) == 1:
            return False
        if headword_of(head) not in listed:
            return (
                head.tag in VERB_TAGS
                or head.log_probability < _UNKNOWN_WORD
                or word.endswith("세요")
            )
        if word.startswith("세요", head.end - head.start) and head.tag not in VERB_TAGS:
            return True
        if head.end - head.start > 1:
            return False
        following = morphemes[min(place + 1, len(morphemes) - 1)]
        is_in_pieces = following.start == head.end and following.tag in PARTS_OF_SPEECH
        if is_in_pieces and head.log_probability < _UNLIKELY_FRAGMENT:
            return True
        return any(
            (word[:size], "uninflected") not in listed
            and word[:size].translate(_AS_HEARD) in self._nouns_as_heard
            for size in (2, 3)
        )

    @cached_property
    def _nouns_as_heard(self) -> set[str]:
        """The common ones."""
        entries = (entry for entry in self._dictionary.entries if entry.level)
        return {e.word.translate(_AS_HEARD) for e in entries if e.word_class == "uninflected"}

    def _first_words(self, word: str, analyses: list[Analysis]) -> list[Use]:
        """Only where the rest is grammar. Any name can be cut into some listed words."""
        found: dict[tuple[str, str], Use] = {}
        for morphemes, score in analyses:
            uses = words_in(word, morphemes, self._dictionary)
            if not uses or uses[0].first or uses[0].headword not in self._dictionary.headwords:
                continue
            rest = morphemes[uses[0].last + 1 :]
            if all(m.tag[0] in "JEZ" or m.tag in ("VCP", "VX", "XSN") for m in rest):
                handicap = min(analyses[0][1] - score, _LARGEST_HANDICAP)
                found.setdefault(uses[0].headword, uses[0]._replace(handicap=handicap))
        return list(found.values())
