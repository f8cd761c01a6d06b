"""JSON Lines and JSON files as rows, one row per object."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import orjson

from koelmo.formats.errors import FileError
from koelmo.formats.header import choose_columns, columns_matching
from koelmo.formats.rows import Column, Row, typed_row
from koelmo.formats.text import NOT_TEXT, UNDECODABLE, marked_lines

_OBJECTS_SEARCHED = 1000
# orjson rounds an integer past 64 bits, and refuses the NaN that Python writes for a missing value.
_BEYOND_ORJSON = re.compile(r"[0-9]{19}|NaN|Infinity")
_ARRAY_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
_SPACE = re.compile(r"\s*")
_PUNCTUATION = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()

_Item = tuple[int, str]  # a JSON value as it is written, and the line where it starts
_Parsed = tuple[int, dict[str, Any], str | None]  # a line, an object and a fault


def json_rows(
    path: Path, columns: Sequence[Column], encoding: str | None, *, lines: bool
) -> Iterator[Row]:
    """JSON Lines, an array, an object that wraps an array, or objects one after another.

    `lines` is what the file's name says. Its first lines overrule that: Spark, for one, writes
    JSON Lines to .json files.
    """
    top = list(islice(filter(str.strip, marked_lines(path, encoding)), 2))
    if lines:
        lines = not _ARRAY_OF_OBJECTS.match("".join(top))
    else:
        lines = len(top) == 2 and _parse(1, top[0])[2] is None
    if lines:
        return _rows(path, columns, enumerate(marked_lines(path, encoding), 1))
    text = "".join(marked_lines(path, encoding))
    try:
        spans = _record_spans(path, text, columns[0])
    except json.JSONDecodeError as error:
        raise FileError.at(path, error.lineno, f"is not JSON ({error.msg})") from None
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path}: cannot be read as JSON ({error})") from None
    items = _items(text, spans)
    if columns[0].every and text.lstrip().startswith("{") and spans[0][0] > text.index("{"):
        ends = [0, *chain.from_iterable(spans), len(text)]
        wrapper = "null".join(text[a:b] for a, b in zip(ends[::2], ends[1::2], strict=True))
        items = chain(items, [(1, wrapper)])  # it may hold text too, such as a title
    return _rows(path, columns, items)


def _record_spans(path: Path, text: str, column: Column) -> list[tuple[int, int]]:
    spans = list(_values(text, 0, len(text), _SPACE))
    if len(spans) != 1 or text[spans[0][0]] not in "[{":
        return spans
    members = _members(text, spans[0])
    if text[spans[0][0]] == "[":
        return members
    values = {
        json.loads(text[slice(*key)]): v for key, v in zip(members[::2], members[1::2], strict=True)
    }
    names = list(values)
    named = [names[place] for place in columns_matching(names, column)]
    if any(text[values[name][0]] == '"' for name in named):
        return spans  # a single record
    arrays = {name: _members(text, span) for name, span in values.items() if text[span[0]] == "["}
    records = [name for name, items in arrays.items() if items and text[items[0][0]] == "{"]
    if column.every and records:
        return [span for name in records for span in arrays[name]]
    if len(records) > 1:
        raise FileError(
            f"{path}: holds several arrays of objects: {', '.join(map(repr, records))}. "
            "Save the one to read as a file of its own."
        )
    return arrays[records[0]] if records else spans


def _members(text: str, span: tuple[int, int]) -> list[tuple[int, int]]:
    """Of a valid array, its items. Of a valid object, its keys and values in turn."""
    return list(_values(text, span[0] + 1, span[1] - 1, _PUNCTUATION))


def _values(text: str, at: int, end: int, gap: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    while (skipped := gap.match(text, at)) and (start := skipped.end()) < end:
        _, at = _DECODER.raw_decode(text, start)
        yield start, at


def _items(text: str, spans: list[tuple[int, int]]) -> Iterator[_Item]:
    line, counted = 1, 0
    for start, end in spans:
        line += text.count("\n", counted, start)
        counted = start
        yield line, text[start:end]


def _parse(line: int, text: str) -> _Parsed:
    if UNDECODABLE in text:
        return line, {}, NOT_TEXT
    try:
        if _BEYOND_ORJSON.search(text):
            value = json.loads(
                text, parse_constant=lambda c: None if math.isnan(float(c)) else float(c)
            )
            json.dumps(value, ensure_ascii=False).encode()  # refuses half of a surrogate pair
        else:
            value = orjson.loads(text) if text.strip() else None
    except (ValueError, RecursionError) as error:
        fault = f"is not JSON ({getattr(error, 'msg', error)})"
    else:
        value = {"text": value} if isinstance(value, str) else value
        if value is None or isinstance(value, dict):
            return line, value or {}, None
        fault = "is not a JSON object"
    if line == 1 and (text.strip() == "{" or text.lstrip().startswith("[")):
        fault += ". If the file is one JSON document, pass --format json"
    return line, {}, fault


def _rows(path: Path, columns: Sequence[Column], items: Iterator[_Item]) -> Iterator[Row]:
    parsed = (_parse(*item) for item in items)
    if columns[0].every:
        for line, value, fault in parsed:
            yield Row(line, list(value.values()) or [None], fault, names=list(value))
        return
    if any("." in (column.name or "") for column in columns):
        parsed = ((line, _with_inner_fields(value), fault) for line, value, fault in parsed)
    top = list(islice(parsed, _OBJECTS_SEARCHED))

    def chosen(names: list[str]) -> list[str]:
        return [names[place] for place in choose_columns(path, names, columns, has_header=False)]

    names = list({name: None for _, value, _ in top for name in value})
    keys = chosen(names) if names else []
    for line, value, fault in chain(top, parsed):
        if value and not keys:
            keys = chosen(list(value))
        if value and keys[0] not in value:
            fault = f"has no field {keys[0]!r}"
        if fault or not value:
            yield Row.empty(line, columns, fault)
        else:
            yield typed_row(line, [value.get(key) for key in keys])


def _with_inner_fields(value: dict[str, Any]) -> dict[str, Any]:
    """Adds `a.b` for the field b of the object a."""
    inner = {
        f"{name}.{inner_name}": inner_value
        for name, member in value.items()
        if isinstance(member, dict)
        for inner_name, inner_value in _with_inner_fields(member).items()
    }
    return inner | value
