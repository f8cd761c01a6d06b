"""The job's input, in blocks. It is read twice, so that a bad row is found before any work.

The first reading keeps a digest of each block, and the second checks each block against it.
That is how a job notices that its input is edited, before it writes a row of the new content.

A row's cost estimates the work that it takes: its text's length in characters, plus a few.
A fault is the reason why a row cannot be read. A share is a run of row groups of a Parquet file,
which a node of a cluster reads by itself.
"""

import hashlib
import json
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import groupby, islice
from pathlib import Path, PurePath
from typing import Any, NamedTuple, Self

import pyarrow as pa
from tqdm import tqdm

from koelmo.formats.errors import FileError
from koelmo.formats.folders import printable
from koelmo.formats.outputs.arrow_columns import ColumnType, as_string
from koelmo.formats.parquet import row_group_runs
from koelmo.formats.rows import Column, Row, text_column
from koelmo.formats.s3 import Location, S3Path
from koelmo.formats.tables import column_types, format_of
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
_ROWS_PER_SHARE = 50_000  # at least, where a file has them. Resuming a job depends on it.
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


class Planned(NamedTuple):
    """What the first reading keeps of a block."""

    digest: bytes
    cost: int


Blocks = dict[range, Planned]  # by their rows, in order


@dataclass
class InputSummary:
    rows: int = 0
    cost: int = 0
    faults: int = 0
    listed_faults: list[str] = field(default_factory=list)  # the first ones
    texts: int = 0  # the rows that can be read, and are not blank
    types: dict[str, ColumnType] = field(default_factory=dict)  # of the kept columns
    digest: str = ""  # of every row, as this version of koelmo reads it
    cost_done: int = 0  # of the rows that an earlier run wrote
    blocks_left: Blocks = field(default_factory=dict)

    @property
    def kept(self) -> dict[str, pa.DataType]:
        return {name: type_.result() for name, type_ in self.types.items()}

    def extended(self, later: "InputSummary") -> Self:
        self.rows += later.rows
        self.cost += later.cost
        self.faults += later.faults
        self.texts += later.texts
        self.listed_faults += later.listed_faults
        for name, type_ in self.types.items():
            type_.merge(later.types[name])
        self.digest = hashlib.sha256((self.digest + later.digest).encode()).hexdigest()
        self.blocks_left |= later.blocks_left
        return self


@dataclass(frozen=True)
class UnreadBlocks:
    """Blocks that are read by whoever iterates over them, on any node."""

    source: "Source"
    planned: Blocks

    def __iter__(self) -> Iterator[RowBlock]:
        return self.source.blocks(self.planned)


class Source:
    def __init__(
        self,
        request: Request,
        characters_per_block: int,
        rename: Callable[[str], str],
        scratch: Path,
    ) -> None:
        """`rename` gives a kept column's name in the output. Copies of input go to `scratch`."""
        self._request, self._characters_per_block = request, characters_per_block
        files = input_files(request.input, request.reading, scratch)
        self._is_folder = request.input != STANDARD_STREAM and request.input.is_dir()
        self._first_row = 0
        self._columns = [text_column(request.column), *(Column("--keep", k) for k in request.keep)]
        # The limit bounds a block's memory. Printing has never had it.
        self._longest = None if request.output == STANDARD_STREAM else LONGEST_TEXT
        self._kept_names = [*map(rename, request.keep), *[_FILE_COLUMN] * self._is_folder]
        for name in self._kept_names:
            if self._kept_names.count(name) > 1:
                raise JobError(f"--keep {name}: the output has a column of that name already")
        self._files = mark_plain_text(files, self._columns, request.reading)

    def fingerprint(self) -> str:
        """A hash of the files' names and bytes."""
        digest = hashlib.sha256()
        for file in self._files:
            digest.update(f"{self._name_within(file)!a} {file.checksum()}".encode())
        return digest.hexdigest()

    def check_unchanged(self, fingerprint: str) -> None:
        if any(file.is_gone() for file in self._files) or self.fingerprint() != fingerprint:
            raise _input_changed()

    def origins(self) -> list[Location]:
        return [file.in_store or file.path for file in self._files]

    def is_parquet(self) -> bool:
        return all(format_of(f.path, self._request.reading) == "parquet" for f in self._files)

    @cached_property
    def shares(self) -> list["Source"]:
        """A Parquet source in parts, whose rows are numbered from the files' metadata alone."""
        shares, first_row = [], 0
        for file in self._files:
            for rows in row_group_runs(file.path, _ROWS_PER_SHARE):
                shares.append(self._only(replace(file, share=rows), first_row))
                first_row += len(rows)
        return shares

    def unread(self, planned: Blocks, at_once: int) -> Iterator[UnreadBlocks]:
        """The blocks of a source that was scanned in shares, in groups of at most `at_once`."""
        starts = [share._first_row for share in self.shares]
        for after, within in groupby(planned, lambda rows: bisect_right(starts, rows.start)):
            share, blocks = self.shares[after - 1], list(within)
            [file] = share._files
            assert file.share is not None
            for group in (blocks[at : at + at_once] for at in range(0, len(blocks), at_once)):
                rest = replace(file, share=file.share[group[0].start - share._first_row :])
                yield UnreadBlocks(self._only(rest, group[0].start), {r: planned[r] for r in group})

    def scan(self, rows_done: int, max_faults: int | None) -> InputSummary:
        """Reads every row, and plans the blocks after the `rows_done` that an earlier run wrote.

        It lists the first `max_faults` bad rows, or all of them if that is None.
        """
        summary = InputSummary(types={name: ColumnType() for name in self._kept_names})
        types, digest = list(summary.types.values()), hashlib.sha256()

        def checked_rows() -> Iterator[Row]:
            rows = (row for file in self._files for row in self._noting_types(file, types))
            for row in tqdm(rows, "Checking", unit=" rows", leave=False, delay=1):
                summary.rows += 1
                summary.cost += _cost(row)
                digest.update(_content(row))
                summary.texts += bool(row.values[0].strip())
                if row.fault:
                    summary.faults += 1
                    if self._request.on_error == "stop":
                        report_bad_row(row.fault, "stop")
                    if max_faults is None or summary.faults <= max_faults:
                        summary.listed_faults.append(row.fault)
                yield row

        rows, done = checked_rows(), self._first_row + rows_done
        summary.cost_done = sum(map(_cost, islice(rows, rows_done)))
        for block in self._in_blocks(rows):
            numbers = range(done, done := done + len(block))
            summary.blocks_left[numbers] = Planned(_digest(block), sum(map(_cost, block)))
        summary.digest = digest.hexdigest()
        return summary

    def summary(self, scans: Iterable[InputSummary], max_faults: int | None) -> InputSummary:
        """From the scan of this source, or those of its shares. It logs the listed bad rows."""
        summary = reduce(InputSummary.extended, scans)
        for fault in summary.listed_faults[:max_faults]:
            report_bad_row(fault, "skip")
        if summary.rows and not summary.texts:
            advice = "If the texts are in another column, name it with --column."
            reason = next(iter(summary.listed_faults), advice)
            raise FileError(f"{self._request.input}: no row has a text. {reason}")
        return summary

    def blocks(self, planned: Blocks) -> Iterator[RowBlock]:
        """The same rows always share a block, so resuming a job does not change its output."""
        rows, read = ((f, row) for f in self._files for row in self._rows(f)), self._first_row
        for numbers, (digest, cost) in planned.items():
            try:
                placed = list(islice(rows, numbers.start - read, numbers.stop - read))
            except FileError as error:  # the first reading had none
                if isinstance(self._request.input, S3Path):  # the store itself may have failed
                    raise
                raise _input_changed() from error
            if _digest(block := [row for _, row in placed]) != digest:
                raise _input_changed()
            texts, *kept = map(list, zip(*(row.values for row in block), strict=True))
            tokens, errors = [row.tokens for row in block], [row.fault for row in block]
            places, read = [file.place(row) for file, row in placed], numbers.stop
            on_error = self._request.on_error
            yield RowBlock(numbers, texts, tokens, [*kept], errors, cost, places, on_error)

    def rows(self) -> Iterator[Row]:
        """A row's values are its text, and then the kept ones."""
        return (row for file in self._files for row in self._rows(file))

    def _only(self, file: InputFile, first_row: int) -> "Source":
        """A source of one file, for a node that may work in another folder."""
        part = copy(self)
        vars(part).pop("shares", None)
        part._files, part._first_row = [replace(file, path=file.path.resolve())], first_row
        return part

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
        if not self._is_folder:
            return "."
        return PurePath(file.name).relative_to(printable(str(self._request.input))).as_posix()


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
