"""Where each definition stands in a sense table's arrays.

A headword has a row for each definition of each of its entries, and a last row for "none of these".
"""

import numpy as np

from koelmo.model.arrays import Ids
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import WORD_CLASSES, Entry, Headword
from koelmo.senses.table.groups import Groups

PARTS_OF_SPEECH = [None, *WORD_CLASSES]
_NO_ENTRY = Entry("", "", None, None, 0, 0, [None])


class Layout:
    def __init__(self, dictionary: Dictionary) -> None:
        self.dictionary = dictionary
        self.word_of: dict[Headword, int] = {w: n for n, w in enumerate(dictionary.headwords)}
        entries = [e for some in dictionary.headwords.values() for e in (*some, _NO_ENTRY)]
        by_word = Groups(np.array([len(some) + 1 for some in dictionary.headwords.values()]))
        by_entry = Groups(np.array([len(entry.glosses) for entry in entries]))

        def of_rows(values: list[int]) -> Ids:
            return np.array(values)[by_entry.group]

        self.words = Groups(np.bincount(by_word.group, by_entry.sizes).astype(np.int64))
        # Each of these has an item per row.
        self.entry, self.gloss = by_word.place[by_entry.group], by_entry.place  # their places
        self.is_none = self.words.place == self.words.sizes[self.words.group] - 1
        self.part_of_speech = of_rows([PARTS_OF_SPEECH.index(e.part_of_speech) for e in entries])
        self.level = of_rows([entry.level for entry in entries])
        self.example_count = of_rows([entry.example_count for entry in entries])
        self.is_standard = of_rows([entry.id.startswith("standard:") for entry in entries])

    def rows_of(self, headword: Headword) -> range:
        start = self.words.starts[word := self.word_of[headword]]
        return range(start, start + self.words.sizes[word])

    def places_of(self, headword: Headword, entry_id: str | None) -> range:
        """The places of an entry's definitions among its word's rows. None is "none of these"."""
        at = 0
        for entry in self.dictionary.headwords[headword]:
            if entry.id == entry_id:
                return range(at, at + len(entry.glosses))
            at += len(entry.glosses)
        return range(at, at + 1)
