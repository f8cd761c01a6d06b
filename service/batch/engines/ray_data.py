"""The job on Ray Data. An actor holds one model, and writes each block as a part.

The nodes check and read Parquet input themselves, a share each. The driver reads any other input,
and sends them its rows.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any

from tqdm import tqdm

from koelmo.formats.errors import FileError
from koelmo.formats.outputs.arrow_columns import as_array
from koelmo.formats.outputs.layout import Chunk
from koelmo.model.errors import DeviceError, ModelError
from koelmo.service.batch.engines.job_plan import Plan, Written
from koelmo.service.batch.engines.parts import Parts
from koelmo.service.batch.engines.ray_cluster import (
    ActorSize,
    choose_actor_size,
    connected,
    live_nodes,
)
from koelmo.service.batch.progress import Progress
from koelmo.service.batch.request import Cluster, JobError
from koelmo.service.batch.source import InputSummary, RowBlock, Source

_ITEMS_PER_WAVE = 2000  # sent to Ray at a time, which bounds this process's memory
# An actor reads a row group from its start, so it takes several blocks from one reading. But each
# actor should get several turns, or the last one to finish would keep the others waiting.
_MAX_BLOCKS_PER_READING = 32
_TURNS_PER_ACTOR = 8
_USER_ERRORS = (DeviceError, FileError, JobError, ModelError, OSError)


def scan_on_nodes(ray: Any, source: Source, max_faults: int | None) -> Iterator[InputSummary]:
    """`Source.scan` of each share, in order."""
    task = ray.remote(_scan).options(**ActorSize(cpus=1, gpus=0).ray_options())
    waiting = [task.remote(share, max_faults) for share in source.shares][::-1]
    for _ in tqdm(range(len(waiting)), "Checking", unit=" shares", leave=False, delay=1):
        if isinstance(scan := ray.get(waiting.pop()), Exception):
            raise scan
        yield scan


def _scan(share: Source, max_faults: int | None) -> InputSummary | Exception:
    try:
        return share.scan(0, max_faults)
    except _USER_ERRORS as error:
        return error


def run_on_ray(plan: Plan) -> Written:
    parts = Parts.of(plan)
    if (left := parts.work_left(plan)).blocks_left:
        _write_parts(plan, parts, left)
    return parts.finish(plan)


def _write_parts(plan: Plan, parts: Parts, left: InputSummary) -> None:
    cluster, work = plan.request.cluster, plan.work.portable()
    assert cluster
    with connected(cluster) as ray:
        shipped_work = ray.put(work)
        size = choose_actor_size(ray, plan.request, work, shipped_work)
        items = _items(plan, left, size.count_on(live_nodes(ray)))
        waiting = ({"blocks": pickle.dumps(item)} for item in items)
        with closing(Progress(work, left, plan.folder)) as progress:
            while wave := list(islice(waiting, _ITEMS_PER_WAVE)):
                pool = pool_sizes(cluster, size.count_on(live_nodes(ray)), len(wave))
                reports = ray.data.from_items(wave, override_num_blocks=len(wave)).map(
                    BlockActor,
                    fn_constructor_args=(shipped_work, size, parts),
                    compute=ray.data.ActorPoolStrategy(**pool),
                    **size.ray_options(),
                )
                for report in reports.iter_rows():
                    plan.journal.add_failures(int(report["failed"]), plan.folder)
                    if report["error"]:
                        raise pickle.loads(report["error"])
                    progress.advance(report["rows"], report["cost"], report["bytes"])


def pool_sizes(cluster: Cluster, room: int, blocks: int) -> dict[str, int]:
    """The pool starts as large as there is room for, and grows if a joined cluster does."""
    largest = min(blocks, cluster.actors or blocks, blocks if cluster.address else room)
    return {"min_size": 1, "initial_size": max(1, min(room, largest)), "max_size": largest}


def _items(plan: Plan, left: InputSummary, actors: int) -> Iterator[Iterable[RowBlock]]:
    """What an actor takes at a time."""
    if plan.journal.is_split:
        even = len(left.blocks_left) // (_TURNS_PER_ACTOR * max(actors, 1))
        yield from plan.source.unread(left.blocks_left, max(1, min(even, _MAX_BLOCKS_PER_READING)))
        return
    for block in plan.source.blocks(left.blocks_left):
        # Arrow's arrays pickle exactly, and its scalars do not.
        yield [replace(block, kept=list(map(as_array, block.kept, plan.layout.kept.values())))]


class BlockActor:
    """Returns the errors that a user can fix. Ray would retry a raised one, and log each try."""

    def __init__(self, shipped_work: Any, size: ActorSize, parts: Parts) -> None:
        import ray

        self._work, self._size, self._parts = ray.get(shipped_work), size, parts
        self._compute: Callable[[RowBlock], Chunk] | None = None

    def __call__(self, item: dict[str, bytes]) -> dict[str, Any]:
        done = dict.fromkeys(("rows", "cost", "bytes", "failed"), 0)
        try:
            self._compute = self._compute or self._work.start(self._size.device, self._size.cpus)
            for block in pickle.loads(item["blocks"]):
                done["bytes"] += self._parts.write(block.rows.start, chunk := self._compute(block))
                done["rows"] += len(block.rows)
                done["cost"] += block.cost
                done["failed"] += chunk.failed
        except _USER_ERRORS as error:
            return done | {"error": pickle.dumps(error)}
        return done | {"error": b""}
