"""A workbook's cells as records."""

import logging
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from koelmo.formats.errors import FileError
from koelmo.formats.header import ROWS_SEARCHED, Record, find_header, name_key
from koelmo.formats.rows import Column
from koelmo.formats.sheet_xml import sheet_notes

logger = logging.getLogger(__name__)

_DAMAGE = (
    *(CalamineError, ElementTree.ParseError, zipfile.BadZipFile, zlib.error),
    *(EOFError, LookupError, OSError, RuntimeError, ValueError),  # zipfile raises all of these
)


def sheet_records(path: Path, sheet: str | None, column: Column) -> list[Record]:
    """Of the named sheet, or else of the one visible sheet that has the column."""
    with _opened(path) as book:
        sheets = {name: _records(path, book, name) for name in _candidates(path, book, sheet)}
        listed, total = ", ".join(map(repr, book.sheet_names)), len(book.sheet_names)

    filled = {name: records for name, records in sheets.items() if records}
    naming = [
        name for name in filled if find_header(list(islice(filled[name], ROWS_SEARCHED)), column)
    ]
    if len(names := naming or list(filled)) > 1:
        raise FileError(f"{path}: name one of its sheets with --sheet: {listed}")
    if not names and sheet is None and len(sheets) < total:
        raise FileError(f"{path}: its visible sheets are empty. Name one with --sheet: {listed}")
    return filled[names[0]] if names else []


def sheet_visibility(path: Path) -> dict[str, bool]:
    with _opened(path) as book:
        return _visibility(book)


@contextmanager
def _opened(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            yield book
    except FileError:
        raise
    except _DAMAGE as error:
        raise FileError(f"{path}: cannot be read as a spreadsheet ({error})") from error


def _visibility(book: CalamineWorkbook) -> dict[str, bool]:
    sheets = (each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet)
    return {each.name: each.visible == SheetVisibleEnum.Visible for each in sheets}


def _candidates(path: Path, book: CalamineWorkbook, sheet: str | None) -> list[str]:
    names = _visibility(book)
    if sheet is None:
        return [name for name, visible in names.items() if visible]
    if found := [sheet] if sheet in names else [n for n in names if name_key(n) == name_key(sheet)]:
        return found
    listed = ", ".join(map(repr, names))
    raise FileError(f"{path}: no sheet is named {sheet!r} (--sheet). The sheets are: {listed}.")


def _records(path: Path, book: CalamineWorkbook, name: str) -> list[Record]:
    notes = sheet_notes(path, name)
    if notes.without_strays:
        _warn_of_strays(path, name, ", ".join(notes.strays))
        book = CalamineWorkbook.from_filelike(notes.without_strays)
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    first_columns = [sheet.start[1]] if sheet.start else []
    for (row, column), cell in notes.shown.items():
        rows.extend([] for _ in range(row + 1 - len(rows)))
        rows[row].extend([""] * (column + 1 - len(rows[row])))
        rows[row][column] = cell
        first_columns.append(column)
    first, width = min(first_columns, default=0), max(map(len, rows), default=0)
    top = next((at for at, cells in enumerate(rows) if any(cell != "" for cell in cells)), 0)
    top *= top >= ROWS_SEARCHED  # or the header would not be found
    return [
        Record(number, [*map(_as_shown, cells), *[None] * (width - len(cells))][first:])
        for number, cells in enumerate(rows[top:], top + 1)
    ]


def _as_shown(cell: Any) -> Any:
    """A sheet stores every number as a float, and has no empty string."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


@cache  # a job reads its input more than once
def _warn_of_strays(path: Path, sheet: str, cells: str) -> None:
    logger.warning("%s: left out %s of %r, far from the table", path, cells, sheet)
