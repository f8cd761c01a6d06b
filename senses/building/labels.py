"""koelmo's own examples of senses. `labelled/README.md` says how they were made."""

import csv
import lzma
from collections.abc import Iterator
from pathlib import Path

from koelmo.senses.dictionary.entries import WORD_CLASSES, Dictionary, Headword
from koelmo.senses.table.examples import Example

_FOLDER = Path(__file__).parent / "labelled"


def labelled_uses(dictionary: Dictionary) -> Iterator[Example]:
    """Uses drawn at random from running text."""
    for row in _rows("uses.tsv.xz"):
        headword: Headword = (row["word"], "verb" if row["class"] == "verb" else "noun")
        ids = [*(entry.id for entry in dictionary.headwords[headword]), ""]
        gloss = int(row["gloss"]) - 1 if row["gloss"] else None
        yield Example(row["text"], headword, ids.index(row["entry"]), gloss, int(row["start"]))


def written_examples(dictionary: Dictionary) -> Iterator[Example]:
    """Short texts written for each entry, in more styles than the dictionary's own examples."""
    entries = {entry.id: entry for entry in dictionary.entries}
    for row in _rows("written.tsv.xz"):
        entry = entries[row["entry"]]
        headword = (entry.word, WORD_CLASSES[entry.part_of_speech])
        gloss = 0 if len(entry.glosses) == 1 else None
        yield Example(row["text"], headword, dictionary.headwords[headword].index(entry), gloss)


def _rows(name: str) -> Iterator[dict[str, str]]:
    with lzma.open(_FOLDER / name, "rt", encoding="utf-8") as lines:
        yield from csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
