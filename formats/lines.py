"""Plain text as rows, one per line, with a warning where the lines look like a table's."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from koelmo.formats.errors import FileError
from koelmo.formats.header import ROWS_SEARCHED, columns_matching
from koelmo.formats.rows import Column, Reading, Row
from koelmo.formats.text import NOT_TEXT, UNDECODABLE, marked_lines

logger = logging.getLogger(__name__)

_MOST_LINES = 0.8
_JSON_OBJECT = re.compile(r'\[?\s*\{\s*".*":.*\}[,\]]?')
# A number that is a field of its own, unlike the 1 of 1,000.
_NUMBER_FIELD = re.compile(r"^[0-9]+([,;|])(?![0-9]{3})|(?<![0-9])([,;|])[0-9]+$")


class Disguise(NamedTuple):
    """What the lines of a text file seem to be, and the flags that read them so."""

    looks_like: str
    flags: str


def line_rows(path: Path, column: Column, reading: Reading) -> Iterator[Row]:
    lines = (line.rstrip("\n") for line in marked_lines(path, reading.encoding))
    top = list(islice(lines, ROWS_SEARCHED))
    if reading.format is None and top:
        if starts_with_header(top[0], column):
            names = ", ".join(map(repr, top[0].split("\t")))
            raise FileError(
                f"{path}: starts like a table, with the columns {names}. "
                f"Name one with {column.flag}, or pass --format text to read whole lines."
            )
        if disguise := disguise_of(top, column):
            _warn(path, disguise)
    for number, line in enumerate(chain(top, lines), 1):
        yield Row(number, [None], NOT_TEXT) if UNDECODABLE in line else Row(number, [line])


def starts_with_header(line: str, column: Column, separator: str = "\t") -> bool:
    cells = [cell.strip('"') for cell in line.split(separator)]
    return len(cells) > 1 and bool(columns_matching(cells, column))


def disguise_of(top: list[str], column: Column) -> Disguise | None:
    """Judges a text file by its first lines."""
    if not (lines := [line.strip() for line in top if line.strip()]):
        return None
    enough = _MOST_LINES * len(lines)
    if sum(bool(_JSON_OBJECT.fullmatch(line)) for line in lines) >= enough:
        return Disguise("JSON", "--format json")
    for separator in "\t,;|":
        kind = "tsv" if separator == "\t" else "csv"
        rows = [line.split(separator) for line in lines]
        if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
            continue
        if any(
            starts_with_header(line, column, separator)
            for line in lines[: 5 if kind == "tsv" else 1]
        ):
            return Disguise("a table", f"--format {kind}")
        matches = (_NUMBER_FIELD.search(line) for line in lines)
        numbered = sum(separator in match.groups() for match in matches if match)
        if separator == "\t" or numbered >= max(enough, 2):
            lengths = Counter[int]()
            for row in rows:
                lengths.update({n: sum(map(str.isalpha, cell)) for n, cell in enumerate(row, 1)})
            [(longest, _)] = lengths.most_common(1)
            return Disguise("a table", f"--format {kind} --no-header {column.flag} {longest}")
    return None


@cache  # a job reads its input more than once
def _warn(path: Path, disguise: Disguise) -> None:
    logger.warning(
        "%s looks like %s, but each whole line is read as a text. "
        "Pass %s to read one column, or --format text if whole lines are meant.",
        path,
        *disguise,
    )
