"""Checks that a job begun by koelmo 0.1 can be resumed without mixing two readings of its input.

That version's journal has no digest of the rows, and the readers have been corrected since. So what
it wrote is compared with this version's reading: the texts' length, kept values and bad rows.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from koelmo.formats.outputs.arrow_columns import as_array, as_string
from koelmo.formats.outputs.jsonl import as_json
from koelmo.formats.outputs.layout import DATA
from koelmo.formats.outputs.parquet import ParquetWriter
from koelmo.formats.s3 import Location
from koelmo.service.batch.engines.job_plan import Plan

StoredRows = Iterator[dict[str, Any]]


def stored_rows_match_input(plan: Plan) -> bool:
    """Whether the rows that koelmo 0.1 wrote agree with the input as this version reads it."""
    journal, layout = plan.journal, plan.layout
    if journal.rows > plan.summary.rows or journal.cost != plan.summary.cost_done:
        return False
    if not (columns := [*layout.kept, *["error"] * layout.reports_errors]):
        return True
    if plan.format == "jsonl":
        return _agree(plan, _json_lines(plan.folder / DATA, journal.rows), _through_json)
    if plan.format == "parquet":
        return _agree(plan, _parquet_rows(plan, ["row", *columns]), _through_arrow)
    return True  # the other formats hold neither kept values nor errors


def _agree(plan: Plan, stored: StoredRows, as_stored: Callable[[Any, pa.DataType], Any]) -> bool:
    rows = enumerate(plan.source.rows())
    for stored_row in stored:
        input_row = next((row for number, row in rows if number == stored_row["row"]), None)
        if input_row is None or bool(input_row.fault) != bool(stored_row.get("error")):
            return False
        for (name, type_), value in zip(
            plan.layout.kept.items(), input_row.values[1:], strict=True
        ):
            if as_string(stored_row[name]) != as_string(as_stored(value, type_)):
                return False
    return True


def _through_json(value: Any, _: pa.DataType) -> Any:
    return orjson.loads(orjson.dumps(as_json(value)))


def _through_arrow(value: Any, type_: pa.DataType) -> pa.Scalar:
    return as_array([value], type_)[0]


def _json_lines(path: Location, count: int) -> StoredRows:
    if count:
        with path.open("rb") as lines:
            yield from map(orjson.loads, islice(lines, count))


def _parquet_rows(plan: Plan, columns: list[str]) -> StoredRows:
    tables: Iterator[pa.Table]
    assert isinstance(plan.folder, Path)
    if plan.request.cluster:
        parts = sorted(plan.folder.rglob("part-*.parquet"))
        tables = (pq.read_table(part, columns=columns) for part in parts)
    else:
        tables = ParquetWriter(plan.folder, plan.layout).read_back(plan.journal.rows, columns)
    for table in tables:
        for values in zip(*table.columns, strict=True):
            row = dict(zip(columns, values, strict=True))
            yield row | {name: row[name].as_py() for name in ("row", "error") if name in row}
