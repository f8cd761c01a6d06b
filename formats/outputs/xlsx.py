"""An Excel workbook. A zip file cannot be resumed, so rows wait as JSON lines until the end."""

import math
import os
import tempfile
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import orjson
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from koelmo.formats.errors import FileError
from koelmo.formats.outputs.arrow_columns import as_string
from koelmo.formats.outputs.cells import cell_rows, columns_needed, header, pieces
from koelmo.formats.outputs.layout import DATA, Chunk, Writer

# Excel's own limits.
_MAX_ROWS = 1_048_575  # below the header
_MAX_COLUMNS = 16_384
_MAX_DIGITS = 15
_FIRST_DATE = "1900-03-01"  # Excel's calendar is wrong before this

_WORKBOOK = "workbook"
# Excel would show an integer of 12 digits or more as 1.23E+11 in its General format.
_NUMBER_FORMATS = {"text": "@", "integer": "0", "date": "yyyy-mm-dd", "time": "yyyy-mm-dd hh:mm:ss"}

# A text is a list of pieces that each fit a cell. A date is {"date" or "time": its ISO form}.
Cell = list[str] | dict[str, str] | bool | int | float | None


class XlsxWriter(Writer):
    def restore(self, sizes: dict[str, int]) -> None:
        check_size(columns=len(header(self.layout)))
        super().restore(sizes)

    def append(self, chunk: Chunk) -> None:
        rows = (list(map(_as_cell, row)) for row in cell_rows(chunk, self.layout))
        self._add(DATA, b"".join(orjson.dumps(row) + b"\n" for row in rows))

    def finish(self) -> Path:
        path = self.folder / _WORKBOOK
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
            self._fill(workbook := Workbook(path, options))
            try:
                workbook.close()
            except FileCreateError as error:
                raise error.args[0] from None  # the OSError that it wraps
        with path.open("r+b") as file:
            os.fsync(file.fileno())
        return path

    def _fill(self, workbook: Workbook) -> None:
        formats = {k: workbook.add_format({"num_format": v}) for k, v in _NUMBER_FORMATS.items()}
        counts = (
            [len(cell) if isinstance(cell, list) else 1 for cell in cells]
            for cells in self._stored_rows()
        )
        groups = columns_needed(header(self.layout), counts)
        headings = [heading for group in groups for heading in group]
        with (self.folder / DATA).open("rb") as lines:
            check_size(sum(1 for _ in lines), len(headings))
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(1, len(headings) - 1, 20)  # a date in a narrower column shows as ####
        for column, heading in enumerate(headings):
            sheet.write_string(0, column, heading, formats["text"])
        for row, cells in enumerate(self._stored_rows(), 1):
            column = 0
            for cell, group in zip(cells, groups, strict=True):
                _write_cell(sheet, row, column, cell, formats)
                column += len(group)

    def _stored_rows(self) -> Iterator[list[Cell]]:
        with (self.folder / DATA).open("rb") as lines:
            yield from map(orjson.loads, lines)


def check_size(rows: int = 0, columns: int = 0) -> None:
    if rows > _MAX_ROWS or columns > _MAX_COLUMNS:
        raise FileError(
            f"the output is too large for a sheet, which holds {_MAX_ROWS:,} rows of "
            f"{_MAX_COLUMNS:,} columns. Write CSV or Parquet."
        )


def _as_cell(value: Any) -> Cell:
    """Whatever Excel would round or misread as a number or a date is stored as text."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int) and abs(value) < 10**_MAX_DIGITS:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, Decimal) and len(value.as_tuple().digits) <= _MAX_DIGITS:
        return float(value)
    if isinstance(value, date) and value.isoformat() >= _FIRST_DATE:
        if not isinstance(value, datetime):
            return {"date": value.isoformat()}
        if not value.tzinfo and not value.microsecond:
            return {"time": value.isoformat()}
    return pieces(text) if (text := as_string(value)) else []


def _write_cell(sheet: Any, row: int, column: int, cell: Cell, formats: dict[str, Any]) -> None:
    match cell:
        case list():
            for place, piece in enumerate(cell, column):
                sheet.write_string(row, place, piece, formats["text"])
        case dict():
            [(kind, written)] = cell.items()
            sheet.write_datetime(row, column, datetime.fromisoformat(written), formats[kind])
        case bool():
            sheet.write_boolean(row, column, cell)
        case int():
            sheet.write_number(row, column, cell, formats["integer"])
        case float():
            sheet.write_number(row, column, cell)
