"""The rows of files, folders and standard input, as the batch job and `koelmo find` read them."""

import logging
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from koelmo.formats.errors import FileError
from koelmo.formats.rows import Column, Reading, Row, as_text, text_column
from koelmo.formats.tables import find_inputs, is_plain_text, read_rows
from koelmo.service.batch.request import STANDARD_STREAM, OnError

logger = logging.getLogger(__name__)

LONGEST_TEXT = 500_000  # characters
COPY_OF_STREAM = "standard-input"


class TextRow(NamedTuple):
    file: str  # the path that the user gave, or a path below it; "-" for standard input
    row: int  # from 0 in each file, counting blank and unreadable rows
    text: str


def text_rows(
    paths: Iterable[Path],
    column: str | None = None,
    reading: Reading | None = None,
    on_error: OnError = "stop",
) -> Iterator[TextRow]:
    """Yields every row in one pass. With "skip", an unreadable row is logged and has no text.

    A missing path is reported before the first row, and a file named twice is read once.
    """
    reading, columns = reading or Reading(), [text_column(column)]
    with tempfile.TemporaryDirectory(prefix="koelmo-") as scratch:
        files: dict[Path, InputFile] = {}
        for path in dict.fromkeys(paths):
            for file in input_files(path, reading, Path(tempfile.mkdtemp(dir=scratch))):
                files.setdefault(file.path.resolve(), file)
        for file in mark_plain_text(list(files.values()), columns, reading):
            for number, row in enumerate(file.rows(columns, reading)):
                if row.fault:
                    report_bad_row(row.fault, on_error)
                yield TextRow(file.name, number, row.values[0])


@dataclass(frozen=True)
class InputFile:
    path: Path  # where it can be read, more than once
    name: str  # as the user knows it
    lacks_columns: bool = False  # it is plain text, and the columns are those of other files

    def rows(
        self, columns: Sequence[Column], reading: Reading, longest: int | None = LONGEST_TEXT
    ) -> Iterator[Row]:
        """The first value is always a string. A bad row's is empty, and its fault says where."""
        shown = "standard input" if self.name == str(STANDARD_STREAM) else self.name
        asked = [text_column(None)] if self.lacks_columns else columns
        for row in read_rows(self.path, asked, reading):
            row.values.extend([None] * (len(columns) - len(asked)))
            text, fault = as_text(row.values[0]), row.fault
            if longest and len(text) > longest:
                fault = f"its text is longer than the limit of {longest:,} characters"
            if fault:
                yield Row(row.line, ["", *row.values[1:]], f"{shown}, line {row.line}: {fault}")
            else:
                row.values[0] = text
                yield row


def input_files(path: Path, reading: Reading, scratch: Path) -> list[InputFile]:
    """A pipe can be read only once, so standard input or a named pipe is copied to `scratch`."""
    if path == STANDARD_STREAM or path.is_fifo():
        copy = scratch / (COPY_OF_STREAM + "".join(path.suffixes))
        stream = nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else path.open("rb")
        with stream as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        return [InputFile(copy, printable(str(path)))]
    return [InputFile(file, printable(str(file))) for file in find_inputs([path], reading)]


def mark_plain_text(
    files: list[InputFile], columns: Sequence[Column], reading: Reading
) -> list[InputFile]:
    """Among files of both kinds, --column and --keep apply to the tables alone."""
    if len(files) == 1 or all(column.name is None for column in columns):
        return files
    marked = [
        replace(file, lacks_columns=is_plain_text(file.path, columns[0].name, reading))
        for file in files
    ]
    return files if all(file.lacks_columns for file in marked) else marked


def report_bad_row(fault: str, on_error: OnError) -> None:
    if on_error == "stop":
        raise FileError(f"{fault.rstrip('.')}. With --on-error skip, such a row stays empty.")
    logger.warning("%s", fault)


def printable(name: str) -> str:
    """A file's name as valid Unicode, whatever bytes it has on the disk."""
    return name.encode(errors="surrogateescape").decode(errors="replace")
