"""A workbook's cells as records."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from koelmo.formats.errors import FileError
from koelmo.formats.header import ROWS_SEARCHED, BadCell, Record, find_header, name_key
from koelmo.formats.rows import Column

_WORKBOOK = "xl/workbook.xml"
_FORMULA_OR_ERROR = re.compile(rb"""[<:]f[ >]| t=["']e["']""")
_REFERENCE = re.compile(r"([A-Z]+)([0-9]+)")


def sheet_records(path: Path, sheet: str | None, column: Column) -> list[Record]:
    """Of the named sheet, or else of the one visible sheet that has the column."""
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            sheets = {name: _records(path, book, name) for name in _candidates(path, book, sheet)}
            listed, total = ", ".join(map(repr, book.sheet_names)), len(book.sheet_names)
    except (CalamineError, OSError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise FileError(f"{path}: cannot be read as a spreadsheet ({error})") from error

    filled = {name: records for name, records in sheets.items() if records}
    naming = [
        name for name in filled if find_header(list(islice(filled[name], ROWS_SEARCHED)), column)
    ]
    if len(names := naming or list(filled)) > 1:
        raise FileError(f"{path}: name one of its sheets with --sheet: {listed}")
    if not names and sheet is None and len(sheets) < total:
        raise FileError(f"{path}: its visible sheets are empty. Name one with --sheet: {listed}")
    return filled[names[0]] if names else []


def _candidates(path: Path, book: CalamineWorkbook, sheet: str | None) -> list[str]:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    if sheet is None:
        return [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if found := [sheet] if sheet in names else [n for n in names if name_key(n) == name_key(sheet)]:
        return found
    listed = ", ".join(map(repr, names))
    raise FileError(f"{path}: no sheet is named {sheet!r} (--sheet). The sheets are: {listed}.")


def _records(path: Path, book: CalamineWorkbook, name: str) -> list[Record]:
    sheet = book.get_sheet_by_name(name)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    first_columns = [sheet.start[1]] if sheet.start else []
    for row, column, cell in _bad_cells(path, name):
        rows.extend([] for _ in range(row + 1 - len(rows)))
        rows[row].extend([""] * (column + 1 - len(rows[row])))
        rows[row][column] = cell
        first_columns.append(column)
    first, width = min(first_columns, default=0), max(map(len, rows), default=0)
    return [
        Record(number, [*map(_as_shown, cells), *[None] * (width - len(cells))][first:])
        for number, cells in enumerate(rows, 1)
    ]


def _as_shown(cell: Any) -> Any:
    """A sheet stores every number as a float, and has no empty string."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


def _bad_cells(path: Path, sheet: str) -> Iterator[tuple[int, int, BadCell]]:
    """Errors, and formulas that were never calculated. calamine gives both as empty cells."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if _WORKBOOK not in archive.namelist():  # another kind of spreadsheet
            return
        workbook = ElementTree.fromstring(archive.read(_WORKBOOK))
        part = _part_of(archive, workbook, sheet)
        if part is None or not _FORMULA_OR_ERROR.search(archive.read(part)):
            return
        # XlsxWriter saves 0 as every formula's result, and asks for them to be calculated.
        stale = workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        row = column = -1
        for _, element in ElementTree.iterparse(archive.open(part)):
            if not element.tag.endswith("}row"):
                continue
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element.iterfind("{*}c"):
                reference = _REFERENCE.fullmatch(cell.get("r", ""))
                column = _column_index(reference[1]) if reference else column + 1
                if bad := _bad_cell(cell, stale):
                    yield row, column, bad
            element.clear()


def _part_of(archive: zipfile.ZipFile, workbook: ElementTree.Element, sheet: str) -> str | None:
    """The archive's file that holds the sheet."""
    ids = {
        value
        for element in workbook.iterfind("{*}sheets/{*}sheet")
        for key, value in element.items()
        if element.get("name") == sheet and key.endswith("}id")
    }
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = (link.get("Target", "") for link in links if link.get("Id") in ids)
    parts = (posixpath.normpath(posixpath.join("/xl", target)).lstrip("/") for target in targets)
    return next((part for part in parts if part in archive.namelist()), None)


def _bad_cell(cell: ElementTree.Element, stale: bool) -> BadCell | None:
    value, formula = cell.findtext("{*}v"), cell.findtext("{*}f")
    if cell.get("t") == "e":
        return BadCell(value or "", f"holds the spreadsheet error {value}")
    calculated = value is not None if cell.get("t") == "str" else bool(value)
    if formula is None or (calculated and not (stale and value == "0")):
        return None
    return BadCell(
        f"={formula}",
        f"holds {f'={formula}'[:40]!r} as a formula with no saved result. If it is text, "
        "save the table as CSV or Parquet. If it is a formula, open the workbook and save it again",
    )


def _column_index(letters: str) -> int:
    """A is 0, and AA is 26."""
    return sum((ord(letter) - ord("A") + 1) * 26**n for n, letter in enumerate(letters[::-1])) - 1
