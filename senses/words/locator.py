"""Finds the places where a sentence may hold a dictionary word, and each word that may be there."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from koelmo.model.text.morphemes import Morpheme
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import Headword
from koelmo.senses.words.compounds import words_in
from koelmo.senses.words.grammar import grammar_in
from koelmo.senses.words.hanja import origin_at
from koelmo.senses.words.idioms import IdiomFinder
from koelmo.senses.words.own_words import OwnWords
from koelmo.senses.words.parts import PartFinder, hanja_within
from koelmo.senses.words.respellings import Respeller
from koelmo.senses.words.rivals import RivalFinder
from koelmo.senses.words.sentences import Sentence, pattern_to_keep
from koelmo.senses.words.uses import Spot, Use, headword_of, stem_of, use_at

_MAY_HOLD_NOUNS = ("NNG", "NNP", "VV", "VA")


class Located(NamedTuple):
    sentence: Sentence
    morphemes: list[Morpheme]
    spots: list[Spot]  # in order; an idiom or a compound comes before its parts

    def spots_of(self, headword: Headword) -> list[Spot]:
        return [spot for spot in self.spots if any(use.headword == headword for use in spot)]

    def narrowed_to(self, headword: Headword) -> "Located":
        """For an example of a word: its first use alone, by its letters if Kiwi has misread it."""
        uses = [use for spot in self.spots for use in spot if use.headword == headword]
        use = min(uses, key=lambda use: use.role == "inner", default=None)
        if not use and (match := re.search(re.escape(stem_of(headword)), self.sentence.text, re.I)):
            use = use_at(*match.span(), headword, self.morphemes)
        return self._replace(spots=[[use]] if use else [])


class Locator:
    def __init__(self, dictionary: Dictionary, own_words: Sequence[Headword] = ()) -> None:
        """`own_words` are a user's, which Kiwi may not know."""
        self.dictionary = dictionary
        self.rivals = RivalFinder(dictionary)
        self._respeller = Respeller(dictionary)
        self._idioms = IdiomFinder(dictionary.idioms)
        self._parts_of = PartFinder(dictionary).parts_of
        self._own = OwnWords(own_words, dictionary) if own_words else None
        self.keep = pattern_to_keep(word for word, _ in own_words)
        self._hanja_within = lru_cache(50_000)(
            lambda word, at, size: hanja_within(dictionary.headwords.get(word, []), at, size)
        )

    def locate(
        self,
        sentences: Sequence[Sentence],
        analyses: Sequence[list[Morpheme]],
        *,
        grammar: bool = False,
        admits: Callable[[Use], bool] | None = None,
    ) -> list[Located]:
        analysed = list(zip(sentences, map(self._respeller.respelt, analyses), strict=True))
        doubts = [list(self.rivals.doubts_in(s.text, morphemes)) for s, morphemes in analysed]
        answers = self.rivals.answers(doubt.question for some in doubts for doubt in some)
        located = []
        for (sentence, morphemes), its_doubts in zip(analysed, doubts, strict=True):
            uses = self.words_in(sentence.text, morphemes)
            if sentence.hanja != sentence.text:
                uses = [_with_written_hanja(use, sentence.hanja) for use in uses]
            spots = [[use] for use in uses]
            for doubt in its_doubts:
                answer = answers[doubt.question]
                for rival in self.rivals.rivals(doubt, answer, sentence.text, morphemes):
                    _add_rival(rival, spots)
            for rival in self._respeller.rivals(morphemes):
                _add_rival(rival, spots)
            spots[:0] = ([idiom] for idiom in self._idioms.idioms_in(morphemes))
            if grammar:
                spots += ([use] for use in grammar_in(morphemes, self.dictionary))
            if admits:
                spots = [kept for spot in spots if (kept := list(filter(admits, spot)))]
            spots.sort(key=lambda spot: spot[0].start)
            located.append(Located(sentence, morphemes, spots))
        return located

    def words_in(self, text: str, morphemes: list[Morpheme]) -> list[Use]:
        """The lexical words of one analysis, in order, each before those inside it."""
        uses = list(self._with_hanja_of_compounds(words_in(text, morphemes, self.dictionary)))
        uses += self._inner_words(text, morphemes)
        if self._own:
            for own in self._own.uses_in(text, morphemes):
                # What Kiwi cut out of a word that it does not know is no word.
                uses = [own, *(u for u in uses if not own.start <= u.start < u.end <= own.end)]
        return sorted(uses, key=lambda use: (use.start, -use.end))

    def _with_hanja_of_compounds(self, uses: list[Use]) -> Iterator[Use]:
        compound = None
        for use in uses:
            if use.first < use.last:
                compound = use if use.role == "word" else compound
            elif compound and use.first <= compound.last:
                at = use.start - compound.start
                hanja = self._hanja_within(compound.headword, at, len(stem_of(use.headword)))
                use = use._replace(origins=hanja) if hanja else use
            yield use

    def _inner_words(self, text: str, morphemes: list[Morpheme]) -> Iterator[Use]:
        for place, morpheme in enumerate(morphemes):
            if morpheme.tag in _MAY_HOLD_NOUNS and len(morpheme.form) > 1:
                for at, word, origins in self._parts_of(
                    headword_of(morpheme), morpheme.tag == "NNP"
                ):
                    if text.startswith(word, start := morpheme.start + at):
                        noun: Headword = (word, "uninflected")
                        end = start + len(word)
                        yield Use(
                            start, end, noun, "NNG", morphemes, place, place, "inner", origins
                        )


def _with_written_hanja(use: Use, hanja: str) -> Use:
    return use._replace(origins=origin_at(hanja, use.start, use.headword[0]) or use.origins)


def _add_rival(rival: Use, spots: list[Spot]) -> None:
    here = [spot for spot in spots if spot[0].start == rival.start]
    if any(use.headword == rival.headword for spot in here for use in spot):
        return
    if spot := next((spot for spot in here if spot[0].role not in ("joined", "inner")), None):
        spot.append(rival)
    else:
        spots.append([rival])
