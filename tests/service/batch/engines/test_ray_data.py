import json
import os
import subprocess
from importlib import import_module
from unittest.mock import Mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from koelmo.downstream import TextClassifier
from koelmo.formats.errors import FileError
from koelmo.service.batch import job
from koelmo.service.batch.engines import ray_data
from koelmo.service.batch.engines.ray_cluster import connected
from koelmo.service.batch.request import Cluster, JobError
from tests.ray_cluster import actors_of
from tests.running import ROOT, koelmo, start, wait_until
from tests.samples import labelled, sentences, write_lines
from tests.service.batch.arrow_types import every_type
from tests.service.batch.helpers import LengthTask, rows_of

pytestmark = pytest.mark.slow


def test_ray_gives_the_local_result_even_when_an_actor_dies(tiny, tmp_path):
    rows = [f"{n},{text if n % 50 else ''}" for n, text in enumerate(sentences(30_000))]
    source = write_lines(tmp_path / "in.csv", ["id,text", *rows])
    flags = ["--model", tiny, "--keep", "id", "--device", "cpu"]
    koelmo("embed", source, tmp_path / "local.parquet", *flags)

    process = start("embed", source, tmp_path / "ray", *flags, "--engine", "ray")
    try:
        wait_until(lambda: process.poll() or any(tmp_path.glob("ray.partial/parts/part-*")), 180)
        actors_of(process)[0].kill()
        assert process.wait(300) == 0
    finally:
        process.terminate()

    local, spread = pq.read_table(tmp_path / "local.parquet"), pq.read_table(tmp_path / "ray")
    assert spread.drop_columns("vectors").equals(local.drop_columns("vectors"))
    numbers = [
        t["vectors"].combine_chunks().flatten().flatten().to_numpy() for t in (spread, local)
    ]
    np.testing.assert_allclose(*numbers, atol=1e-4)


def test_a_task_runs_on_the_cpu_when_cuda_cannot_use_the_gpu(tiny, tmp_path):
    TextClassifier(tiny).fit(*labelled(20)).save(task := tmp_path / "task")
    table = every_type()
    table = table.set_column(0, "text", [sentences(2)])
    pq.write_table(table, source := tmp_path / "in.parquet")
    command = ["classify", "predict", task, source]
    flags = ["--keep", ",".join(table.column_names[1:]), "--only", "money"]
    koelmo(*command, tmp_path / "local.parquet", *flags, "--device", "cpu")

    # Ray counts a GPU that has no device behind it.
    env = os.environ | {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1}', "CUDA_VISIBLE_DEVICES": "999"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with start(*command, tmp_path / "ray", *flags, "--engine", "ray", env=env, **pipes) as process:
        out, log = process.communicate(timeout=300)
    assert out == f"Wrote 1 of 2 rows to {tmp_path / 'ray'}\n", log
    # Besides the progress bars, Ray's core logs a line of its own, which starts with "[".
    bars = ("Checking", "Predicting", "[")
    notices = [line for line in log.splitlines() if line.strip() and not line.startswith(bars)]
    assert len(notices) == 1, log
    assert notices[0].startswith("Running on the CPU, as CUDA cannot be used")
    assert pq.read_table(tmp_path / "ray").equals(pq.read_table(tmp_path / "local.parquet"))


class TaskWithMishaps(LengthTask):
    """While it runs in an actor, it edits the input or meets a full disk."""

    def __init__(self, edits=None, disk_fills=False):
        super().__init__()
        self._edits, self._disk_fills = edits, disk_fills

    def results(self, texts, *, min_confidence=0.0):
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
        if self._edits:
            self._edits.write_bytes(self._edits.read_bytes().replace(b"a", b"b"))
        if self._disk_fills:
            import resource

            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        return super().results(texts, min_confidence=min_confidence)


class TaskThatNodesLack(LengthTask):
    def __reduce__(self):
        return import_module, ("absent",)


@pytest.fixture
def one_ray(monkeypatch):
    """Every job of the test runs on the same Ray, whose workers began with another setting."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)  # for the task's class
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "true")
    with connected(Cluster()):
        monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
        yield


def test_ray_stops_at_a_mishap_and_resumes(predict, folder, monkeypatch, one_ray):
    monkeypatch.setattr(ray_data, "_ITEMS_PER_WAVE", 2)
    source = write_lines(folder / "in.txt", texts := ["a" * 999] * 70)
    on_ray = {"cluster": Cluster(actors=1), "resume": True}
    with pytest.raises(JobError, match="the input changed"):
        predict("in.txt", "out", TaskWithMishaps(edits=source), **on_ray)
    write_lines(source, texts)

    # Another reading of the input would have begun a part at another row.
    *_, part = sorted(folder.glob("out.partial/parts/*"))
    moved = part.rename(part.with_name("part-000000000001.parquet"))
    with pytest.raises(JobError, match="reads this input differently"):
        predict("in.txt", "out", TaskWithMishaps(), **on_ray)
    moved.rename(part)

    with pytest.raises(JobError, match="cannot be written: File too large"):
        predict("in.txt", "out", TaskWithMishaps(disk_fills=True), **on_ray)
    predict("in.txt", "out", TaskWithMishaps(), **on_ray)
    assert [(row["row"], row["text"]) for row in rows_of("out")] == list(enumerate(texts))

    # Earlier releases read Parquet in the driver, and their blocks cross from file to file.
    (folder / "in").mkdir()
    for name in "ab":
        pq.write_table(pa.table({"text": texts[:20]}), folder / f"in/{name}.parquet")
    with monkeypatch.context() as earlier:
        earlier.setattr(job, "nodes_can_read", lambda *_: False)
        earlier.setattr(job, "publish", Mock(side_effect=OSError("cut off")))
        with pytest.raises(JobError, match="cut off"):
            predict("in", "older", **on_ray)
    journal = json.loads((path := folder / "older.partial/journal.json").read_bytes())
    assert not journal.pop("is_split")
    path.write_text(json.dumps(journal))
    (folder / "older.partial/parts/part-000000000000.parquet").unlink()
    predict("in", "older", **on_ray)
    assert [row["row"] for row in rows_of("older")] == list(range(40))

    pq.write_table(pa.table({"text": ["a", "a" * 500_001]}), folder / "in/b.parquet")
    with pytest.raises(FileError, match=r"^in.b\.parquet, line 2: its text is longer"):
        predict("in", "refused", **on_ray)
    assert not list(folder.glob("refused*"))
    with pytest.raises(JobError, match=r"cannot start: .*No module named 'absent'"):
        predict("in.txt", "refused", TaskThatNodesLack(), **on_ray)
