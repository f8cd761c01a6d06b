"""The job's input, in blocks. It is read twice, so that a bad row is found before any work.

The first reading keeps a digest of each block, and the second checks each block against it.
That is how a job notices that its input is edited, before it writes a row of the new content.

A row's cost estimates the work that it takes: its text's length in characters, plus a few.
A fault is the reason why a row cannot be read.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from tqdm import tqdm

from koelmo.formats.errors import FileError
from koelmo.formats.folders import printable
from koelmo.formats.outputs.arrow_columns import ColumnType, as_string
from koelmo.formats.rows import Column, Row, text_column
from koelmo.formats.tables import column_types
from koelmo.service.batch.inputs import (
    LONGEST_TEXT,
    InputFile,
    input_files,
    mark_plain_text,
    report_bad_row,
)
from koelmo.service.batch.request import STANDARD_STREAM, JobError, OnError, Request

_ROW_COST = 4  # added to each text's length, so that blank rows also fill a block
_ROWS_PER_TYPE_CHECK = 4096
_FILE_COLUMN = "file"


@dataclass(frozen=True)
class RowBlock:
    """Consecutive rows, about a second of work."""

    rows: range
    texts: list[str]
    tokens: list[list[str] | None]  # the file's own, if it has them
    kept: list[Sequence[Any]]  # the values of each --keep column
    errors: list[str | None]
    cost: int
    places: list[str]  # each row's file and line
    on_error: OnError


@dataclass
class InputSummary:
    rows: int = 0
    cost: int = 0
    faults: int = 0
    first_fault: str = ""
    texts: int = 0  # the rows that can be read, and are not blank
    kept: dict[str, pa.DataType] = field(default_factory=dict)
    digest: str = ""  # of every row, as this version of koelmo reads it
    cost_done: int = 0  # of the rows that an earlier run wrote
    blocks_left: dict[range, bytes] = field(default_factory=dict)  # the digest of each


class Source:
    def __init__(
        self,
        request: Request,
        characters_per_block: int,
        rename: Callable[[str], str],
        scratch: Path,
    ) -> None:
        """`rename` gives a kept column's name in the output. Standard input goes to `scratch`."""
        self._request, self._characters_per_block = request, characters_per_block
        self._is_folder = request.input != STANDARD_STREAM and request.input.is_dir()
        self._columns = [text_column(request.column), *(Column("--keep", k) for k in request.keep)]
        # The limit bounds a block's memory. Printing has never had it.
        self._longest = None if request.output == STANDARD_STREAM else LONGEST_TEXT
        self._kept_names = [*map(rename, request.keep), *[_FILE_COLUMN] * self._is_folder]
        for name in self._kept_names:
            if self._kept_names.count(name) > 1:
                raise JobError(f"--keep {name}: the output has a column of that name already")
        files = input_files(request.input, request.reading, scratch)
        self._files = mark_plain_text(files, self._columns, request.reading)

    def fingerprint(self) -> str:
        """A hash of the files' names and bytes."""
        digest = hashlib.sha256()
        for file in self._files:
            try:
                with file.path.open("rb") as stream:
                    content = hashlib.file_digest(stream, "sha256").hexdigest()
            except OSError as error:
                raise FileError(f"{file.name}: cannot be read ({error.strerror})") from error
            digest.update(f"{self._name_within(file)!a} {content}".encode())
        return digest.hexdigest()

    def check_unchanged(self, fingerprint: str) -> None:
        if not all(file.path.exists() for file in self._files) or self.fingerprint() != fingerprint:
            raise _input_changed()

    def summary(self, rows_done: int, max_faults_logged: int | None) -> InputSummary:
        """Reads every row, and plans the blocks after the `rows_done` that an earlier run wrote.

        It logs the first `max_faults_logged` bad rows, or all of them if that is None.
        """
        summary, digest = InputSummary(), hashlib.sha256()
        types = [ColumnType() for _ in self._kept_names]

        def checked_rows() -> Iterator[Row]:
            rows = (row for file in self._files for row in self._noting_types(file, types))
            for row in tqdm(rows, "Checking", unit=" rows", leave=False, delay=1):
                summary.rows += 1
                summary.cost += _cost(row)
                digest.update(_content(row))
                summary.texts += bool(row.values[0].strip())
                if row.fault:
                    summary.first_fault = summary.first_fault or row.fault
                    summary.faults += 1
                    if max_faults_logged is None or summary.faults <= max_faults_logged:
                        report_bad_row(row.fault, self._request.on_error)
                yield row

        rows = checked_rows()
        summary.cost_done = sum(map(_cost, islice(rows, rows_done)))
        for block in self._in_blocks(rows):
            numbers = range(rows_done, rows_done := rows_done + len(block))
            summary.blocks_left[numbers] = _digest(block)
        if summary.rows and not summary.texts:
            reason = (
                summary.first_fault or "If the texts are in another column, name it with --column."
            )
            raise FileError(f"{self._request.input}: no row has a text. {reason}")
        summary.kept = {name: t.result() for name, t in zip(self._kept_names, types, strict=True)}
        summary.digest = digest.hexdigest()
        return summary

    def blocks(self, summary: InputSummary) -> Iterator[RowBlock]:
        """The same rows always share a block, so resuming a job does not change its output."""
        first_row = next((numbers.start for numbers in summary.blocks_left), 0)
        rows = islice(((f, row) for f in self._files for row in self._rows(f)), first_row, None)
        for numbers, digest in summary.blocks_left.items():
            try:
                placed = list(islice(rows, len(numbers)))
            except FileError as error:  # the first reading had none
                raise _input_changed() from error
            if _digest(block := [row for _, row in placed]) != digest:
                raise _input_changed()
            texts, *kept = map(list, zip(*(row.values for row in block), strict=True))
            tokens, errors = [row.tokens for row in block], [row.fault for row in block]
            cost, places = sum(map(_cost, block)), [file.place(row) for file, row in placed]
            on_error = self._request.on_error
            yield RowBlock(numbers, texts, tokens, [*kept], errors, cost, places, on_error)

    def rows(self) -> Iterator[Row]:
        """A row's values are its text, and then the kept ones."""
        return (row for file in self._files for row in self._rows(file))

    def _in_blocks(self, rows: Iterable[Row]) -> Iterator[list[Row]]:
        block, cost = list[Row](), 0
        for row in rows:
            block.append(row)
            if (cost := cost + _cost(row)) >= self._characters_per_block:
                yield block
                block, cost = [], 0
        if block:
            yield block

    def _noting_types(self, file: InputFile, types: list[ColumnType]) -> Iterator[Row]:
        """Yields the file's rows, and updates the kept columns' `types` from their values."""
        rows = self._rows(file)
        some = list(islice(rows, _ROWS_PER_TYPE_CHECK))
        declared = column_types(file.path, self._columns, self._request.reading) if some else None
        while some:
            for place, type_ in enumerate(types, 1):
                stated = declared[place] if declared and place < len(declared) else None
                type_.update([row.values[place] for row in some], stated)
            yield from some
            some = list(islice(rows, _ROWS_PER_TYPE_CHECK))

    def _rows(self, file: InputFile) -> Iterator[Row]:
        origin = [self._name_within(file)] * self._is_folder
        for row in file.rows(self._columns, self._request.reading, self._longest):
            row.values.extend(origin)
            yield row

    def _name_within(self, file: InputFile) -> str:
        root = self._request.input if self._is_folder else file.path
        return printable(file.path.relative_to(root).as_posix())


def _cost(row: Row) -> int:
    return len(row.values[0]) + _ROW_COST


_as_json = json.JSONEncoder(default=as_string).encode


def _content(row: Row) -> bytes:
    """A fault's wording is left out, since it holds the path as the user typed it."""
    return _as_json([row.values, row.tokens, bool(row.fault)]).encode()


def _digest(rows: list[Row]) -> bytes:
    return hashlib.sha256(b"".join(map(_content, rows))).digest()


def _input_changed() -> JobError:
    return JobError(
        "the input changed while the job ran. Restore it and pass --resume, "
        "or pass --overwrite to start again."
    )
