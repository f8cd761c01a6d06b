"""A sense table, a glossary and the running model together: uses in, scored entries out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from koelmo.model import Embedder
from koelmo.model.arrays import Floats
from koelmo.model.text.morphemes import UserWords
from koelmo.senses.dictionary.entries import Dictionary
from koelmo.senses.dictionary.glossary import OwnSense, new_words
from koelmo.senses.table.features import Passage, use_features
from koelmo.senses.table.own_senses import OwnSenses
from koelmo.senses.table.ranking import ScoredEntry, score_entries
from koelmo.senses.table.sense_table import SenseTable

# A use gets no entry only when that is this likely. Short of it, the best entry with its low
# confidence says more than nothing would.
_NO_ENTRY_FROM = 0.75


class Scorer:
    def __init__(self, table: SenseTable, embedder: Embedder, glossary: list[OwnSense]) -> None:
        self.table, self.embedder = table, embedder
        self.dictionary = table.layout.dictionary
        self.user_words: UserWords = new_words(glossary, self.dictionary)
        self._own = None
        if glossary:
            self.dictionary = Dictionary([*self.dictionary.entries, *(s.entry for s in glossary)])
            self._own = OwnSenses(glossary, self.dictionary, self.user_words, table, embedder)

    def score(self, passages: Sequence[Passage]) -> tuple[list[list[ScoredEntry]], Floats]:
        """For all the passages' uses in order: their entries, best first, and sense vectors."""
        contexts, shapes = use_features(passages, self.embedder)
        vectors, no_word_logits = self.table.projection(contexts)
        known = self.table.layout.rows_of
        uses = [use for passage in passages for use in passage.uses]
        in_table = [use.headword in known for use in uses]
        scored: list[list[ScoredEntry]] = [[] for _ in uses]
        if any(in_table):
            listed = [replace(p, uses=[u for u in p.uses if u.headword in known]) for p in passages]
            found = score_entries(
                listed, self.table, vectors[in_table], no_word_logits[in_table], shapes[in_table]
            )
            for index, entries in zip(compress(range(len(uses)), in_table), found, strict=True):
                scored[index] = entries
        if self._own:
            scored = [
                self._own.added_to(entries, use.headword, vector)
                for entries, use, vector in zip(scored, uses, vectors, strict=True)
            ]
        for entries in scored:
            entries.sort(key=lambda entry: -entry.probability)
        return scored, vectors


def best_entry(entries: list[ScoredEntry]) -> ScoredEntry | None:
    """The entry to name, or None if none fits."""
    return entries[0] if none_fits(entries) < _NO_ENTRY_FROM else None


def none_fits(entries: list[ScoredEntry]) -> float:
    return 1 - sum(entry.probability for entry in entries)
