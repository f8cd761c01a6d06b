"""Flattens a chunk into the rows of cells that CSV and xlsx hold."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from koelmo.formats.outputs.layout import Chunk, Layout
from koelmo.formats.rows import as_plain

logger = logging.getLogger(__name__)

Result = dict[str, Any]

_LONGEST_CELL = 32_767  # in UTF-16 code units: Excel's limit


def header(layout: Layout) -> list[str]:
    names = [*layout.kept, *_result_columns(layout)]
    return ["row"] * layout.numbers_rows + names + ["error"] * layout.reports_errors


def cell_rows(chunk: Chunk, layout: Layout) -> Iterator[list[Any]]:
    result_columns = _result_columns(layout).values()
    for index, (row, result) in enumerate(zip(chunk.rows, chunk.results, strict=True)):
        cells = [row] * layout.numbers_rows + [as_plain(column[index]) for column in chunk.kept]
        cells += [cell_of(result) for cell_of in result_columns]
        yield cells + [chunk.errors[index]] * layout.reports_errors


def pieces(text: str) -> list[str]:
    """A text in parts that each fit a cell."""
    if len(text) <= _LONGEST_CELL // 2:
        return [text]
    if (units := len(text.encode("utf-16-le")) // 2) <= _LONGEST_CELL:
        return [text]
    most = (_LONGEST_CELL - 1) // (1 if units == len(text) else 2)  # with room for an apostrophe
    # A part that starts with a letter is read as neither a formula nor a number.
    return re.findall(rf"(?s).{{1,{most}}}(?=[^\W\d]|\Z)|.{{1,{most}}}", text)


def columns_needed(names: list[str], rows: Iterable[Iterable[int]]) -> list[list[str]]:
    """The headings that each column takes, given each cell's number of `pieces`."""
    widths = [1] * len(names)
    for counts in rows:
        widths = list(map(max, widths, counts))
    for name in (name for name, width in zip(names, widths, strict=True) if width > 1):
        message = "Some values of %r are too long for one cell, and continue in %r and on."
        logger.warning(message, name, f"{name} (2)")
    return [
        [name, *(f"{name} ({piece})" for piece in range(2, width + 1))]
        for name, width in zip(names, widths, strict=True)
    ]


def _result_columns(layout: Layout) -> dict[str, Callable[[Result], Any]]:
    """Each column's heading, and how its cell is taken from a result."""
    columns: dict[str, Callable[[Result], Any]] = {}
    for name, type_ in layout.results.items():
        if pa.types.is_struct(type_):  # such as the probability of each label
            columns |= {f"{name}.{key.name}": partial(_member, name, key.name) for key in type_}
            continue
        if pa.types.is_list(type_) and pa.types.is_struct(type_.value_type):
            keys = [key.name for key in type_.value_type if key.type == pa.string()][:4]
            columns[f"{name}.summary"] = partial(_summary, name, keys)
        columns[name] = partial(_whole, name)
    return columns


def _whole(name: str, result: Result) -> Any:
    """A third level of lists, such as every definition of a word's candidates, would not fit."""

    def shallow(value: Any, lists: int) -> Any:
        if isinstance(value, dict):
            kept = (key for key in value if lists or not isinstance(value[key], list))
            return {key: shallow(value[key], lists) for key in kept}
        return [shallow(item, lists - 1) for item in value] if isinstance(value, list) else value

    return shallow(result.get(name), 2)


def _member(name: str, key: str, result: Result) -> Any:
    return (result.get(name) or {}).get(key)


def _summary(name: str, keys: list[str], result: Result) -> str:
    """The text in a list of objects, for a person to read: `PER 민수 | LOC 부산`."""
    items = (" ".join(filter(None, map(item.get, keys))) for item in result.get(name) or ())
    return " | ".join(filter(None, items))
