"""A spreadsheet's cells as records."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from koelmo.formats.errors import FileError
from koelmo.formats.header import ROWS_SEARCHED, Record, find_header
from koelmo.formats.rows import Column


def sheet_records(path: Path, sheet: str | None, column: Column) -> list[Record]:
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            names = [name for name in book.sheet_names if sheet in (None, name)]
            sheets = {name: list(_records(book, name)) for name in names}
            listed = ", ".join(map(repr, book.sheet_names))
    except (CalamineError, OSError) as error:
        raise FileError(f"{path}: cannot be read as a spreadsheet ({error})") from error
    if not sheets:
        raise FileError(f"{path}: no sheet is named {sheet!r}. The sheets are: {listed}.")

    filled = [records for records in sheets.values() if records]
    naming = [r for r in filled if find_header(list(islice(r, ROWS_SEARCHED)), column)]
    if len(candidates := naming or filled) > 1:
        raise FileError(f"{path}: name one of its sheets with --sheet: {listed}")
    return candidates[0] if candidates else []


def _records(book: CalamineWorkbook, name: str) -> Iterator[Record]:
    sheet = book.get_sheet_by_name(name)
    _, first_column = sheet.start or (0, 0)
    for number, cells in enumerate(sheet.to_python(skip_empty_area=False), 1):
        yield Record(number, list(map(_as_shown, cells[first_column:])))


def _as_shown(cell: Any) -> Any:
    """A sheet stores every number as a float, and has no empty string."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
