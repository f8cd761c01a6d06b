"""CSV that Excel opens with Korean intact, and in which no cell runs as a formula."""

import codecs
import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from koelmo.formats.outputs.arrow_columns import as_string
from koelmo.formats.outputs.cells import cell_rows, columns_needed, header, pieces
from koelmo.formats.outputs.layout import DATA, Chunk, Writer

_WIDENED = "widened"
_FORMULA_SIGNS = ("=", "+", "-", "@")
_SIGNED_NUMBER = re.compile(r"[+-](\d[\d,]*(\.\d*)?|\.\d+)([eE][+-]?\d+)?%?", re.ASCII)


class CsvWriter(Writer):
    def restore(self, sizes: dict[str, int]) -> None:
        super().restore(sizes)
        if not self.sizes()[DATA]:
            # Without the byte order mark, Excel reads the file in the system's code page.
            self._add(DATA, codecs.BOM_UTF8 + _encoded([header(self.layout)]))

    def append(self, chunk: Chunk) -> None:
        self._add(DATA, _encoded(cell_rows(chunk, self.layout)))

    def finish(self) -> Path:
        """A value too long for a spreadsheet's cell continues in further columns."""
        groups = columns_needed(header(self.layout), (map(len, row) for row in self._pieces()))
        if all(len(group) == 1 for group in groups):
            return super().finish()
        with (self.folder / _WIDENED).open("wb") as file:
            file.write(codecs.BOM_UTF8 + _encoded([[name for group in groups for name in group]]))
            for row in self._pieces():
                cells = []
                for parts, group in zip(row, groups, strict=True):
                    cells += parts + [""] * (len(group) - len(parts))
                file.write(_encoded([cells]))
            file.flush()
            os.fsync(file.fileno())
        return self.folder / _WIDENED

    def _pieces(self) -> Iterator[list[list[str]]]:
        limit = csv.field_size_limit(2**31 - 1)
        try:
            with (self.folder / DATA).open(encoding="utf-8-sig", newline="") as lines:
                next(rows := csv.reader(lines))
                yield from (list(map(pieces, row)) for row in rows)
        finally:
            csv.field_size_limit(limit)


def _encoded(rows: Iterable[list[Any]]) -> bytes:
    lines = io.StringIO()
    csv.writer(lines).writerows(map(_field, row) for row in rows)
    return lines.getvalue().encode()


def _field(value: Any) -> str:
    text = as_string(value) or ""
    return f"'{text}" if _would_run(text) else text


def _would_run(text: str) -> bool:
    """Spreadsheets may skip leading white space, and accept full-width signs such as ＝."""
    text = text.strip()
    has_sign = unicodedata.normalize("NFKC", text[:1]) in _FORMULA_SIGNS
    return has_sign and len(text) > 1 and not _SIGNED_NUMBER.fullmatch(text)
