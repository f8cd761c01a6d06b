"""Flattens a chunk into the rows of cells that CSV and xlsx hold."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from koelmo.formats.outputs.layout import Chunk, Layout
from koelmo.formats.rows import as_plain


def header(layout: Layout) -> list[str]:
    results = [name if key is None else f"{name}.{key}" for name, key in _result_columns(layout)]
    return ["row", *layout.kept, *results, *["error"] * layout.reports_errors]


def cell_rows(chunk: Chunk, layout: Layout) -> Iterator[list[Any]]:
    result_columns = _result_columns(layout)
    for index, (row, result) in enumerate(zip(chunk.rows, chunk.results, strict=True)):
        cells = [row, *(as_plain(column[index]) for column in chunk.kept)]
        for name, key in result_columns:
            cells.append(result.get(name) if key is None else (result.get(name) or {}).get(key))
        yield cells + [chunk.errors[index]] * layout.reports_errors


def _result_columns(layout: Layout) -> list[tuple[str, str | None]]:
    """An object, such as the probability of each label, gets one column per key."""
    return [
        (name, key)
        for name, type_ in layout.results.items()
        for key in ([field.name for field in type_] if pa.types.is_struct(type_) else [None])
    ]
