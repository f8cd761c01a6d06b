"""Finds one word in texts, for `find`, `compare`, the sense labeller and the server's page."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from koelmo.model import Embedder
from koelmo.model.errors import TaskError
from koelmo.model.text.morphemes import (
    Morpheme,
    Span,
    analyse_as_written,
    composed,
    composed_with_spans,
)
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import LEXICAL, Entry, Headword
from koelmo.senses.dictionary.files import bundled_dictionary
from koelmo.senses.words.compounds import words_in
from koelmo.senses.words.hanja import ANY_HANJA
from koelmo.senses.words.letters import letters_of
from koelmo.senses.words.locator import Located, Locator
from koelmo.senses.words.sentences import Sentence, in_chunks, pattern_to_keep, sentences_of
from koelmo.senses.words.uses import Use, use_at

_HANGUL = re.compile("[가-힣]")


class WordFinder:
    """A dictionary's word, or any verb, is found by its lemma: 쓰다 in 썼다, and 은행 in 한국은행.

    Anything else, such as a phrase, a piece of a word or a word of another language, is found as
    it is written, wherever it starts and ends with a token or a morpheme.
    """

    def __init__(
        self, word: str, locator: Locator | None = None, *, thorough: bool = False
    ) -> None:
        """A `thorough` finder reads every sentence, since a misspelling may have other letters."""
        self.word = " ".join(composed(word).split())
        if not self.word:
            raise TaskError("the word is empty")
        self._as_written = re.compile(re.escape(self.word), re.I)
        self._is_korean = bool(_HANGUL.search(self.word))
        self._locator = locator or (_bundled() if self._is_korean else Locator(Dictionary([])))
        self.dictionary = self._locator.dictionary
        self.headwords: list[Headword] = self.dictionary.headwords_of(self.word)
        self._is_listed = bool(self.headwords)
        self._alone = Dictionary([Entry("", self.word, "동사", None, 0, 0, [None])])
        if not self._is_listed:
            self.headwords = [(self.word, "verb" if self._is_verb() else "uninflected")]
        self._keep = self._locator.keep if self._is_listed else pattern_to_keep([self.word])
        self._letters = letters_of([] if thorough else self.headwords, self.dictionary)

    def find(
        self, texts: Sequence[str], embedder: Embedder, *, anywhere: bool = False
    ) -> list[list[Span]]:
        """Each text's occurrences. With `anywhere`, a text with none gives its doubtful ones."""
        found, doubtful = ([list[Span]() for _ in texts] for _ in range(2))
        for chunk in in_chunks(self.likely_sentences(texts)):
            written = [sentence.text for sentence in chunk]
            is_korean = self._is_korean or any(map(_HANGUL.search, written))
            analyses = analyse_as_written(written) if is_korean else list(map(_unanalysed, written))
            grammar = self.headwords[0][1] not in LEXICAL
            for located in self._locator.locate(chunk, analyses, grammar=grammar):
                sentence, kept = located.sentence, self.with_word(located, embedder)
                for use in (u for spot in kept.spots for u in spot) if kept else ():
                    if use.headword in self.headwords:
                        into = doubtful if self._is_doubtful(use) else found
                        into[sentence.row].append(sentence.as_given(use.start, use.end))
        if not anywhere:
            return found
        return [a or b or self.matches(t) for a, b, t in zip(found, doubtful, texts, strict=True)]

    def likely_sentences(self, texts: Sequence[str]) -> Iterator[Sentence]:
        """Those that have the word's letters. A text with hanja may have them once it is read."""
        has_letters = self._letters.search
        likely = (t if has_letters(c := composed(t)) or ANY_HANJA.search(c) else "" for t in texts)
        return (s for s in sentences_of(likely, self.dictionary, self._keep) if has_letters(s.text))

    def matches(self, text: str) -> list[Span]:
        """Wherever the word's letters stand, inside other words too."""
        composed_text, spans = composed_with_spans(text)
        found = (match.span() for match in self._as_written.finditer(composed_text))
        return [(spans[a][0], spans[b - 1][1]) if spans else (a, b) for a, b in found]

    def with_word(self, located: Located, embedder: Embedder) -> Located | None:
        """The sentence with a spot for each place of the word, or None if it has none."""
        if self._is_listed:
            return located if any(map(located.spots_of, self.headwords)) else None
        text, morphemes, [headword] = located.sentence.text, located.morphemes, self.headwords
        if headword[1] == "verb":
            uses = words_in(text, morphemes, self._alone)
        else:
            [tokens] = embedder.tokenize([text])
            starts = {token.start for token in tokens} | {m.start for m in morphemes}
            ends = {token.end for token in tokens} | {m.end for m in morphemes}
            spans = [(a, b) for a, b in self.matches(text) if a in starts and b in ends]
            uses = [use for span in spans if (use := use_at(*span, headword, morphemes))]
        return (
            located._replace(spots=[[use._replace(role="word")] for use in uses]) if uses else None
        )

    def _is_doubtful(self, use: Use) -> bool:
        """It takes the sense table to settle a rival. Other hanja make it another word."""
        entries = self.dictionary.entries_of(use.headword)
        has_other_hanja = use.origins and not any(entry.is_spelt(use.origins) for entry in entries)
        return bool(has_other_hanja) or use.role in ("rival", "respelt")

    def _is_verb(self) -> bool:
        if not self.word.endswith("다") or " " in self.word:
            return False
        return bool(words_in(self.word, analyse_as_written([self.word])[0], self._alone))


@cache
def _bundled() -> Locator:
    return Locator(bundled_dictionary())


def _unanalysed(text: str) -> list[Morpheme]:
    """Text with no Hangul spares loading Kiwi."""
    return [Morpheme(text, "SL", 0, len(text), 0.0)]
