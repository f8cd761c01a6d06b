"""The rows of files, folders, objects and standard input, as the batch job reads them."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from koelmo.formats.errors import FileError
from koelmo.formats.folders import STANDARD_STREAM, copy_of_pipe, printable
from koelmo.formats.parquet import parquet_rows
from koelmo.formats.rows import Column, Reading, Row, as_text, text_column
from koelmo.formats.s3 import Location, S3Path
from koelmo.formats.tables import find_inputs, format_of, is_plain_text, read_rows
from koelmo.service.batch.request import OnError

logger = logging.getLogger(__name__)

LONGEST_TEXT = 500_000  # characters


@dataclass(frozen=True)
class InputFile:
    path: Path  # where it can be read, more than once
    name: str  # as the user knows it
    lacks_columns: bool = False  # it is plain text, and the columns are those of other files
    is_named: bool = True  # a chat that was found in a folder gives its lines, as any text file
    in_store: S3Path | None = None  # the object that `path` is, or is a copy of
    etag: str = ""  # that object's, from before it was read
    share: range | None = None  # of a Parquet file, the only rows to read

    def place(self, row: Row) -> str:
        shown = "standard input" if self.name == str(STANDARD_STREAM) else self.name
        return f"{shown}, {row.place or f'line {row.line}'}"

    def rows(
        self, columns: Sequence[Column], reading: Reading, longest: int | None = LONGEST_TEXT
    ) -> Iterator[Row]:
        """The first value is always a string. A bad row's is empty, and its fault says where."""
        asked = [text_column(None)] if self.lacks_columns else columns
        for row in self._read(asked, reading):
            row.values.extend([None] * (len(columns) - len(asked)))
            text, fault = as_text(row.values[0]), row.fault
            if longest and len(text) > longest:
                fault = f"its text is longer than the limit of {longest:,} characters"
            if fault:
                yield Row(row.line, ["", *row.values[1:]], f"{self.place(row)}: {fault}")
            else:
                row.values[0] = text
                yield row

    def _read(self, columns: Sequence[Column], reading: Reading) -> Iterator[Row]:
        try:
            if self.share is None:
                yield from read_rows(self.path, columns, reading, finds_chats=self.is_named)
            else:
                yield from parquet_rows(self.path, columns, self.share)
        except FileError as error:  # it may name a copy
            raise FileError(str(error).replace(str(self.path), self.name)) from error

    def checksum(self) -> str:
        if self.in_store:
            return self.etag
        try:
            with self.path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            raise FileError(f"{self.name}: cannot be read ({error.strerror})") from error

    def is_gone(self) -> bool:
        """An object that was replaced is gone too."""
        try:
            return self.in_store.etag() != self.etag if self.in_store else not self.path.exists()
        except FileNotFoundError:
            return True


def input_files(path: Location, reading: Reading, scratch: Path) -> list[InputFile]:
    if isinstance(path, S3Path):
        return _objects(path, reading, scratch)
    if copy := copy_of_pipe(path, scratch):
        return [InputFile(copy, printable(path))]
    files = find_inputs([path], reading)
    return [InputFile(file, printable(file), is_named=file == path) for file in files]


def _objects(path: S3Path, reading: Reading, scratch: Path) -> list[InputFile]:
    """Parquet is read where it is. The other readers go over a file many times, so it is copied."""
    path.check_store()
    files = []
    try:
        # An `S3Path` has what the search of a folder and the Parquet reader use of a `Path`.
        for number, readable in enumerate(find_inputs([cast(Path, path)], reading)):
            found = cast(S3Path, readable)
            etag = found.etag()
            if format_of(readable, reading) != "parquet":
                found.copy_to(readable := scratch / f"{number}-{found.name[-60:]}")
            file = InputFile(readable, str(found), is_named=found == path)
            files.append(replace(file, in_store=found, etag=etag))
    except OSError as error:
        raise FileError(f"{path}: cannot be read ({error.strerror or error})") from error
    return files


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
