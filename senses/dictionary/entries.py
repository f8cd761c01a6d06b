"""The dictionary's entries, and their example sentences."""

import lzma
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import orjson

BUNDLED = Path(__file__).parents[1] / "bundled"
ENTRIES, EXAMPLES = "entries.json.xz", "examples.json.xz"

WordClass = Literal["noun", "verb"]  # adjectives conjugate as verbs do, and count as verbs here
Headword = tuple[str, WordClass]

# The parts of speech that get senses, by the dictionary's names.
WORD_CLASSES: dict[str, WordClass] = {
    "명사": "noun",
    "의존 명사": "noun",
    "동사": "verb",
    "형용사": "verb",
    "보조 동사": "verb",
    "보조 형용사": "verb",
}
_LINK = "https://krdict.korean.go.kr/dicSearch/SearchView?ParaWordNo="


class Entry(NamedTuple):
    """One homograph of a word. Its `glosses` define its related senses."""

    id: str
    word: str
    part_of_speech: str
    origin: str | None  # its hanja or foreign spelling; variants are joined by "/"
    level: int  # 3 for a beginner's word, 2 intermediate, 1 advanced, 0 for the rest
    example_count: int  # in the whole dictionary, of which only some are bundled
    glosses: list[str]

    @property
    def link(self) -> str | None:
        return _LINK + self.id if self.id.isdecimal() else None

    @property
    def origins(self) -> list[str]:
        """Each variant, spelt out: 嫉妬/嫉妒하다 gives 嫉妬하다 and 嫉妒하다."""
        *first, last = (self.origin or "").split("/")
        return [variant + last[len(variant) :] for variant in (*first, last) if variant]


class Dictionary:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        by_word = defaultdict(list)
        for entry in self.entries:
            by_word[entry.word].append(entry)
        self._by_word = dict(by_word)
        by_headword = defaultdict(list)
        for entry in self.entries:
            if word_class := WORD_CLASSES.get(entry.part_of_speech):
                by_headword[entry.word, word_class].append(entry)
        self.headwords: dict[Headword, list[Entry]] = dict(by_headword)

    def headwords_of(self, word: str) -> list[Headword]:
        both: list[Headword] = [(word, "noun"), (word, "verb")]
        return [headword for headword in both if headword in self.headwords]

    def look_up(self, word: str) -> list[Entry]:
        """Entries of every part of speech. An affix is spelt with a hyphen, as in -권."""
        return self._by_word.get(word, [])


@lru_cache(2)
def read_dictionary(content: bytes) -> Dictionary:
    return Dictionary(map(Entry._make, orjson.loads(lzma.decompress(content))))


@cache
def bundled_dictionary() -> Dictionary:
    return read_dictionary((BUNDLED / ENTRIES).read_bytes())


def bundled_examples() -> dict[str, list[list[str]]]:
    """For each entry's id, the example phrases and sentences of each of its glosses."""
    examples: dict[str, list[list[str]]] = orjson.loads(
        lzma.decompress((BUNDLED / EXAMPLES).read_bytes())
    )
    return examples
