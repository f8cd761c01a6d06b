"""The job on Ray Data. An actor holds one model, and writes each block as a Parquet file.

A part is named by its first row and appears atomically, so a retry or a resume cannot repeat a row.
"""

import pickle
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from koelmo.formats.atomic import write_atomically
from koelmo.formats.errors import FileError
from koelmo.formats.outputs.arrow_columns import as_array
from koelmo.formats.outputs.layout import Chunk, Layout
from koelmo.formats.outputs.parquet import as_file, no_rows
from koelmo.model.errors import DeviceError, ModelError
from koelmo.service.batch.engines.job_plan import Plan, Written
from koelmo.service.batch.engines.ray_cluster import (
    ActorSize,
    choose_actor_size,
    connected,
    live_nodes,
)
from koelmo.service.batch.finished import PARTS
from koelmo.service.batch.journal import read_differently
from koelmo.service.batch.progress import Progress
from koelmo.service.batch.request import Cluster, JobError
from koelmo.service.batch.source import RowBlock

_BLOCKS_PER_WAVE = 2000  # blocks sent to Ray at a time, which bounds this process's memory


def run_on_ray(plan: Plan) -> Written:
    """The output is a folder of parts."""
    parts = plan.folder.resolve() / "parts"
    parts.mkdir(exist_ok=True)
    _check_earlier_parts(plan, parts)
    _write_missing_parts(plan, parts)
    if not plan.summary.rows:
        write_atomically(_part(parts, 0), as_file(no_rows(plan.layout), plan.layout))
    for leftover in parts.glob(".*"):
        leftover.unlink()
    if not all(_part(parts, rows.start).exists() for rows in plan.summary.blocks_left):
        raise _disk_not_shared(parts)
    return Written(parts, sum(pq.read_metadata(part).num_rows for part in parts.glob(PARTS)))


def _check_earlier_parts(plan: Plan, parts: Path) -> None:
    """Each part that an earlier run wrote must be one of this run's blocks, with its columns."""
    sizes = {_part(parts, rows.start): len(rows) for rows in plan.summary.blocks_left}
    sizes.setdefault(_part(parts, 0), 0)
    schema = pq.read_schema(pa.BufferReader(as_file(no_rows(plan.layout), plan.layout)))
    for part in parts.glob(PARTS):
        has_all_rows = plan.work.drops_rows or pq.read_metadata(part).num_rows == sizes.get(part)
        if part not in sizes or not has_all_rows or pq.read_schema(part) != schema:
            raise read_differently(plan.request.output)


def _write_missing_parts(plan: Plan, parts: Path) -> None:
    cluster, work = plan.request.cluster, plan.work.portable()
    assert cluster
    with connected(cluster) as ray:
        shipped_work = ray.put(work)
        size = choose_actor_size(ray, plan.request, work, shipped_work)
        with closing(Progress(work, plan.summary, plan.folder)) as progress:
            waiting = _unwritten_blocks(plan, parts, progress)
            while wave := list(islice(waiting, _BLOCKS_PER_WAVE)):
                pool = pool_sizes(cluster, size.count_on(live_nodes(ray)), len(wave))
                reports = ray.data.from_items(wave, override_num_blocks=len(wave)).map(
                    BlockActor,
                    fn_constructor_args=(shipped_work, size, plan.layout, parts),
                    compute=ray.data.ActorPoolStrategy(**pool),
                    **size.ray_options(),
                )
                for report in reports.iter_rows():
                    if report["error"]:
                        raise pickle.loads(report["error"])
                    if report["failed"]:
                        plan.journal.rows_failed += int(report["failed"])
                        plan.journal.save(plan.folder)
                    progress.advance(report["rows"], report["cost"], report["bytes"])


def pool_sizes(cluster: Cluster, room: int, blocks: int) -> dict[str, int]:
    """The pool starts as large as there is room for, and grows if a joined cluster does."""
    largest = min(blocks, cluster.actors or blocks, blocks if cluster.address else room)
    return {"min_size": 1, "initial_size": max(1, min(room, largest)), "max_size": largest}


def _unwritten_blocks(plan: Plan, parts: Path, progress: Progress) -> Iterator[dict[str, bytes]]:
    for block in plan.source.blocks(plan.summary):
        if (part := _part(parts, block.rows.start)).exists():
            progress.advance(len(block.rows), block.cost, part.stat().st_size)
        else:
            # Arrow's arrays pickle exactly, and its scalars do not.
            kept = list(map(as_array, block.kept, plan.layout.kept.values()))
            yield {"block": pickle.dumps(replace(block, kept=kept))}


class BlockActor:
    """Returns the errors that a user can fix. Ray would retry a raised one, and log each try."""

    def __init__(self, shipped_work: Any, size: ActorSize, layout: Layout, parts: Path) -> None:
        import ray

        self._work, self._size = ray.get(shipped_work), size
        self._layout, self._parts = layout, parts
        self._compute: Callable[[RowBlock], Chunk] | None = None

    def __call__(self, item: dict[str, bytes]) -> dict[str, Any]:
        block = pickle.loads(item["block"])
        report = {"rows": len(block.rows), "cost": block.cost, "bytes": 0, "failed": 0}
        try:
            return report | self._write(block) | {"error": b""}
        except (DeviceError, FileError, JobError, ModelError, OSError) as caught:
            return report | {"error": pickle.dumps(caught)}

    def _write(self, block: RowBlock) -> dict[str, int]:
        if not self._parts.is_dir():
            raise _disk_not_shared(self._parts)
        if self._compute is None:
            self._compute = self._work.start(self._size.device, self._size.cpus)
        content = as_file(chunk := self._compute(block), self._layout)
        write_atomically(_part(self._parts, block.rows.start), content)
        return {"bytes": len(content), "failed": chunk.failed}


def _part(parts: Path, first_row: int) -> Path:
    return parts / PARTS.replace("*", f"{first_row:012}")


def _disk_not_shared(parts: Path) -> JobError:
    return JobError(f"a node of the Ray cluster does not share {parts}. Write to a shared disk.")
