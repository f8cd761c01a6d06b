"""CoNLL-U, the format of Universal Dependencies.

Rows are split here because the `conllu` library also splits them at two spaces, which a word may
hold, and accepts rows that have lost fields.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from koelmo.formats.tagged.schemes import has_label
from koelmo.formats.tagged.sentence import Sentence
from koelmo.formats.text import NOT_TEXT, UNDECODABLE, marked_lines

CONLLU_COLUMNS = {"upos": 3, "xpos": 4, "deprel": 7}
_FORM, _MISC = 1, 9
_ROW = re.compile(r"[0-9]+([-.][0-9]+)?(\t[^\t]*){9}\s*")
_NOT_A_ROW = "is not a CoNLL-U row of 10 fields with tabs between them"

_Lines = list[tuple[int, str]]


def is_conllu(path: Path, encoding: str | None = None) -> bool:
    """By its name or, whatever its name, by rows of ten fields with no tag such as B-PER."""
    if ".conllu" in (suffix.lower() for suffix in path.suffixes):
        return True
    rows = (
        line for line in marked_lines(path, encoding) if line.strip() and not line.startswith("#")
    )
    verdicts = (
        bool(_ROW.fullmatch(row)) and not any(map(has_label, row.split("\t")[3:])) for row in rows
    )
    return next(verdicts, False) and all(verdicts)


def conllu_sentences(
    path: Path, encoding: str | None = None, tag: str = "upos"
) -> Iterator[Sentence]:
    """`tag` is one of `CONLLU_COLUMNS`. A sentence that cannot be read says why in `fault`."""
    lines = enumerate((line.rstrip("\n") for line in marked_lines(path, encoding)), 1)
    for filled, block in groupby(lines, lambda numbered: bool(numbered[1].strip())):
        if filled and (sentence := _sentence(list(block), CONLLU_COLUMNS[tag])):
            yield sentence


def _sentence(block: _Lines, tag_column: int) -> Sentence | None:
    metadata, words = dict[str, str](), list[list[str]]()
    ranges = list[list[str]]()
    for number, line in block:
        if UNDECODABLE in line:
            return Sentence.faulty(number, NOT_TEXT)
        if line.startswith("#"):
            name, _, value = line[1:].partition("=")
            if name.strip() and value.strip():
                metadata[name.strip()] = value.strip()
        elif not _ROW.fullmatch(line):
            return Sentence.faulty(number, _NOT_A_ROW)
        # Ranges such as 1-2 repeat their words, and nodes such as 1.1 are not in the text.
        elif (fields := line.split("\t"))[0].isdecimal():
            if words and int(fields[0]) <= int(words[-1][0]):
                fault = "the word numbers start again. Put a blank line between sentences."
                return Sentence.faulty(number, fault)
            words.append(fields)
        elif "-" in fields[0]:
            ranges.append(fields)
    if not words:
        return None
    return Sentence(
        block[0][0],
        [word[_FORM] for word in words],
        [word[tag_column].strip() or "_" for word in words],
        [_has_space_after(word, ranges) for word in words],
        metadata,
    )


def _has_space_after(word: list[str], ranges: list[list[str]]) -> bool:
    """The words of a range are written as one, and the range says what follows them."""
    number = int(word[0])
    for fields in ranges:
        first, last = map(int, fields[0].split("-"))
        if first <= number < last:
            return False
        if number == last:
            word = fields
    return "SpaceAfter=No" not in word[_MISC].strip().split("|")
