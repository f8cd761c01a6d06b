"""Every text in the files and folders that a search is given. What it leaves out, it names."""

import logging
import stat
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from koelmo.formats.errors import FileError
from koelmo.formats.folders import WORKING_FILE, copy_of_pipe, listing, printable
from koelmo.formats.rows import Reading, Row, as_plain, as_text, text_column
from koelmo.formats.sheets import sheet_visibility
from koelmo.formats.tables import (
    FORMAT_OF_SUFFIX,
    format_of,
    is_document,
    is_plain_text,
    read_rows,
    suffix_of,
)
from koelmo.formats.text import is_text

logger = logging.getLogger(__name__)

_SKIPPED_NAMED, _BAD_ROWS_NAMED = 50, 5


class TextRow(NamedTuple):
    file: str  # the path that the user gave, or a path below it; "-" for standard input
    row: int | None  # from 0 in each file or sheet, blank rows too. None in a title or a header
    line: int  # from 1, as an editor or a spreadsheet shows it, or else `row` + 1
    column: str | None  # None outside a table. Among several sheets, as in Sheet2!text
    text: str
    place: str | None = None  # in a document: "00:01:02", "page 3" or "paragraph 12"


class SearchedTexts:
    """Iterates over the texts that are not blank, and logs what cannot be read as it goes on."""

    def __init__(
        self,
        paths: Iterable[Path],
        column: str | None = None,
        reading: Reading | None = None,
        *,
        skips_bad_rows: bool = False,
    ) -> None:
        """With no `column`, every column is read. With `skips_bad_rows`, those are no failure."""
        self._paths, self._column = list(dict.fromkeys(paths)), column
        self._reading, self._skips_bad_rows = reading or Reading(), skips_bad_rows
        self.skipped: list[str] = []  # what is hidden, or is not text
        self.failed = False  # whether something that should have been searched was not

    def __iter__(self) -> Iterator[TextRow]:
        with tempfile.TemporaryDirectory(prefix="koelmo-") as scratch:
            files: dict[Path, tuple[Path, str]] = {}  # one that is reached twice is read once
            folders: set[Path] = set()
            for path in self._paths:
                for file, name in self._files(path, folders, Path(tempfile.mkdtemp(dir=scratch))):
                    files.setdefault(file.resolve(), (file, name))
            for file, name in files.values():
                try:
                    yield from self._texts(file, name, is_alone=len(files) == 1)
                except FileError as error:
                    self._fail(str(error).replace(str(file), name, 1))
        if self.skipped:
            more = len(self.skipped) - _SKIPPED_NAMED
            names = ", ".join(self.skipped[:_SKIPPED_NAMED]) + f" and {more:,} more" * (more > 0)
            logger.warning("Skipped %d, as hidden or not text: %s", len(self.skipped), names)

    def _fail(self, message: str) -> None:
        self.failed = True
        logger.error("%s", printable(message))

    def _files(
        self, path: Path, folders: set[Path], scratch: Path | None = None
    ) -> Iterator[tuple[Path, str]]:
        """Each file, with its name. Only a path that the user named comes with `scratch`."""
        try:
            if scratch and (copy := copy_of_pipe(path, scratch)):
                yield copy, printable(path)
            elif not scratch and WORKING_FILE.fullmatch(path.name):
                self.skipped.append(printable(path))
            elif stat.S_ISDIR(path.stat().st_mode):
                if path.resolve() not in folders:  # a link may lead back up
                    folders.add(path.resolve())
                    for entry in listing(path, is_named=bool(scratch) or path.is_symlink()):
                        yield from self._files(entry, folders)
            elif scratch or (path.is_file() and self._is_searchable(path)):
                yield path, printable(path)
            else:
                self.skipped.append(printable(path))
        except OSError as error:
            self._fail(f"{path}: cannot be read ({error.strerror})")
        except FileError as error:
            self._fail(str(error))

    def _is_searchable(self, path: Path) -> bool:
        return (
            suffix_of(path) in FORMAT_OF_SUFFIX
            or (self._reading.format != "text" and is_document(path, Reading()))
            or is_text(path, self._reading.encoding)
        )

    def _texts(self, path: Path, name: str, *, is_alone: bool) -> Iterator[TextRow]:
        reading, column = self._reading, self._column
        if is_document(path, reading):
            for number, row in self._readable(read_rows(path, [text_column(None)], reading), name):
                yield TextRow(name, number, row.line, None, row.values[0], row.place)
            return
        is_other_kind = suffix_of(path) not in ("", *FORMAT_OF_SUFFIX)
        if not reading.format and is_other_kind and is_text(path, reading.encoding):
            reading = replace(reading, format="text")
        # Among several files, a column that is named applies to the tables alone.
        if (column is None or not is_alone) and is_plain_text(path, column, reading):
            reading, column = replace(reading, format="text"), None
        elif not reading.format and format_of(path, reading) == "text":
            reading = replace(reading, format="tsv")

        sheets: list[str | None] = [reading.sheet]
        if format_of(path, reading) == "xlsx" and column is None and reading.sheet is None:
            visibility = sheet_visibility(path)
            sheets = [sheet for sheet, visible in visibility.items() if visible]
            self.skipped += [f"{name} (sheet {s})" for s in visibility if s not in sheets]
        wanted = replace(text_column(column), every=column is None)
        for sheet in sheets:
            rows = read_rows(path, [wanted], replace(reading, sheet=sheet))
            prefix = f"{sheet}!" * (len(sheets) > 1)
            for number, row in self._readable(rows, name):
                values = [as_text(row.values[0])] if column else row.values
                for heading, value in zip(row.names or [column or ""], values, strict=False):
                    for place, text in _strings_in(value, prefix + heading if heading else None):
                        yield TextRow(name, number, row.line, place, text)

    def _readable(self, rows: Iterable[Row], name: str) -> Iterator[tuple[int | None, Row]]:
        bad, any_good, numbers = 0, False, count()
        for row in rows:
            number = None if row.is_heading else next(numbers)
            if not row.fault:
                any_good = any_good or any(row.values)
                yield number, row
            elif (bad := bad + 1) <= _BAD_ROWS_NAMED:
                logger.warning("%s, %s: %s", name, row.place or f"line {row.line}", row.fault)
        if bad and not (self._skips_bad_rows and any_good):
            self._fail(f"{name}: {bad:,} row(s) could not be read, and were not searched")
        elif bad > _BAD_ROWS_NAMED:
            logger.warning("%s: %d rows in all could not be read", name, bad)


def _strings_in(value: Any, place: str | None) -> Iterator[tuple[str | None, str]]:
    """A string inside an object or a list is placed as in `a.b` or `a.0`."""
    if isinstance(value := as_plain(value), str):
        if value.strip():
            yield place, value
    elif isinstance(value, dict | list | tuple):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings_in(member, f"{place}.{key}")
