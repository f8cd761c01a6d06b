"""Any file of texts as rows. The first column that is asked for is the text."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from koelmo.formats.delimited import delimited_records
from koelmo.formats.errors import FileError
from koelmo.formats.header import Record, choose_columns, find_header, rows_under_header
from koelmo.formats.rows import Column, Format, Reading, Row
from koelmo.formats.sheets import sheet_records
from koelmo.formats.tagged import conllu_sentences
from koelmo.formats.text import COMPRESSIONS, NOT_TEXT, UNDECODABLE, marked_lines

_FORMAT_OF_SUFFIX: dict[str, Format] = {
    ".txt": "text",
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
    ".conllu": "conllu",
}
SUFFIXES = tuple(suffix + more for suffix in _FORMAT_OF_SUFFIX for more in ("", *COMPRESSIONS))
_OBJECTS_SEARCHED = 1000
_LONG_NUMBER = re.compile(r"[0-9]{19}")
_PARQUET_ROWS_PER_CHUNK = 1024


def _suffix(path: Path) -> str:
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSIONS else name.suffix


def is_table(path: Path) -> bool:
    return _FORMAT_OF_SUFFIX.get(_suffix(path), "text") != "text"


def format_of(path: Path, reading: Reading) -> Format:
    suffix = _suffix(path)
    if found := reading.format or _FORMAT_OF_SUFFIX.get(suffix or ".txt"):
        return found
    known = ", ".join(dict.fromkeys(_FORMAT_OF_SUFFIX.values()))
    raise FileError(
        f"{path}: {suffix} is not a known kind of file. Name one with --format: {known}."
    )


def read_rows(path: Path, columns: Sequence[Column], reading: Reading) -> Iterator[Row]:
    """One row for each of the file's, in order. One that cannot be read says why in `fault`."""
    kind = format_of(path, reading)
    # NSMC, and Excel's "Unicode text", are tables in .txt files.
    if kind == "text" and (len(columns) > 1 or columns[0].name is not None):
        kind = "tsv"
    match kind:
        case "text":
            return _lines(path, columns[0], reading)
        case "jsonl":
            return _objects(path, columns, reading.encoding)
        case "parquet":
            return _parquet(path, columns)
        case "conllu":
            return _conllu(path, columns, reading.encoding)
        case "xlsx":
            records: Iterator[Record] = iter(sheet_records(path, reading.sheet, columns[0]))
        case "csv" | "tsv":
            separator = "," if kind == "csv" else "\t"
            records = delimited_records(path, reading.encoding, separator, columns[0])
    return rows_under_header(path, records, columns, has_header=reading.header)


def filled_rows(path: Path, columns: Sequence[Column], reading: Reading) -> Iterator[Row]:
    """Where no row needs to keep its place: blank ones are dropped, faulty ones refused."""
    for row in read_rows(path, columns, reading):
        if row.fault:
            raise FileError(f"{path}, line {row.line}: {row.fault}")
        if any(value is not None and str(value).strip() for value in row.values):
            yield row


def column_types(
    path: Path, columns: Sequence[Column], reading: Reading
) -> list[pa.DataType] | None:
    """The types that the file declares, if it is of a kind that does."""
    if format_of(path, reading) != "parquet":
        return None
    schema = pq.read_schema(path)
    return [schema.types[place] for place in choose_columns(path, schema.names, columns)]


def _lines(path: Path, column: Column, reading: Reading) -> Iterator[Row]:
    for number, line in enumerate(marked_lines(path, reading.encoding), 1):
        line = line.rstrip("\n")
        cells = line.split("\t") if number == 1 and reading.format is None else []
        if len(cells) > 1 and find_header([Record(1, cells)], column):
            raise FileError(
                f"{path}: starts like a table, with the columns {', '.join(map(repr, cells))}. "
                f"Name one with {column.flag}, or pass --format text to read whole lines."
            )
        yield Row(number, [None], NOT_TEXT) if UNDECODABLE in line else Row(number, [line])


def _objects(path: Path, columns: Sequence[Column], encoding: str | None) -> Iterator[Row]:
    def parsed() -> Iterator[tuple[int, dict[str, Any], str | None]]:
        for number, line in enumerate(marked_lines(path, encoding), 1):
            try:
                value = orjson.loads(line) if line.strip() else {}
            except orjson.JSONDecodeError as error:
                yield number, {}, NOT_TEXT if UNDECODABLE in line else f"is not JSON ({error.msg})"
                continue
            if _LONG_NUMBER.search(line):  # orjson rounds an integer past 64 bits
                value = json.loads(line)
            value = {"text": value} if isinstance(value, str) else value
            yield (
                (number, value, None)
                if isinstance(value, dict)
                else (number, {}, "is not a JSON object")
            )

    names = list(
        {name: None for _, value, _ in islice(parsed(), _OBJECTS_SEARCHED) for name in value}
    )
    keys = [names[place] for place in choose_columns(path, names, columns)] if names else []
    for number, value, fault in parsed():
        if value and not keys:
            keys = [list(value)[place] for place in choose_columns(path, list(value), columns)]
        if value and keys[0] not in value:
            fault = f"has no field {keys[0]!r}"
        if fault or not value:
            yield Row.empty(number, columns, fault)
        else:
            yield Row(number, [value.get(key) for key in keys])


def _parquet(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = file.schema_arrow.names
            chosen = [names[place] for place in choose_columns(path, names, columns)]
            number = 0
            for batch in file.iter_batches(
                _PARQUET_ROWS_PER_CHUNK, columns=list(dict.fromkeys(chosen))
            ):
                for values in zip(*(batch[name].to_pylist() for name in chosen), strict=True):
                    yield Row(number := number + 1, list(values))
    except (pa.ArrowException, OSError) as error:
        raise FileError(f"{path}: cannot be read as Parquet ({error})") from error


def _conllu(path: Path, columns: Sequence[Column], encoding: str | None) -> Iterator[Row]:
    """Further columns are comments, such as `sent_id`."""
    top = islice(conllu_sentences(path, encoding), _OBJECTS_SEARCHED)
    names = list({"text": None} | {name: None for sentence in top for name in sentence.about})
    keys = (
        [names[place] for place in choose_columns(path, names, columns)[1:]] if columns[1:] else []
    )
    for sentence in conllu_sentences(path, encoding):
        values = [" ".join(sentence.tokens), *map(sentence.about.get, keys)]
        yield Row(sentence.line, values, sentence.fault, sentence.tokens)
