"""JSON Lines: an object a row, each saying which model and options made it."""

import json
from typing import Any

import orjson

from koelmo.formats.outputs.layout import DATA, Chunk, Writer

_OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE


class JsonLinesWriter(Writer):
    def append(self, chunk: Chunk) -> None:
        self._add(DATA, b"".join(self._line(chunk, index) for index in range(len(chunk.texts))))

    def _line(self, chunk: Chunk, index: int) -> bytes:
        layout = self.layout
        row: dict[str, Any] = {"row": chunk.first_row + index}
        for name, values in zip(layout.kept, chunk.kept, strict=True):
            row[name] = _writable(values[index])
        if not layout.pooled:
            row |= {"tokens": chunk.tokens[index], "offsets": chunk.offsets[index]}
        vectors = chunk.vectors[index].astype(layout.dtype, order="C", copy=False)
        row["vectors"] = vectors if vectors.size else vectors.tolist()
        if layout.reports_errors:
            row["error"] = chunk.errors[index]
        return orjson.dumps(row | {"koelmo": layout.about}, default=str, option=_OPTIONS)


def _writable(value: Any) -> Any:
    try:
        return orjson.Fragment(orjson.dumps(value, default=str))
    except orjson.JSONEncodeError:  # an integer past 64 bits
        return orjson.Fragment(json.dumps(value, ensure_ascii=False, default=str))
