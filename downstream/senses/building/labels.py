"""The labelled uses in running text. `labels/README.md` says how they were made."""

import csv
import lzma
from collections.abc import Iterator
from pathlib import Path

from koelmo.downstream.senses.dictionary.entries import Dictionary, Headword
from koelmo.downstream.senses.table.examples import Example

LABELS = Path(__file__).parents[1] / "labels" / "uses.tsv.xz"


def labelled_uses(dictionary: Dictionary) -> Iterator[Example]:
    with lzma.open(LABELS, "rt", encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            headword: Headword = (row["word"], "verb" if row["class"] == "verb" else "noun")
            ids = [*(entry.id for entry in dictionary.headwords[headword]), ""]
            yield Example(row["text"], headword, ids.index(row["entry"]), start=int(row["start"]))
