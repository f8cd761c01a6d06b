"""The job's input. It is read twice, so that a bad row is found before any work is done."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from tqdm import tqdm

from koelmo.formats.errors import FileError
from koelmo.formats.outputs.layout import OWN_COLUMNS
from koelmo.formats.rows import Column, Row, as_text, text_column
from koelmo.formats.tables import SUFFIXES, column_types, read_rows
from koelmo.formats.text import find_files
from koelmo.service.batch.request import STANDARD_INPUT, JobError, Request

logger = logging.getLogger(__name__)

LONGEST_TEXT = 500_000  # characters
_ROW_COST = 4  # in characters, so that blank rows also fill a block
_FAULTS_LISTED = 20
_ROWS_PER_TYPE_CHECK = 4096
_FILE_COLUMN = "file"


@dataclass
class RowBlock:
    """Consecutive rows, about a second of work."""

    first_row: int
    texts: list[str] = field(default_factory=list)
    tokens: list[list[str] | None] = field(default_factory=list)  # the file's own
    kept: list[list[Any]] = field(default_factory=list)  # by row
    errors: list[str | None] = field(default_factory=list)
    cost: int = 0


@dataclass
class InputSummary:
    rows: int = 0
    cost: int = 0
    faults: int = 0
    kept: dict[str, pa.DataType] = field(default_factory=dict)


class Source:
    def __init__(self, request: Request, path: Path) -> None:
        """`path` is the request's input, or the file that holds what standard input gave."""
        self._request, self._root, self._is_folder = request, path, path.is_dir()
        self.files = find_files([path], SUFFIXES)
        self._columns = [text_column(request.column), *(Column("--keep", k) for k in request.keep)]
        self._kept_names = [*request.keep, *[_FILE_COLUMN] * self._is_folder]
        for name in self._kept_names:
            if name in OWN_COLUMNS or self._kept_names.count(name) > 1:
                raise JobError(f"--keep {name}: the output has a column of that name already")

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for file in self.files:
            with file.open("rb") as stream:
                content = hashlib.file_digest(stream, "sha256").hexdigest()
            digest.update(f"{self._name_within(file)!a} {content}".encode())
        return digest.hexdigest()

    def summary(self) -> InputSummary:
        summary = InputSummary(kept=dict.fromkeys(self._kept_names, pa.null()))
        for file in self.files:
            rows = iter(tqdm(self._rows(file), "Checking", unit=" rows", leave=False, delay=1))
            while some := list(islice(rows, _ROWS_PER_TYPE_CHECK)):
                self._count(some, summary)
                declared = column_types(file, self._columns, self._request.reading) or []
                for place, (name, so_far) in enumerate(summary.kept.items(), 1):
                    values = [row.values[place] for row in some]
                    found = declared[place] if place < len(declared) else _type_of(values)
                    summary.kept[name] = _common_type(so_far, found)
        return summary

    def blocks(self, cost: int, first_row: int = 0) -> Iterator[RowBlock]:
        """The same rows always travel together, so a resumed job repeats an unbroken one."""
        rows = (row for file in self.files for row in self._rows(file))
        block = RowBlock(first_row)
        for row in islice(rows, first_row, None):
            block.texts.append(row.values[0])
            block.tokens.append(row.tokens)
            block.kept.append(row.values[1:])
            block.errors.append(row.fault)
            block.cost += len(row.values[0]) + _ROW_COST
            if block.cost >= cost:
                yield block
                block = RowBlock(block.first_row + len(block.texts))
        if block.texts:
            yield block

    def _count(self, rows: list[Row], summary: InputSummary) -> None:
        summary.rows += len(rows)
        summary.cost += sum(len(row.values[0]) + _ROW_COST for row in rows)
        for fault in (row.fault for row in rows if row.fault):
            if self._request.on_error == "stop":
                raise FileError(
                    f"{fault.rstrip('.')}. With --on-error skip, such a row stays empty."
                )
            if (faults := summary.faults + 1) <= _FAULTS_LISTED or self._request.format in (
                "npy",
                "hdf5",
            ):
                logger.warning("%s", fault)
            summary.faults = faults

    def _rows(self, file: Path) -> Iterator[Row]:
        shown = "standard input" if self._request.input == STANDARD_INPUT else _printable(str(file))
        origin = [self._name_within(file)] * self._is_folder
        for row in read_rows(file, self._columns, self._request.reading):
            value, *kept = row.values
            text, fault = as_text(value), row.fault
            if isinstance(value, list | dict | bytes):
                fault = f"its text is a {type(value).__name__}, not a string"
            elif len(text) > LONGEST_TEXT:
                fault = f"its text is longer than the limit of {LONGEST_TEXT:,} characters"
            if fault:
                yield Row(row.line, ["", *kept, *origin], f"{shown}, line {row.line}: {fault}")
            else:
                yield Row(row.line, [text, *kept, *origin], None, row.tokens)

    def _name_within(self, file: Path) -> str:
        return _printable(file.relative_to(self._root).as_posix())


def _printable(name: str) -> str:
    return name.encode(errors="surrogateescape").decode(errors="replace")


def _type_of(values: list[Any]) -> pa.DataType:
    """Text for what no one type holds unchanged: mixed kinds, JSON objects, huge integers."""
    kinds = {type(value) for value in values if value is not None}
    if any(map(_holds_object, values)) or (len(kinds) > 1 and kinds != {int, float}):
        return pa.string()
    try:
        return pa.array(values).type
    except (pa.ArrowException, OverflowError):
        return pa.string()


def _holds_object(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_holds_object, value)))


def _common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    try:
        schemas = [pa.schema({"value": type_}) for type_ in (one, other)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()
