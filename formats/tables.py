"""Any file of texts as rows. The first column that is asked for is the text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import get_args

import pyarrow as pa

from koelmo.formats.delimited import delimited_records
from koelmo.formats.documents.chats import is_chat
from koelmo.formats.documents.kinds import DOCUMENTS, FORMAT_OF_DOCUMENT, REFUSED, document_rows
from koelmo.formats.errors import FileError
from koelmo.formats.folders import find_files
from koelmo.formats.header import (
    ROWS_SEARCHED,
    Record,
    choose_columns,
    find_header,
    rows_under_header,
)
from koelmo.formats.lines import disguise_of, line_rows, starts_with_header
from koelmo.formats.objects import json_rows
from koelmo.formats.parquet import parquet_rows, parquet_types
from koelmo.formats.rows import Column, Format, Reading, Row, as_text, text_column
from koelmo.formats.sheets import sheet_records
from koelmo.formats.tagged import conllu_sentences
from koelmo.formats.text import COMPRESSIONS, marked_lines, read_lines

FORMAT_OF_SUFFIX: dict[str, Format] = {
    ".txt": "text",
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
    ".conllu": "conllu",
}
# In a folder, a .json file beside files of other kinds usually describes them.
JSON_SUFFIXES = tuple(f".json{more}" for more in ("", *COMPRESSIONS))
SUFFIXES = tuple(
    suffix + more
    for suffix in FORMAT_OF_SUFFIX
    if suffix != ".json"
    for more in ("", *COMPRESSIONS)
)
_SENTENCES_SEARCHED = 1000


def find_inputs(paths: Iterable[Path], reading: Reading | None = None) -> list[Path]:
    """The named files, and the readable ones under each named folder."""
    if reading and reading.format == "json":
        return find_files(paths, JSON_SUFFIXES, fallback=SUFFIXES)
    return find_files(paths, SUFFIXES, fallback=JSON_SUFFIXES)


def suffix_of(path: Path) -> str:
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSIONS else name.suffix


def is_table(path: Path) -> bool:
    return FORMAT_OF_SUFFIX.get(suffix_of(path), "text") != "text"


def is_document(path: Path, reading: Reading) -> bool:
    """Subtitles and chats count too. A text file is a chat only by its export's header."""
    if reading.format:
        return reading.format in DOCUMENTS
    if suffix_of(path) in (".txt", ""):
        return is_chat(path, reading.encoding)
    return suffix_of(path) in FORMAT_OF_DOCUMENT or suffix_of(path) in REFUSED


def is_plain_text(path: Path, column: str | None, reading: Reading) -> bool:
    """Whether a file has no columns, so that a --column given for several files passes it by."""
    if reading.format is not None or is_table(path) or suffix_of(path) in FORMAT_OF_DOCUMENT:
        return reading.format == "text"
    top = list(islice(marked_lines(path, reading.encoding), ROWS_SEARCHED))
    if not reading.header:
        return disguise_of(top, text_column(None)) is None
    if top and starts_with_header(top[0], text_column(None)):
        return False
    return column is None or not _has_column(path, text_column(column), reading.encoding)


def _has_column(path: Path, column: Column, encoding: str | None) -> bool:
    """Whether a text file is a table whose header names the column."""
    top = list(islice(delimited_records(path, encoding, "\t", column), ROWS_SEARCHED))
    if not (header := find_header(top, column)):
        return False
    # In prose, one line may happen to be the name.
    as_wide = sum(len(record.cells) == len(header.cells) for record in top)
    return (
        header is top[0]
        if len(header.cells) == 1
        else 2 * as_wide > sum(bool(r.filled()) for r in top)
    )


def format_of(path: Path, reading: Reading) -> Format:
    suffix = suffix_of(path)
    if found := reading.format or (FORMAT_OF_SUFFIX | FORMAT_OF_DOCUMENT).get(suffix or ".txt"):
        return found
    if advice := REFUSED.get(suffix):
        raise FileError(f"{path}: {suffix} files are not read. {advice}.")
    known = ", ".join(get_args(Format))
    raise FileError(
        f"{path}: {suffix} is not a known kind of file. Name one with --format: {known}."
    )


def read_rows(
    path: Path, columns: Sequence[Column], reading: Reading, *, finds_chats: bool = True
) -> Iterator[Row]:
    """Every row of the file, in order. A row that cannot be read says why in `fault`."""
    kind = format_of(path, reading)
    if kind == "text" and finds_chats and is_document(path, reading):
        kind = "kakaotalk"
    # NSMC, and Excel's "Unicode text", are tables in .txt files.
    if kind == "text" and (len(columns) > 1 or columns[0].name is not None):
        kind = "tsv"
    match kind:
        case "text":
            return line_rows(path, columns[0], reading)
        case "jsonl" | "json":
            return json_rows(path, columns, reading.encoding, lines=kind == "jsonl")
        case "parquet":
            return parquet_rows(path, columns)
        case "conllu":
            return _conllu(path, columns, reading.encoding)
        case "xlsx":
            records: Iterator[Record] = iter(sheet_records(path, reading.sheet, columns[0]))
        case "csv" | "tsv":
            separator = "," if kind == "csv" else "\t"
            records = delimited_records(path, reading.encoding, separator, columns[0])
        case _:
            return document_rows(path, kind, columns, reading.encoding)
    return rows_under_header(path, records, columns, has_header=reading.header)


def filled_rows(path: Path, columns: Sequence[Column], reading: Reading) -> Iterator[Row]:
    """The rows that are not blank. Raises at the first row that cannot be read."""
    for row in read_rows(path, columns, reading):
        if row.fault:
            raise FileError(f"{path}, {row.place or f'line {row.line}'}: {row.fault}")
        if any(as_text(value).strip() for value in row.values):
            yield row


def text_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """The lines of a text file, or of a document's rows."""
    if not is_document(path, reading := Reading(encoding=encoding)):
        return read_lines(path, encoding)
    rows = filled_rows(path, [text_column(None)], reading)
    return (line for row in rows for line in row.values[0].split("\n"))


def column_types(
    path: Path, columns: Sequence[Column], reading: Reading
) -> list[pa.DataType] | None:
    """The types that the file declares, if it is of a kind that does."""
    return parquet_types(path, columns) if format_of(path, reading) == "parquet" else None


def _conllu(path: Path, columns: Sequence[Column], encoding: str | None) -> Iterator[Row]:
    """Further columns are comments, such as `sent_id`."""
    keys = []
    if columns[1:]:
        top = islice(conllu_sentences(path, encoding), _SENTENCES_SEARCHED)
        names = list({"text": None} | {name: None for each in top for name in each.metadata})
        keys = [names[at] for at in choose_columns(path, names, columns, has_header=False)[1:]]
    for sentence in conllu_sentences(path, encoding):
        values = [" ".join(sentence.tokens), *map(sentence.metadata.get, keys)]
        yield Row(sentence.line, values, sentence.fault, sentence.tokens)
