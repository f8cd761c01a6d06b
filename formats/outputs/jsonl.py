"""JSON Lines: one object per row."""

import json
from typing import Any

import orjson

from koelmo.formats.outputs.layout import DATA, Chunk, Layout, Writer
from koelmo.formats.rows import as_plain

_OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE


class JsonLinesWriter(Writer):
    def append(self, chunk: Chunk) -> None:
        self._add(DATA, as_lines(chunk, self.layout))


def as_lines(chunk: Chunk, layout: Layout) -> bytes:
    return b"".join(_line(chunk, index, layout) for index in range(len(chunk.rows)))


def _line(chunk: Chunk, index: int, layout: Layout) -> bytes:
    row: dict[str, Any] = {"row": chunk.rows[index]}
    for name, values in zip(layout.kept, chunk.kept, strict=True):
        row[name] = as_json(values[index])
    if layout.results:
        row |= chunk.results[index]
    if shape := layout.vectors:
        if not shape.pooled:
            row |= {"tokens": chunk.tokens[index], "offsets": chunk.offsets[index]}
        vectors = chunk.vectors[index].astype(shape.dtype, order="C", copy=False)
        row["vectors"] = vectors if vectors.size else vectors.tolist()
    if layout.reports_errors:
        row["error"] = chunk.errors[index]
    if layout.vectors:  # beside vectors the record is small; it would dwarf a prediction
        row["koelmo"] = layout.about
    return orjson.dumps(row, default=str, option=_OPTIONS)


def as_json(value: Any) -> orjson.Fragment:
    value = as_plain(value)
    try:
        return orjson.Fragment(orjson.dumps(value, default=str))
    except orjson.JSONEncodeError:  # an integer past 64 bits
        return orjson.Fragment(json.dumps(value, ensure_ascii=False, default=str))
