"""A user's own words and senses: a table with a word, a definition and examples on each row."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from koelmo.model.errors import TaskError
from koelmo.model.text.morphemes import composed
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import LEXICAL, Entry, Headword

_HEADER = "a header of word, definition and example"
_COLUMN_NAMES = [
    ("word", "term", "lemma", "headword", "단어", "낱말", "용어", "표제어"),
    ("definition", "gloss", "meaning", "sense", "뜻", "뜻풀이", "정의", "의미"),
    ("example", "examples", "sentence", "sentences", "text", "예문", "용례", "문장"),
]


@dataclass(frozen=True)
class OwnSense:
    """A sense that the dictionary lacks, known by a few examples."""

    entry: Entry
    examples: list[str]
    source: str  # where the user wrote it, for a message

    @property
    def headword(self) -> Headword:
        return self.entry.word, self.entry.word_class or "uninflected"

    def plain(self) -> tuple[Any, ...]:
        """In built-in types alone, which a pickle can hold in every release."""
        return tuple(self.entry), self.examples, self.source

    @classmethod
    def from_plain(cls, plain: tuple[Any, ...]) -> "OwnSense":
        return cls(Entry(*plain[0]), *plain[1:])


def read_glossary(path: str | os.PathLike[str], dictionary: Dictionary) -> list[OwnSense]:
    """A sense may take several rows. A row with only an example continues the row above it."""
    # These load pyarrow, which a tagger with no glossary is spared.
    from koelmo.formats.rows import Column, Reading, as_text
    from koelmo.formats.tables import filled_rows

    path = Path(path).expanduser()
    columns = [Column(_HEADER, None, names, strict=True) for names in _COLUMN_NAMES]
    senses: dict[tuple[str, str], tuple[int, list[str]]] = {}
    word = definition = ""
    for row in filled_rows(path, columns, Reading()):
        cells = [" ".join(composed(as_text(value)).split()) for value in row.values[:2]]
        word, definition = cells[0] or word, cells[1] or (definition if not cells[0] else "")
        if not (word and definition):
            raise TaskError(f"{path}, line {row.line}: a sense needs a word and a definition")
        given = row.values[2] if isinstance(row.values[2], list) else [row.values[2]]
        lines = (line for cell in given for line in as_text(cell).replace("|", "\n").splitlines())
        _, examples = senses.setdefault((word, definition), (row.line, []))
        examples += filter(None, (composed(line).strip() for line in lines))
    if not senses:
        raise TaskError(f"{path}: holds no sense")

    own, numbers, examples_of = [], Counter[str](), defaultdict[str, list[str]](list)
    for (word, _), (_, examples) in senses.items():
        examples_of[word] += examples
    for (word, definition), (line, examples) in senses.items():
        if not examples:
            raise TaskError(f"{path}, line {line}: this sense of {word!r} has no example")
        numbers[word] += 1
        entry_id, part = (
            f"glossary:{word}:{numbers[word]}",
            _part_of(word, examples_of[word], dictionary),
        )
        entry = Entry(entry_id, word, part, None, 0, len(examples), [definition])
        own.append(OwnSense(entry, list(dict.fromkeys(examples)), f"{path}, line {line}"))
    return own


def _part_of(word: str, examples: list[str], dictionary: Dictionary) -> str | None:
    """A new word is a verb if it ends in 다 and an example conjugates it. 캐나다 never changes."""
    if known := [entry for entry in dictionary.look_up(word) if entry.word_class in LEXICAL]:
        return max(known, key=lambda entry: entry.level).part_of_speech
    conjugates = len(word) > 1 and word.endswith("다") and any(word not in e for e in examples)
    return "동사" if conjugates else "명사"
