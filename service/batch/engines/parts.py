"""An output as a folder with one file per block, as Ray and an object store need it.

A part is named by its first row and appears atomically, so a retry or a resume cannot repeat a row.
"""

import hashlib
from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from koelmo.formats.outputs.jsonl import as_lines
from koelmo.formats.outputs.layout import Chunk, Layout
from koelmo.formats.outputs.parquet import as_file, no_rows
from koelmo.formats.s3 import REQUESTS_AT_ONCE, Location, write_whole
from koelmo.service.batch.engines.job_plan import Plan, Written
from koelmo.service.batch.finished import PART
from koelmo.service.batch.journal import read_differently, remove
from koelmo.service.batch.request import JobError, OutputFormat
from koelmo.service.batch.source import InputSummary


@dataclass(frozen=True)
class Parts:
    folder: Location
    format: OutputFormat
    layout: Layout

    @classmethod
    def of(cls, plan: Plan) -> Self:
        if isinstance(plan.folder, Path):
            (folder := plan.folder.resolve() / "parts").mkdir(exist_ok=True)
            return cls(folder, plan.format, plan.layout)
        # A store has no locks, and reading every part would be slow. So the folder's name says
        # which job and which blocks its parts belong to.
        digest = hashlib.sha256(repr(plan.layout).encode())
        for block in plan.summary.blocks_left.values():
            digest.update(block.digest)
        return cls(plan.folder / f"parts-{digest.hexdigest()[:16]}", plan.format, plan.layout)

    def write(self, first_row: int, chunk: Chunk) -> int:
        """Returns the part's size."""
        if isinstance(self.folder, Path) and not self.folder.is_dir():
            raise self._not_shared()
        content = (as_file if self.format == "parquet" else as_lines)(chunk, self.layout)
        write_whole(self.folder / self._name(first_row), content)
        return len(content)

    def work_left(self, plan: Plan) -> InputSummary:
        """The input's summary, without the blocks that an earlier run wrote."""
        if isinstance(self.folder, Path):
            self._check_earlier(plan)
        written, planned = self._written(), plan.summary.blocks_left
        left = {rows: block for rows, block in planned.items() if rows.start not in written}
        cost_done = plan.summary.cost - sum(block.cost for block in left.values())
        return replace(plan.summary, blocks_left=left, cost_done=cost_done)

    def finish(self, plan: Plan) -> Written:
        if not plan.summary.rows:
            self.write(0, no_rows(self.layout))
        for leftover in self.folder.glob(".*") if isinstance(self.folder, Path) else ():
            remove(leftover)
        written = self._written()
        if any(rows.start not in written for rows in plan.summary.blocks_left):
            raise self._not_shared()
        if plan.work.keeps_rows:
            return Written(self.folder, plan.summary.rows)
        with ThreadPool(REQUESTS_AT_ONCE) as pool:
            return Written(self.folder, sum(pool.map(self._rows_in, written)))

    def _name(self, first_row: int) -> str:
        return f"part-{first_row:012}.{self.format}"

    def _written(self) -> set[int]:
        """The first row of each part."""
        return {int(part[1]) for path in self.folder.iterdir() if (part := PART.match(path.name))}

    def _rows_in(self, first_row: int) -> int:
        with (self.folder / self._name(first_row)).open("rb") as part:
            is_parquet = self.format == "parquet"
            return int(pq.read_metadata(part).num_rows) if is_parquet else part.read().count(b"\n")

    def _check_earlier(self, plan: Plan) -> None:
        """Each part of an earlier run must be one of this run's blocks, with its columns."""
        sizes = {0: 0} | {rows.start: len(rows) for rows in plan.summary.blocks_left}
        schema = pq.read_schema(pa.BufferReader(as_file(no_rows(self.layout), self.layout)))
        for start in self._written():
            has_all_rows = not plan.work.keeps_rows or self._rows_in(start) == sizes.get(start)
            has_columns = pq.read_schema(self.folder / self._name(start)) == schema
            if not (start in sizes and has_all_rows and has_columns):
                raise read_differently(plan.request.output)

    def _not_shared(self) -> JobError:
        if isinstance(self.folder, Path):
            advice = "Write to a shared disk, or to s3://."
            return JobError(f"a node of the Ray cluster does not share {self.folder}. {advice}")
        return JobError(f"{self.folder} has lost parts. Is another job writing this output?")
