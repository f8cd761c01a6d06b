"""Parquet. Each chunk is a row group, written to its final place. The footer is written last."""

import io
import json
import os
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from koelmo.formats.outputs.arrow_columns import as_array
from koelmo.formats.outputs.layout import DATA, Chunk, Layout, VectorShape, Writer

_MAGIC = b"PAR1"
_FOOTERS = "footers"
# Vectors do not compress, repeat or sort, and trying costs more than writing them.
_OPTIONS_FOR_VECTORS = {"compression": "none", "use_dictionary": False, "write_statistics": ["row"]}


class ParquetWriter(Writer):
    files = (DATA, _FOOTERS)

    def matches_layout(self) -> bool:
        expected = pq.read_metadata(pa.BufferReader(as_file(no_rows(self.layout), self.layout)))
        return bool(next(self._footers(), expected).schema.equals(expected.schema))

    def append(self, chunk: Chunk) -> None:
        table = _as_table(chunk, self.layout)
        with (self.folder / DATA).open("r+b", buffering=0) as file:
            with (
                pa.OSFile(os.dup(file.fileno()), "w") as sink,
                pq.ParquetWriter(sink, table.schema, **_options(self.layout)) as writer,
            ):
                # pyarrow cannot append, but it takes its offsets from the shared descriptor.
                file.seek(0, os.SEEK_END)
                writer.write_table(table)
                end = file.tell()
            # Not `metadata_collector`, which hides a full disk's OSError behind a RuntimeError.
            footer = _serialised(pq.read_metadata(file))
            file.truncate(end)
            os.fsync(file.fileno())
        self._add(_FOOTERS, len(footer).to_bytes(4) + footer)

    def finish(self) -> Path:
        if not self.sizes()[_FOOTERS]:
            self.append(no_rows(self.layout))
        footers = self._footers()
        whole = next(footers)
        for footer in footers:
            whole.append_row_groups(footer)
        self._add(DATA, _serialised(whole).removeprefix(_MAGIC))
        return super().finish()

    def read_back(self, rows: int, columns: list[str]) -> Iterator[pa.Table]:
        """The chunks that make up the first `rows` rows of the unfinished file."""
        footers = self._footers()
        while rows > 0:
            with pq.ParquetFile(self.folder / DATA, metadata=next(footers)) as chunk:
                yield chunk.read(columns)
                rows -= chunk.metadata.num_rows

    def _footers(self) -> Iterator[pq.FileMetaData]:
        with (self.folder / _FOOTERS).open("rb") as stream:
            while size := stream.read(4):
                yield pq.read_metadata(pa.BufferReader(stream.read(int.from_bytes(size))))


def as_file(chunk: Chunk, layout: Layout) -> pa.Buffer:
    """The content of a whole Parquet file that holds this chunk alone."""
    pq.write_table(_as_table(chunk, layout), sink := pa.BufferOutputStream(), **_options(layout))
    return sink.getvalue()


def no_rows(layout: Layout) -> Chunk:
    return Chunk(rows=[], texts=[], kept=[[] for _ in layout.kept], errors=[])


def _options(layout: Layout) -> dict[str, Any]:
    return _OPTIONS_FOR_VECTORS if layout.vectors else {}


def _serialised(footer: pq.FileMetaData) -> bytes:
    footer.write_metadata_file(stream := io.BytesIO())
    return stream.getvalue()


def _as_table(chunk: Chunk, layout: Layout) -> pa.Table:
    columns = {"row": pa.array(chunk.rows, pa.int64())}
    for (name, type_), values in zip(layout.kept.items(), chunk.kept, strict=True):
        columns[name] = as_array(values, type_)
    for name, type_ in layout.results.items():
        values = [_with_text_labels(result.get(name), type_) for result in chunk.results]
        columns[name] = pa.array(values, type_)
    if layout.vectors:
        columns |= _vector_columns(chunk, layout.vectors)
    if layout.reports_errors:
        columns["error"] = pa.array(chunk.errors, pa.string())
    return pa.table(columns, metadata={"koelmo": json.dumps(layout.about)})


def _with_text_labels(value: Any, type_: pa.DataType) -> Any:
    """A label may be a number or a boolean, and its column is text all the same."""
    if isinstance(value, list):
        return [_with_text_labels(item, type_.value_type) for item in value]
    return str(value) if value is not None and pa.types.is_string(type_) else value


def _vector_columns(chunk: Chunk, shape: VectorShape) -> dict[str, pa.Array]:
    columns = {}
    numbers = np.concatenate([np.empty(0), *chunk.vectors], axis=None, dtype=shape.dtype)
    vectors = _fixed_lists(numbers, shape.dim)
    if not shape.pooled:
        counts = list(map(len, chunk.tokens))
        ends = np.fromiter(chain.from_iterable(chain.from_iterable(chunk.offsets)), np.int32)
        columns["tokens"] = pa.array(chunk.tokens, pa.list_(pa.string()))
        columns["offsets"] = _lists(_fixed_lists(ends, 2), counts)
        vectors = _lists(vectors, np.repeat(counts, shape.layers or 1).tolist())
    columns["vectors"] = _fixed_lists(vectors, shape.layers) if shape.layers else vectors
    return columns


def _fixed_lists(values: Any, size: int) -> pa.Array:
    values = values if isinstance(values, pa.Array) else pa.array(values)
    type_ = pa.list_(pa.field("element", values.type, nullable=False), size)
    return pa.FixedSizeListArray.from_arrays(values, type=type_)


def _lists(values: pa.Array, lengths: Sequence[int]) -> pa.Array:
    type_ = pa.list_(pa.field("element", values.type, nullable=False))
    return pa.ListArray.from_arrays(np.cumsum([0, *lengths], dtype=np.int32), values, type=type_)
