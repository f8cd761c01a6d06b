"""What calamine does not tell of a sheet's cells: errors, number formats, and where they lie."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from koelmo.formats.header import BadCell

_WORKBOOK, _STYLES = "xl/workbook.xml", "xl/styles.xml"
# So few cells, beyond so many empty rows or columns, are no part of the table.
_STRAY_CELLS, _ROW_GAP, _COLUMN_GAP = 3, 1000, 20
_ROW_GAP_IN_OWN_COLUMN = 50
_FORMAT_TOKEN = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*]?.')

Place = tuple[int, int]  # a row and a column, from 0


@dataclass
class SheetNotes:
    shown: dict[Place, BadCell | str] = field(default_factory=dict)  # in place of calamine's value
    strays: list[str] = field(default_factory=list)  # such as Z9000
    without_strays: io.BytesIO | None = None  # calamine would allocate every cell up to them


def sheet_notes(path: Path, sheet: str) -> SheetNotes:
    notes = SheetNotes()
    if not zipfile.is_zipfile(path):
        return notes
    with zipfile.ZipFile(path) as archive:
        if _WORKBOOK not in archive.namelist():  # another kind of spreadsheet
            return notes
        workbook = ElementTree.fromstring(archive.read(_WORKBOOK))
        if (part := _part_of(archive, workbook, sheet)) is None:
            return notes
        # XlsxWriter saves 0 as every formula's result, and asks for them to be calculated.
        stale = workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        formats, places = _number_formats(archive), list[int]()
        for place, cell in _filled_cells(archive, part):
            places += place
            if shown := _bad_cell(cell, stale) or _as_code(cell, formats.get(cell.get("s", "0"))):
                notes.shown[place] = shown
        for place in _strays(np.array(places, np.int64).reshape(-1, 2)):
            notes.strays.append(xl_rowcol_to_cell(*place))
            notes.shown.pop(place, None)
        if notes.strays:
            notes.without_strays = _without(archive, part, notes.strays)
    return notes


def _filled_cells(
    archive: zipfile.ZipFile, part: str
) -> Iterator[tuple[Place, ElementTree.Element]]:
    row = -1
    for _, element in ElementTree.iterparse(archive.open(part)):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                column = xl_cell_to_rowcol(name)[1] if (name := cell.get("r")) else column + 1
                if len(cell):
                    yield (row, column), cell
            element.clear()


def _strays(places: NDArray[np.int64]) -> list[Place]:
    rows, columns = places.T
    has_own_column = np.bincount(columns)[columns] == 1
    stray = _far(rows, _ROW_GAP) | (has_own_column & _far(rows, _ROW_GAP_IN_OWN_COLUMN))
    stray |= _far(columns, _COLUMN_GAP, min(_STRAY_CELLS, len(set(rows)) // 2))
    return [(row, column) for row, column in places[stray].tolist()]


def _far(along: NDArray[np.int64], gap: int, most: int = _STRAY_CELLS) -> NDArray[np.bool_]:
    """Whether each cell is in a small group that a gap parts from a larger one."""
    used = np.unique(along)
    groups = np.searchsorted(used[1:][np.diff(used) > gap], along, side="right")
    sizes = np.bincount(groups, minlength=1)
    far: NDArray[np.bool_] = (sizes[groups] <= most) & (groups != sizes.argmax())
    return far


def _without(archive: zipfile.ZipFile, part: str, cells: list[str]) -> io.BytesIO:
    pattern = rf"""(?s)<((?:\w+:)?c) [^>]*\br=["'](?:{"|".join(cells)})["'].*?</\1>""".encode()
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as target:
        for name in archive.namelist():
            content = archive.read(name)
            target.writestr(name, re.sub(pattern, b"", content) if name == part else content)
    copy.seek(0)
    return copy


def _number_formats(archive: zipfile.ZipFile) -> dict[str, str | None]:
    """By the number of a cell's style. No built-in format is that of a code."""
    if _STYLES not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read(_STYLES))
    codes = {f.get("numFmtId"): f.get("formatCode") for f in styles.iterfind("{*}numFmts/*")}
    used = styles.iterfind("{*}cellXfs/*")
    return {str(number): codes.get(style.get("numFmtId")) for number, style in enumerate(used)}


def _as_code(cell: ElementTree.Element, number_format: str | None) -> str | None:
    """An id, a postcode or a phone number as it is shown. Amounts stay numbers."""
    if not number_format or cell.get("t", "n") != "n":
        return None
    if not (whole := re.fullmatch(r"([0-9]{1,18})(\.0*)?", cell.findtext("{*}v") or "")):
        return None
    digits, sections = list(whole[1].lstrip("0")), number_format.split(";")
    while sections[1:] and (limit := re.match(r"\[<(=?)([0-9]+)]", sections[0])):
        if int(whole[1]) < int(limit[2]) + len(limit[1]):
            break
        del sections[0]
    tokens = [token for token in _FORMAT_TOKEN.findall(sections[0]) if token[0] not in "[_*"]
    shape = "".join(token if len(token) == 1 else "-" for token in tokens)
    if re.search(r"[^-0#() ]", shape) or not re.search(r"0.*[0#]|#[^0#]+[0#]", shape):
        return None
    places = [at for at, token in enumerate(tokens) if token in ("0", "#")]
    shown = [token[1:].removesuffix('"') or token for token in tokens]
    for at in reversed(places):
        shown[at] = digits.pop() if digits else tokens[at].strip("#")
    shown[places[0]] = "".join(digits) + shown[places[0]]
    return "".join(shown)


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
