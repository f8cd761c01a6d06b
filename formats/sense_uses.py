"""A table of labelled word uses, with the columns word, sense, text, start and end."""

from pathlib import Path
from typing import NamedTuple

from koelmo.formats.errors import FileError
from koelmo.formats.rows import Column, Reading, as_text
from koelmo.formats.tables import filled_rows


class SenseUse(NamedTuple):
    word: str
    sense: str
    text: str
    start: int
    end: int


def read_sense_uses(path: Path, flag: str, sense_column: str = "sense") -> list[SenseUse]:
    columns = [Column(flag, name) for name in ("text", "word", sense_column, "start", "end")]
    uses = []
    for row in filled_rows(path, columns, Reading()):
        text, word, sense, start, end = map(as_text, row.values)
        if not (start.isdecimal() and end.isdecimal() and text[int(start) : int(end)].strip()):
            raise FileError.at(path, row.line, "start and end do not mark a word of the text")
        uses.append(SenseUse(word, sense, text, int(start), int(end)))
    if not uses:
        raise FileError(f"{path}: holds no labelled use")
    return uses
