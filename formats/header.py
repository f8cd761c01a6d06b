"""Finds a table's header below any title, and the wanted columns in it."""

import logging
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any

from koelmo.formats.errors import FileError
from koelmo.formats.rows import Column, Row, as_text

logger = logging.getLogger(__name__)

ROWS_SEARCHED = 50
_NAMES_LISTED = 20
_TITLE_LINES = 2  # above a table of one column, where they look like its rows


@dataclass(frozen=True, slots=True)
class BadCell:
    """A sheet's cell that has no value, though it is not empty."""

    shown: str
    fault: str

    def __str__(self) -> str:
        return self.shown


@dataclass(frozen=True, slots=True)
class Record:
    """A row of a CSV file or a sheet, before the header gives its cells a meaning."""

    line: int
    cells: Sequence[Any]
    fault: str | None = None

    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := as_text(cell).strip())]


def name_key(name: str) -> str:
    """Names that differ only in letter case, Unicode form or outer spaces have one key."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def columns_matching(names: Sequence[str], column: Column) -> list[int]:
    if column.name in names:
        return [place for place, name in enumerate(names) if name == column.name]
    wanted = [name_key(column.name)] if column.name is not None else column.usual_names
    return [place for place, name in enumerate(names) if name_key(name) in wanted]


def choose_columns(
    path: Path, names: Sequence[str], columns: Sequence[Column], *, has_header: bool
) -> list[int]:
    """The place of each column. `has_header` says that `names` are a row, and might be data."""
    chosen = []
    for column in columns:
        places = columns_matching(names, column)
        # A lone heading with spaces in it is more likely a title, or the first of the texts.
        if column.name is None and len(names) == len(columns) == 1 == len(names[0].split()):
            places = [0]
        if len(places) != 1:
            raise FileError(f"{path}: {_why_not(names, column, len(places), has_header)}")
        chosen.append(places[0])
    return chosen


def _why_not(names: Sequence[str], column: Column, found: int, has_header: bool) -> str:
    listed = ", ".join(repr(name[:40]) for name in names[:_NAMES_LISTED] if name) or "none"
    choices = (
        f"The columns are: {listed}." + has_header * " (If that is not a header, pass --no-header.)"
    )
    if column.name is None:
        return f"it is not obvious which column to use. Name one with {column.flag}. {choices}"
    problem = "several columns are" if found else "no column is"
    return f"{problem} named {column.name!r} ({column.flag}). {choices}"


def find_header(top: Sequence[Record], column: Column) -> Record | None:
    """The first row that names the column, unless it is part of a title, or of the data."""
    naming = [
        at for at, row in enumerate(top) if columns_matching(list(map(as_text, row.cells)), column)
    ]
    if not naming:
        return None
    first, *later = naming
    if later and _is_title(top[first : later[0]], top[later[0]]):
        first = later[0]
    return None if column.name is None and _is_data(top[:first], top[first]) else top[first]


def _is_title(block: Sequence[Record], below: Record) -> bool:
    """Thinner than the row below, and either one cell or set apart by a blank row."""
    thinner = all(len(record.filled()) < len(below.filled()) for record in block)
    one_cell = len(block[0].filled()) == 1 and bool(block[0].cells[0])
    return thinner and (one_cell or not (block[-1].filled() or _holds_number(below)))


def _is_data(above: Sequence[Record], record: Record) -> bool:
    """A cell such as 후기 may be a value. Then rows as full as its own stand above it."""
    if not _holds_number(record):
        above = list(takewhile(Record.filled, reversed(above)))
    as_full = sum(len(other.filled()) >= len(record.filled()) for other in above)
    return as_full > (_TITLE_LINES if len(record.filled()) == 1 else 0)


def _holds_number(record: Record) -> bool:
    return any(map(str.isdecimal, record.filled()))


def fullest(top: Sequence[Record]) -> Record:
    """With no name to go by: the first row that is as full as most rows are."""
    counts = sorted(len(record.filled()) for record in top if record.filled()) or [0]
    enough = min(counts[len(counts) // 2], 2)
    return next(record for record in top if len(record.filled()) >= enough)


def rows_under_header(
    path: Path, records: Iterable[Record], columns: Sequence[Column], *, has_header: bool
) -> Iterator[Row]:
    records = iter(records)
    if not (top := list(islice(records, ROWS_SEARCHED))):
        return
    every = columns[0].every
    if has_header:
        header = (named := find_header(top, columns[0])) or fullest(top)
        if header.fault:
            raise FileError.at(path, header.line, header.fault)
        names, below = list(map(as_text, header.cells)), top.index(header) + 1
        for record in top[: below - bool(named)] if every else []:
            texts = list(map(as_text, record.cells))
            yield Row(record.line, texts, record.fault, names=_numbers(texts), is_heading=True)
        top = top[below:]
    else:
        names = _numbers(fullest(top).cells) or ["1"]
    places = [0] if every else choose_columns(path, names, columns, has_header=has_header)
    if has_header and not every and not columns_matching(names, columns[0]):
        _warn_of_heading(path, names[0])
    mostly_whole = 2 * sum(len(record.cells) < len(names) for record in top) <= len(top) + 1
    last_width = len(names)

    for record in chain(top, records):
        cells, fault = record.cells, record.fault
        if not fault and len(cells) != len(names):
            too_many = any(as_text(cell).strip() for cell in cells[len(names) :])
            too_few = len(cells) <= places[0]
            # Two short rows that make one whole row are a text with a line break in it.
            broken = mostly_whole and len(names) > len(cells) == len(names) + 1 - last_width > 1
            if too_many or ((too_few or broken) and record.filled()):
                fault = (
                    f"has {len(cells)} field(s) where the table has {len(names)}. A text that "
                    "holds the separator or a line break needs quotation marks around it."
                )
        last_width = len(cells)
        repeats_header = has_header and len(cells) > 1 and cells == header.cells
        if repeats_header:
            _warn_of_repeated_header(path)
        if fault or repeats_header:
            yield Row.empty(record.line, columns, fault)
            continue
        if every:
            values = [cell.shown if isinstance(cell, BadCell) else cell for cell in cells]
            headings = [name or str(at + 1) for at, name in enumerate(names[: len(cells)])]
            yield Row(record.line, values[: len(names)] or [None], names=headings)
            continue
        values = [cells[at] if at < len(cells) else None for at in places]
        if BadCell in map(type, values):
            yield _row_with_bad_cells(record.line, values, columns)
        else:
            yield Row(record.line, values)


def _numbers(cells: Sequence[Any]) -> list[str]:
    return [str(number + 1) for number in range(len(cells))]


def _row_with_bad_cells(line: int, cells: list[Any], columns: Sequence[Column]) -> Row:
    values, fault = list[Any](), None
    for place, (cell, column) in enumerate(zip(cells, columns, strict=True)):
        if isinstance(cell, BadCell) and (column.strict or place == 0):
            values.append(None)
            fault = fault or cell.fault
        else:
            values.append(cell.shown if isinstance(cell, BadCell) else cell)
    return Row(line, values, fault)


@cache
def _warn_of_repeated_header(path: Path) -> None:
    logger.warning("%s: the header comes again among the rows, and is read as a blank row", path)


@cache  # a job reads its input more than once
def _warn_of_heading(path: Path, name: str) -> None:
    logger.warning("%s: %r is taken as the header. If it is a text, pass --no-header.", path, name)
