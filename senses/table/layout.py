"""Where each dictionary entry stands in a sense table's arrays.

A headword has a row for each of its entries, and one more row for "none of these".
"""

import numpy as np

from koelmo.model.arrays import Floats, Ids
from koelmo.senses.dictionary.entries import WORD_CLASSES, Dictionary, Entry, Headword

PARTS_OF_SPEECH = list(WORD_CLASSES)


def is_ambiguous(entries: list[Entry]) -> bool:
    """Whether a headword has several entries, or one with several glosses."""
    return len(entries) > 1 or len(entries[0].glosses) > 1


class Layout:
    def __init__(self, dictionary: Dictionary) -> None:
        self.dictionary = dictionary
        self.rows_of: dict[Headword, range] = {}
        self.entries: list[Entry | None] = []
        has_classifier, gloss_counts = list[bool](), list[int]()
        for headword, entries in dictionary.headwords.items():
            self.rows_of[headword] = range(len(self.entries), len(self.entries) + len(entries) + 1)
            self.entries += [*entries, None]
            has_classifier += [len(entries) > 1] * (len(entries) + 1)
            ambiguous = is_ambiguous(entries)
            gloss_counts += [*(len(entry.glosses) * ambiguous for entry in entries), 0]

        # Only homographs have a word classifier, and only ambiguous words have gloss centres.
        self.classifier_of_row: Ids = np.where(has_classifier, np.cumsum(has_classifier) - 1, -1)
        self.gloss_counts: Ids = np.array(gloss_counts)
        self.first_gloss: Ids = np.cumsum(self.gloss_counts) - self.gloss_counts
        self.part_of_speech: Ids = np.array(
            [PARTS_OF_SPEECH.index(e.part_of_speech) if e else -1 for e in self.entries]
        )
        self.level: Ids = np.array([e.level if e else 0 for e in self.entries])
        self.example_count: Ids = np.array([e.example_count if e else 0 for e in self.entries])


class Groups:
    """Lists of unequal length, held end to end so that numpy handles all of them at once."""

    def __init__(self, sizes: Ids) -> None:
        self.sizes = sizes
        self.starts: Ids = np.cumsum(sizes) - sizes
        self.group: Ids = np.repeat(np.arange(len(sizes)), sizes)  # of each item
        self.place: Ids = np.arange(len(self.group)) - self.starts[self.group]  # within its group

    def sum(self, values: Floats) -> Floats:
        return np.bincount(self.group, values, len(self.sizes)).astype(np.float32)

    def max(self, values: Floats, if_empty: float = 0.0) -> Floats:
        largest = np.full(len(self.sizes), if_empty, np.float32)
        if len(values):
            largest[self.sizes > 0] = np.maximum.reduceat(values, self.starts[self.sizes > 0])
        return largest

    def softmax(self, logits: Floats) -> Floats:
        weights: Floats = np.exp(logits - self.max(logits)[self.group])
        return weights / self.sum(weights)[self.group]
