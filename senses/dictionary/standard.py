"""표준국어대사전, for the words that the learners' dictionary lacks.

It has 300,000 words, of which a text needs few. So it stays one text, and an entry is made only
when it is asked for. Each line is a word, and then its entries, which tabs divide.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

import numpy as np

from koelmo.senses.dictionary.entries import Entry, Headword

_BETWEEN_FIELDS = "\x1f"  # of an entry: its part of speech, its origin and its definitions


def standard_id(word: str, number: int) -> str:
    """`number` counts the word's entries in our copy, from 1."""
    return f"standard:{word}:{number}"


class StandardDictionary:
    def __init__(self, content: bytes) -> None:
        self._content = content
        ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n"))
        self._starts = array("I", [0, *(ends + 1).tolist(), len(content) + 1])
        self.entries_of = lru_cache(20_000)(self._entries_of)

    @staticmethod
    def content_of(entries: Iterable[Entry]) -> bytes:
        def fields(entry: Entry) -> str:
            texts = (entry.part_of_speech, entry.origin, *entry.glosses)
            return _BETWEEN_FIELDS.join(text or "" for text in texts)

        by_word = groupby(sorted(entries, key=lambda entry: entry.word), lambda entry: entry.word)
        return b"\n".join(sorted("\t".join([w, *map(fields, es)]).encode() for w, es in by_word))

    def __contains__(self, headword: Headword) -> bool:
        return bool(self.entries_of(headword))

    def look_up(self, word: str) -> list[Entry]:
        start = f"{word}\t".encode()
        content, starts = self._content, self._starts
        at = bisect_left(
            starts, start, hi=len(starts) - 2, key=lambda at: content[at : at + len(start)]
        )
        if not (line := content[starts[at] : starts[at + 1] - 1]).startswith(start):
            return []
        entries = []
        for number, fields in enumerate(line.decode().split("\t")[1:], 1):
            part, origin, *glosses = fields.split(_BETWEEN_FIELDS)
            entry_id = standard_id(word, number)
            entries.append(Entry(entry_id, word, part or None, origin or None, 0, 0, glosses))
        return entries

    def _entries_of(self, headword: Headword) -> list[Entry]:
        return [entry for entry in self.look_up(headword[0]) if entry.word_class == headword[1]]
