"""A user's own words and senses: a table with a word, a definition and examples on each row."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from koelmo.formats.rows import Column, Reading, as_text
from koelmo.formats.tables import filled_rows
from koelmo.model.errors import TaskError
from koelmo.model.text.morphemes import UserWords, composed
from koelmo.senses.dictionary.entries import Dictionary, Entry, Headword

_HEADER = "a header of word, definition and example"
_COLUMNS = [
    Column(_HEADER, None, names, strict=True)
    for names in (
        ("word", "term", "lemma", "headword", "단어", "낱말", "용어", "표제어"),
        ("definition", "gloss", "meaning", "sense", "뜻", "뜻풀이", "정의", "의미"),
        ("example", "examples", "sentence", "sentences", "text", "예문", "용례", "문장"),
    )
]


@dataclass(frozen=True)
class OwnSense:
    """A sense that the dictionary lacks, known by a few examples."""

    entry: Entry
    headword: Headword
    examples: list[str]
    source: str  # where the user wrote it, for a message


def read_glossary(path: str | os.PathLike[str], dictionary: Dictionary) -> list[OwnSense]:
    """A sense may take several rows. A row with only an example continues the row above it."""
    path = Path(path).expanduser()
    senses: dict[tuple[str, str], tuple[int, list[str]]] = {}
    word = definition = ""
    for row in filled_rows(path, _COLUMNS, Reading()):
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

    own, numbers = [], Counter[str]()
    for (word, definition), (line, examples) in senses.items():
        if not examples:
            raise TaskError(f"{path}, line {line}: this sense of {word!r} has no example")
        every_example = [
            text for (w, _), (_, texts) in senses.items() if w == word for text in texts
        ]
        headword = _headword(word, every_example, dictionary)
        numbers[word] += 1
        part_of_speech = "명사" if headword[1] == "noun" else "동사"
        entry_id = f"glossary:{word}:{numbers[word]}"
        entry = Entry(entry_id, word, part_of_speech, None, 0, len(examples), [definition])
        own.append(OwnSense(entry, headword, examples, f"{path}, line {line}"))
    return own


def new_words(senses: list[OwnSense], dictionary: Dictionary) -> UserWords:
    """Those that Kiwi must be taught, or it would split them."""
    headwords = {sense.headword for sense in senses} - dictionary.headwords.keys()
    return frozenset(
        (word, "NNG") if word_class == "noun" else (word[:-1], "VV")
        for word, word_class in headwords
    )


def _headword(word: str, examples: list[str], dictionary: Dictionary) -> Headword:
    """A new word is a verb if it ends in 다 and an example conjugates it. 캐나다 never changes."""
    if known := dictionary.headwords_of(word):
        return known[0]
    conjugates = len(word) > 1 and word.endswith("다") and any(word not in e for e in examples)
    return word, "verb" if conjugates else "noun"
