"""A table that fits in memory, written as the batch job would write it."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa

from koelmo.formats.outputs.csv import CsvWriter
from koelmo.formats.outputs.layout import Chunk, Layout
from koelmo.formats.outputs.xlsx import XlsxWriter


def table_file(suffix: str, columns: list[str], rows: Iterable[dict[str, Any]]) -> bytes:
    """The content of a .jsonl, .csv or .xlsx file."""
    if suffix == ".jsonl":
        return b"".join(orjson.dumps(row) + b"\n" for row in rows)
    size = len(rows := list(rows))
    layout = Layout(
        {}, size, {}, dict.fromkeys(columns, pa.null()), None, False, numbers_rows=False
    )
    with tempfile.TemporaryDirectory(prefix="koelmo-") as scratch:
        writer = (CsvWriter if suffix == ".csv" else XlsxWriter)(Path(scratch), layout)
        writer.restore({})
        writer.append(Chunk(range(size), [], [], [None] * size, rows))
        return writer.finish().read_bytes()
