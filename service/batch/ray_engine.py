"""The job on Ray Data. An actor holds one model, and writes each block as a Parquet file.

A part is named by its first row and appears atomically, so a retry or a resume cannot repeat a row.
"""

import logging
import os
import pickle
import site
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq

from koelmo.formats.atomic import write_atomically
from koelmo.formats.outputs.layout import Layout
from koelmo.formats.outputs.parquet import WRITING, as_table, empty_table
from koelmo.model import Embedder
from koelmo.model.folder import ModelCopy, ModelFolder
from koelmo.model.runtime.threads import usable_cpus
from koelmo.service.batch.finished import PARTS
from koelmo.service.batch.progress import Progress
from koelmo.service.batch.request import Cluster, JobError, Request
from koelmo.service.batch.source import RowBlock
from koelmo.service.batch.work import embedded

_BLOCKS_PER_WAVE = 2000  # bounds the text that this process holds


def run_on_ray(
    request: Request, blocks: Iterable[RowBlock], layout: Layout, folder: Path, progress: Progress
) -> Path:
    """Returns the finished folder of parts, still in `folder`."""
    assert request.cluster
    parts = folder.resolve() / "parts"
    parts.mkdir(exist_ok=True)

    def unwritten() -> Iterator[dict[str, bytes]]:
        for block in blocks:
            if (part := _part(parts, block.first_row)).exists():
                progress.advance(len(block.texts), block.cost, part.stat().st_size)
            else:
                yield {"block": pickle.dumps(block)}

    with _connected(request.cluster) as ray:
        placement = _placement(request, ray.cluster_resources())
        request = replace(request, device="cuda" if placement["num_gpus"] else "cpu")
        model = ray.put(ModelCopy(ModelFolder(request.model)))
        waiting = unwritten()
        while wave := list(islice(waiting, _BLOCKS_PER_WAVE)):
            written = ray.data.from_items(wave, override_num_blocks=len(wave)).map(
                EmbeddingActor,
                fn_constructor_args=(model, request, layout, parts),
                compute=ray.data.ActorPoolStrategy(size=min(placement["actors"], len(wave))),
                num_cpus=placement["num_cpus"],
                num_gpus=placement["num_gpus"],
            )
            for done in written.iter_rows():
                progress.advance(done["rows"], done["cost"], done["bytes"])

    if not layout.rows:
        _write(empty_table(layout), _part(parts, 0))
    for leftover in parts.glob(".*"):
        leftover.unlink()
    if sum(pq.read_metadata(part).num_rows for part in parts.glob(PARTS)) != layout.rows:
        raise JobError(f"{parts} lacks rows: the input changed, or a node does not share this disk")
    return parts


class EmbeddingActor:
    def __init__(self, model: Any, request: Request, layout: Layout, parts: Path) -> None:
        import ray

        self._embedder = Embedder(
            ray.get(model), request.device, request.threads or 1, request.precision
        )
        self._request, self._layout, self._parts = request, layout, parts

    def __call__(self, item: dict[str, bytes]) -> dict[str, int]:
        block = pickle.loads(item["block"])
        table = as_table(embedded(block, self._embedder, self._request), self._layout)
        size = _write(table, _part(self._parts, block.first_row))
        return {"rows": len(block.texts), "cost": block.cost, "bytes": size}


def _part(parts: Path, first_row: int) -> Path:
    return parts / PARTS.replace("*", f"{first_row:012}")


def _write(table: pa.Table, path: Path) -> int:
    pq.write_table(table, sink := pa.BufferOutputStream(), **WRITING)
    write_atomically(path, content := sink.getvalue())
    return len(content)


def _placement(request: Request, resources: dict[str, float]) -> dict[str, int]:
    assert request.cluster
    gpus, threads = int(resources.get("GPU", 0)), request.threads or 1
    if request.device == "cuda" and not gpus:
        raise JobError("--device cuda: this Ray cluster has no GPU")
    on_gpu = gpus > 0 and request.device != "cpu" and request.precision == "float32"
    room = min(int(resources.get("CPU", 0)) // threads, gpus if on_gpu else 2**31)
    if not room:
        raise JobError(f"this Ray cluster has no room for an actor of {threads} CPU(s)")
    return {
        "actors": min(request.cluster.actors or room, room),
        "num_cpus": threads,
        "num_gpus": int(on_gpu),
    }


@contextmanager
def _connected(cluster: Cluster) -> Iterator[Any]:
    with tempfile.TemporaryDirectory(prefix="koelmo-ray-") as home:
        # Left alone, a new Ray listens on the network, reports its use, and asks the cloud
        # providers' metadata addresses where it is. A config in its home stops the asking.
        (Path(home) / "ray_bootstrap_config.yaml").write_text("{}")
        private = {
            "HOME": home,
            "USERPROFILE": home,
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        with patch.dict(os.environ, {} if cluster.address else private):
            import ray.data

            local = {"num_cpus": usable_cpus(), "include_dashboard": False}
            try:
                ray.init(
                    cluster.address or "local",
                    logging_level="error",
                    **({} if cluster.address else local),
                )
            except (ConnectionError, ValueError) as error:
                raise JobError(f"Ray cannot be reached: {error}") from error
            try:
                ray.data.DataContext.get_current().enable_progress_bars = False
                logging.getLogger("ray.data").setLevel(logging.ERROR)
                yield ray
            except ray.exceptions.RayTaskError as error:
                raise JobError(
                    f"an actor failed: {error.cause}. --resume goes on from here."
                ) from error
            finally:
                ray.shutdown()
