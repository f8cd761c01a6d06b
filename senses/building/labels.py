"""The examples that a sense table learns from. `labelled/README.md` says how ours were made."""

import csv
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import LEXICAL, Headword, WordClass
from koelmo.senses.dictionary.files import bundled_examples

_FOLDER = Path(__file__).parent / "labelled"


class Example(NamedTuple):
    text: str
    headword: Headword
    entry: str | None  # its id, or None where no entry fits
    glosses: tuple[int, ...] = ()  # the places of the definitions that fit, best first, if known
    start: int | None = None  # only for a labelled use in running text
    is_random: bool = False  # drawn by chance, so that it tells how common its sense is


def labelled_uses() -> Iterator[Example]:
    return map(_example, _rows("uses.tsv.xz"))


def written_examples() -> Iterator[Example]:
    """Rare senses, names, and idioms beside their words' plain sense."""
    return map(_example, _rows("written.tsv.xz"))


def labelled_spellings() -> dict[str, str]:
    return {row["form"]: row["word"] for row in _rows("spellings.tsv.xz")}


def labelled_entry_ids() -> set[str | None]:
    return {example.entry for example in (*labelled_uses(), *written_examples())}


def dictionary_examples(dictionary: Dictionary) -> Iterator[Example]:
    """A definition counts as an example too, written after its word."""
    examples = bundled_examples()
    for headword, entries in dictionary.headwords.items():
        is_ambiguous = sum(len(entry.glosses) for entry in entries) > 1
        for entry in (entry for entry in entries if entry.word == headword[0]):
            for place, gloss in enumerate(entry.glosses):
                texts = examples[entry.id][place] if entry.id in examples else []
                if gloss and headword[1] in LEXICAL and (is_ambiguous or not texts):
                    texts = [f"{entry.word} {gloss}", *texts]
                yield from (Example(text, headword, entry.id, (place,)) for text in texts)


def _example(row: dict[str, str]) -> Example:
    glosses = tuple(int(number) - 1 for number in row["gloss"].split(",") if number)
    headword = (row["word"], cast(WordClass, row["class"]))
    start = int(row["start"]) if "start" in row else None
    return Example(
        row["text"], headword, row["entry"] or None, glosses, start, row.get("drawn") == "random"
    )


def _rows(name: str) -> Iterator[dict[str, str]]:
    with lzma.open(_FOLDER / name, "rt", encoding="utf-8", newline="") as lines:
        yield from csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
