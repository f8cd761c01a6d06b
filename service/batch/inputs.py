"""The rows of files, folders and standard input, as the batch job reads them."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from koelmo.formats.errors import FileError
from koelmo.formats.folders import STANDARD_STREAM, copy_of_pipe, printable
from koelmo.formats.rows import Column, Reading, Row, as_text, text_column
from koelmo.formats.tables import find_inputs, is_plain_text, read_rows
from koelmo.service.batch.request import OnError

logger = logging.getLogger(__name__)

LONGEST_TEXT = 500_000  # characters


@dataclass(frozen=True)
class InputFile:
    path: Path  # where it can be read, more than once
    name: str  # as the user knows it
    lacks_columns: bool = False  # it is plain text, and the columns are those of other files
    is_named: bool = True  # a chat that was found in a folder gives its lines, as any text file

    def place(self, row: Row) -> str:
        shown = "standard input" if self.name == str(STANDARD_STREAM) else self.name
        return f"{shown}, {row.place or f'line {row.line}'}"

    def rows(
        self, columns: Sequence[Column], reading: Reading, longest: int | None = LONGEST_TEXT
    ) -> Iterator[Row]:
        """The first value is always a string. A bad row's is empty, and its fault says where."""
        asked = [text_column(None)] if self.lacks_columns else columns
        for row in read_rows(self.path, asked, reading, finds_chats=self.is_named):
            row.values.extend([None] * (len(columns) - len(asked)))
            text, fault = as_text(row.values[0]), row.fault
            if longest and len(text) > longest:
                fault = f"its text is longer than the limit of {longest:,} characters"
            if fault:
                yield Row(row.line, ["", *row.values[1:]], f"{self.place(row)}: {fault}")
            else:
                row.values[0] = text
                yield row


def input_files(path: Path, reading: Reading, scratch: Path) -> list[InputFile]:
    if copy := copy_of_pipe(path, scratch):
        return [InputFile(copy, printable(path))]
    files = find_inputs([path], reading)
    return [InputFile(file, printable(file), is_named=file == path) for file in files]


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
