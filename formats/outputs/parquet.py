"""Parquet. A row group a chunk goes straight to its final place; the footer is written last."""

import io
import json
import os
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from koelmo.formats.outputs.layout import DATA, Chunk, Layout, Writer

_MAGIC = b"PAR1"
_FOOTERS = "footers"
# Vectors do not compress, repeat or sort, and trying costs more than writing them.
WRITING: dict[str, Any] = {
    "compression": "none",
    "use_dictionary": False,
    "write_statistics": ["row"],
}


def as_table(chunk: Chunk, layout: Layout) -> pa.Table:
    columns = {"row": pa.array(np.arange(len(chunk.texts)) + chunk.first_row)}
    for (name, type_), values in zip(layout.kept.items(), chunk.kept, strict=True):
        columns[name] = pa.array(map(_as_string, values) if type_ == pa.string() else values, type_)
    if not layout.pooled:
        columns["tokens"] = pa.array(chunk.tokens, pa.list_(pa.string()))
        ends = np.fromiter(chain.from_iterable(chain.from_iterable(chunk.offsets)), np.int32)
        columns["offsets"] = _lists(_fixed(ends, 2), list(map(len, chunk.offsets)))

    numbers = np.concatenate([np.empty(0), *chunk.vectors], axis=None, dtype=layout.dtype)
    vectors = _fixed(numbers, layout.dim)
    if not layout.pooled:
        vectors = _lists(
            vectors, np.repeat(list(map(len, chunk.tokens)), layout.layers or 1).tolist()
        )
    columns["vectors"] = _fixed(vectors, layout.layers) if layout.layers else vectors
    if layout.reports_errors:
        columns["error"] = pa.array(chunk.errors, pa.string())
    return pa.table(columns, metadata={"koelmo": json.dumps(layout.about)})


def empty_table(layout: Layout) -> pa.Table:
    return as_table(Chunk(0, [], [[] for _ in layout.kept], [], [], [], []), layout)


def _as_string(value: Any) -> str | None:
    """For a column whose values are of several types."""
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value)


def _fixed(values: Any, size: int) -> pa.Array:
    values = values if isinstance(values, pa.Array) else pa.array(values)
    type_ = pa.list_(pa.field("element", values.type, nullable=False), size)
    return pa.FixedSizeListArray.from_arrays(values, type=type_)


def _lists(values: pa.Array, lengths: Sequence[int]) -> pa.Array:
    type_ = pa.list_(pa.field("element", values.type, nullable=False))
    return pa.ListArray.from_arrays(np.cumsum([0, *lengths], dtype=np.int32), values, type=type_)


class ParquetWriter(Writer):
    files = (DATA, _FOOTERS)

    def append(self, chunk: Chunk) -> None:
        self._append(as_table(chunk, self.layout))

    def _append(self, table: pa.Table) -> None:
        footers: list[pq.FileMetaData] = []
        with (self.folder / DATA).open("r+b", buffering=0) as file:
            with (
                pa.OSFile(os.dup(file.fileno()), "w") as sink,
                pq.ParquetWriter(
                    sink, table.schema, metadata_collector=footers, **WRITING
                ) as writer,
            ):
                # pyarrow cannot append, but it records offsets as the shared descriptor has them.
                file.seek(0, os.SEEK_END)
                writer.write_table(table)
                end = file.tell()
            file.truncate(end)
            os.fsync(file.fileno())
        footer = _serialised(footers[0])
        self._add(_FOOTERS, len(footer).to_bytes(4) + footer)

    def finish(self) -> None:
        if not self.sizes()[_FOOTERS]:
            self._append(empty_table(self.layout))
        footers = self._footers()
        whole = next(footers)
        for footer in footers:
            whole.append_row_groups(footer)
        self._add(DATA, _serialised(whole).removeprefix(_MAGIC))

    def _footers(self) -> Iterator[pq.FileMetaData]:
        with (self.folder / _FOOTERS).open("rb") as stream:
            while size := stream.read(4):
                yield pq.read_metadata(pa.BufferReader(stream.read(int.from_bytes(size))))


def _serialised(footer: pq.FileMetaData) -> bytes:
    footer.write_metadata_file(stream := io.BytesIO())
    return stream.getvalue()
