"""The entries, by the words that a text can hold."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from koelmo.senses.dictionary.entries import HANJA, Entry, Headword, IdiomPattern
from koelmo.senses.dictionary.standard import StandardDictionary


class Dictionary:
    def __init__(
        self,
        entries: Iterable[Entry],
        *,
        variants: Mapping[str, Sequence[str]] | None = None,
        shared_forms: Mapping[str, Sequence[str]] | None = None,
        respellings: Mapping[str, str] | None = None,
        idioms: Iterable[IdiomPattern] = (),
        standard: StandardDictionary | None = None,
    ) -> None:
        """`variants` maps the id of an entry that only points to others (→ 패다 3) to their ids.

        `shared_forms` maps a spelling that several verbs take to them: 사는 to 사다 and 살다.
        `respellings` maps a common misspelling or contraction to its word: 케익 to 케이크.
        `standard` has the words that `entries` lack.
        """
        self.entries, self.variants = list(entries), variants or {}
        self.shared_forms, self.idioms = shared_forms or {}, list(idioms)
        self.respellings, self.standard = respellings or {}, standard
        self.by_id = {entry.id: entry for entry in self.entries}
        by_headword = defaultdict[Headword, list[Entry]](list)
        for entry in self.entries:
            if word_class := entry.word_class:
                by_headword[entry.word, word_class] += self._meant_by(entry)
        self.headwords = dict(by_headword)

    def with_entries(self, more: Iterable[Entry]) -> "Dictionary":
        return Dictionary(
            [*self.entries, *more],
            variants=self.variants,
            shared_forms=self.shared_forms,
            respellings=self.respellings,
            idioms=self.idioms,
            standard=self.standard,
        )

    def lists(self, headword: Headword) -> bool:
        """Whether it or the Standard dictionary has this word."""
        return headword in self.headwords or bool(self.standard and headword in self.standard)

    def entries_of(self, headword: Headword) -> list[Entry]:
        if (entries := self.headwords.get(headword)) or not self.standard:
            return entries or []
        return self.standard.entries_of(headword)

    def headwords_of(self, word: str) -> list[Headword]:
        """Those of a word as a user typed it. It is a particle or ending only if nothing else."""
        lexical: list[Headword] = [(word, "uninflected"), (word, "verb")]
        grammar: list[Headword] = [(word, "particle"), (word, "ending")]
        listed = self.headwords.__contains__
        return list(filter(listed, lexical)) or list(filter(listed, grammar))

    def look_up(self, word: str) -> list[Entry]:
        """Entries of every part of speech. An affix is spelt with a hyphen, as in -권."""
        return self._by_word.get(word, [])

    @cached_property
    def readings(self) -> dict[str, str]:
        """How the hanja at the start of a word are read: 발표 for the 發表 of 발표하다."""
        return {
            match[0]: entry.word[: match.end()]
            for entry in sorted(self.entries, key=lambda entry: entry.level)
            for origin in entry.origins
            if len(origin) == len(entry.word) and (match := HANJA.match(origin))
        }

    @cached_property
    def syllable_readings(self) -> set[tuple[str, str]]:
        """Each hanja with each syllable that it is read as."""
        return {pair for some in self.readings.items() for pair in zip(*some, strict=True)}

    @cached_property
    def _by_word(self) -> dict[str, list[Entry]]:
        by_word = defaultdict[str, list[Entry]](list)
        for entry in self.entries:
            by_word[entry.word] += self._meant_by(entry)
        return dict(by_word)

    def _meant_by(self, entry: Entry) -> list[Entry]:
        targets = self.variants.get(entry.id)
        return [self.by_id[target] for target in targets] if targets else [entry]
