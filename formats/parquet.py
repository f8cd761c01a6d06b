"""Parquet files as rows. A value that Python cannot hold exactly stays a pyarrow scalar."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from koelmo.formats.errors import FileError
from koelmo.formats.header import choose_columns
from koelmo.formats.rows import Column, Row, typed_row
from koelmo.formats.s3 import Location, S3Path

_ROWS_PER_BATCH = 1024


def parquet_rows(path: Path, columns: Sequence[Column], only: range | None = None) -> Iterator[Row]:
    """With `only`, just the row groups that hold those rows are read."""
    with _opened(path) as file:
        names = [field.name for field in _chosen(path, file, columns)]
        only = range(_row_group_edges(file)[-1]) if only is None else only
        number = only.start
        for batch in _batches(file, list(dict.fromkeys(names)), only):
            for values in zip(*(_values(batch[name]) for name in names), strict=True):
                number += 1
                if columns[0].every:
                    yield Row(number, list(values), names=names)
                else:
                    yield typed_row(number, list(values))


def _batches(file: pq.ParquetFile, names: list[str], only: range) -> Iterator[pa.RecordBatch]:
    for group, (at, end) in enumerate(pairwise(_row_group_edges(file))):
        if max(at, only.start) < min(end, only.stop):
            for batch in file.iter_batches(_ROWS_PER_BATCH, [group], names):
                yield batch[max(only.start - at, 0) : max(only.stop - at, 0)]
                at += len(batch)


def row_group_runs(path: Path, least: int) -> list[range]:
    """A file's rows as runs of whole row groups. Each but the last has `least` rows or more."""
    with _opened(path) as file:
        *inner, end = _row_group_edges(file)
    cuts = [0]
    for edge in inner:
        if edge - cuts[-1] >= least:
            cuts.append(edge)
    return [range(*run) for run in pairwise([*cuts, end])]


def _row_group_edges(file: pq.ParquetFile) -> list[int]:
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    return list(accumulate((group.num_rows for group in groups), initial=0))


def parquet_types(path: Path, columns: Sequence[Column]) -> list[pa.DataType]:
    with _opened(path) as file:
        return [field.type for field in _chosen(path, file, columns)]


@contextmanager
def _opened(path: Location) -> Iterator[pq.ParquetFile]:
    try:
        source = path.open_for_arrow() if isinstance(path, S3Path) else path
        with pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise FileError(f"{path}: cannot be read as Parquet ({error})") from error


def _chosen(path: Path, file: pq.ParquetFile, columns: Sequence[Column]) -> list[pa.Field]:
    schema = file.schema_arrow
    if columns[0].every:  # a column of vectors is large, and holds no text
        return [field for field in schema if "string" in str(field.type)]
    places = choose_columns(path, schema.names, columns, has_header=False)
    return [schema.field(place) for place in places]


def _values(array: pa.Array) -> list[Any]:
    if _fits_python(array.type):
        # A date may still be past the year 9999, or in a time zone that this machine lacks.
        with suppress(OverflowError, ValueError, KeyError):
            return list(array.to_pylist())
        array.validate(full=True)  # or the text is not UTF-8
    return [scalar if scalar.is_valid else None for scalar in array]


def _fits_python(type_: pa.DataType) -> bool:
    if getattr(type_, "unit", None) == "ns" or isinstance(type_, pa.BaseExtensionType):
        return False
    if pa.types.is_dictionary(type_):
        return not type_.ordered and _fits_python(type_.value_type)
    return all(_fits_python(type_.field(index).type) for index in range(type_.num_fields))
