"""Finds one word in texts. `find`, `compare`, the sense commands and the page all use this."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

from koelmo.model import Embedder
from koelmo.model.errors import TaskError
from koelmo.model.text.morphemes import Morpheme, UserWords, analyse, composed
from koelmo.senses.dictionary.entries import Dictionary, Headword, bundled_dictionary
from koelmo.senses.words.passages import analysed_chunks
from koelmo.senses.words.uses import (
    IN_A_NOUN,
    NOUN_TAGS,
    Use,
    compounds_from,
    hanja_within,
    headword_of,
)

Span = tuple[int, int]

_HANGUL = re.compile("[가-힣\u1100-\u11ff]")
_MAX_COMPOUND_SYLLABLES = 20  # a longer run is no word, and checking its parts would be slow
_NOUN_LIKE_TAGS = {"MAG", "XR"}  # Kiwi calls 오늘 an adverb, and 분명 in 분명하다 a root


class WordFinder:
    """A Korean noun, verb or adjective is found by its lemma: 쓰다 in 썼다, and 은행 in 한국은행.

    Anything else, such as a phrase, a piece of a word or a word of another language, is found as
    it is written, wherever it starts and ends with a token or a morpheme.
    """

    def __init__(
        self, word: str, dictionary: Dictionary | None = None, user_words: UserWords = frozenset()
    ) -> None:
        self.word, self.user_words = " ".join(composed(word).split()), user_words
        if not self.word:
            raise TaskError("the word is empty")
        forms = {word.strip(), self.word, unicodedata.normalize("NFD", self.word)}
        self.as_written = re.compile(
            f"(?:{'|'.join(map(re.escape, forms))})(?![\u1160-\u11ff])", re.IGNORECASE
        )
        is_korean = bool(_HANGUL.search(self.word))
        self._dictionary = dictionary or (bundled_dictionary() if is_korean else Dictionary([]))
        self.headwords: list[Headword] = self._dictionary.headwords_of(self.word)
        if is_korean and not self.headwords and self._is_verb():
            self.headwords = [(self.word, "verb")]
        entries = self._dictionary.look_up(self.word)
        self._origins = {origin for entry in entries for origin in entry.origins}
        self._parts_of = lru_cache(10_000)(self._find_parts)

    def find(
        self, texts: Sequence[str], embedder: Embedder, *, anywhere: bool = False
    ) -> list[list[Span]]:
        """Each text's occurrences. With `anywhere`, a text with none gives its plain matches."""
        found: list[list[Span]] = [[] for _ in texts]
        rows = [row for row, text in enumerate(texts) if self._may_be_in(text)]
        if self.headwords:
            for chunk in analysed_chunks([texts[row] for row in rows], self.user_words):
                for row, offset, text, morphemes in chunk:
                    uses = self.uses(text, morphemes)
                    found[rows[row]] += [(offset + use.start, offset + use.end) for use in uses]
        else:
            for row in rows:
                found[row] = self._whole_matches(texts[row], embedder)
        if anywhere:
            return [spans or self.matches(text) for text, spans in zip(texts, found, strict=True)]
        return found

    def matches(self, text: str) -> list[Span]:
        """Wherever the word's letters stand, inside other words too."""
        return [match.span() for match in self.as_written.finditer(text)]

    def uses(self, text: str, morphemes: list[Morpheme]) -> list[Use]:
        """The lemma's uses in an analysed text."""
        found = (self._beside_neighbours(u, text, morphemes) for u in self._uses(text, morphemes))
        by_start = {use.start: use for use in found if use and use.start < use.end}
        return [by_start[start] for start in sorted(by_start)]

    def _beside_neighbours(self, use: Use, text: str, morphemes: list[Morpheme]) -> Use | None:
        """Kiwi may split a dictionary word. Its hanja then tell whether the part is this word."""
        if use.headword[1] == "verb":
            return use
        starts = {m.start for m in morphemes[max(use.first - 2, 0) : use.first + 1]}
        ends = {m.end for m in morphemes[use.last : use.last + 2] if m.tag in IN_A_NOUN}
        for start, end in sorted(product(starts, ends)):
            whole = composed(text[start:end])
            if whole != self.word and (entries := self._dictionary.headwords.get((whole, "noun"))):
                at = len(composed(text[start : use.start]))
                if hanja := hanja_within(entries, at, len(self.word)):
                    return use._replace(origins=hanja) if hanja & self._origins else None
        return use

    def _uses(self, text: str, morphemes: list[Morpheme]) -> Iterator[Use]:
        noun: Headword = (self.word, "noun")
        for place, morpheme in enumerate(morphemes):
            form, tag, start, end, _ = morpheme
            if (headword := headword_of(morpheme)) and headword in self.headwords:
                yield Use(start, end, headword, tag, place, place)
            elif noun in self.headwords and self.word in form:
                if form == self.word and tag in _NOUN_LIKE_TAGS:
                    yield Use(start, end, noun, "NNG", place, place)
                elif len(form) <= _MAX_COMPOUND_SYLLABLES and (
                    tag in NOUN_TAGS or (headword and len(self.word) > 1)
                ):
                    parts = self._parts_of(headword)
                    written = self.as_written.finditer(text, start, end)
                    for match, origins in zip(written, parts, strict=False):
                        if origins is not None:
                            yield Use(*match.span(), noun, "NNG", place, place, origins)
            if self.word.startswith(form[:1]):
                yield from (
                    use
                    for use in compounds_from(place, text, morphemes)
                    if use.headword in self.headwords
                )

    def _may_be_in(self, text: str) -> bool:
        if any(word_class == "verb" for _, word_class in self.headwords):
            return bool(_HANGUL.search(text))  # conjugation can change every syllable
        return bool(self.as_written.search(text)) or self.word in composed(text)

    def _is_verb(self) -> bool:
        if not self.word.endswith("다") or " " in self.word:
            return False
        [morphemes] = analyse([self.word], self.user_words)
        found = [headword_of(morphemes[0])]
        found += [use.headword for use in compounds_from(0, self.word, morphemes)]
        return (self.word, "verb") in found

    def _whole_matches(self, text: str, embedder: Embedder) -> list[Span]:
        [tokens], matches = embedder.tokenize([text]), self.matches(text)
        starts, ends = {token.start for token in tokens}, {token.end for token in tokens}
        if _HANGUL.search(text) and not all(a in starts and b in ends for a, b in matches):
            for chunk in analysed_chunks([text], self.user_words):
                starts.update(p.offset + m.start for p in chunk for m in p.morphemes)
                ends.update(p.offset + m.end for p in chunk for m in p.morphemes)
        return [(start, end) for start, end in matches if start in starts and end in ends]

    def _find_parts(self, compound: Headword) -> list[frozenset[str] | None]:
        """For each place where a longer word has this one's syllables: None if that is chance,
        and otherwise the hanja that they have there, if known."""
        places = [match.start() for match in re.finditer(re.escape(self.word), compound[0])]
        return [self._as_part(compound, at) for at in places]

    def _as_part(self, compound: Headword, at: int) -> frozenset[str] | None:
        headwords, size = self._dictionary.headwords, len(self.word)
        if not (entries := headwords.get(compound)):
            before, after = compound[0][:at], compound[0][at + size :]
            is_part = size > 1 and self._is_word(before, "{}-") and self._is_word(after, "-{}")
            return frozenset() if is_part else None

        hanja = hanja_within(entries, at, size)
        shared = hanja & self._origins
        if shared and size > 1:
            return shared
        if hanja and not shared:  # 사과 in 인사과
            return None
        # One hanja is in many unrelated words, and a native word has none to compare. So the
        # longer word must be defined by this one, as 눈사람 is by 눈.
        glosses = analyse([gloss for e in entries for gloss in e.glosses], self.user_words)
        is_used = any(m.form == self.word and m.tag == "NNG" for gloss in glosses for m in gloss)
        return shared if is_used else None

    def _is_word(self, rest: str, as_affix: str) -> bool:
        """Whether the rest of a compound is a noun or an affix, as 한국 and -권 are."""
        if not (rest := rest.strip()) or self._dictionary.look_up(as_affix.format(rest)):
            return True
        if len(rest) == 1:
            return False
        if self._dictionary.look_up(rest):
            return True
        [morphemes] = analyse([rest], self.user_words)
        return all(len(m.form) > 1 and m.tag in {*NOUN_TAGS, "SL"} for m in morphemes)
