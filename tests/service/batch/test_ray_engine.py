from contextlib import suppress

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest

from tests.running import koelmo, start, wait_until
from tests.samples import sentences, write_lines

pytestmark = pytest.mark.slow


def actors_of(process):
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "EmbeddingActor" in " ".join(child.cmdline()):
                yield child


def test_ray_gives_the_local_result_even_when_an_actor_dies(tiny, tmp_path):
    rows = [f"{n},{text if n % 50 else ''}" for n, text in enumerate(sentences(30_000))]
    source = write_lines(tmp_path / "in.csv", ["id,text", *rows])
    flags = ["--model", tiny, "--keep", "id", "--device", "cpu"]
    koelmo("embed", source, tmp_path / "local.parquet", *flags)

    process = start("embed", source, tmp_path / "ray", *flags, "--engine", "ray")
    try:
        wait_until(lambda: process.poll() or any(tmp_path.glob("ray.partial/parts/part-*")), 180)
        next(actors_of(process)).kill()
        assert process.wait(300) == 0
    finally:
        process.terminate()

    local, spread = pq.read_table(tmp_path / "local.parquet"), pq.read_table(tmp_path / "ray")
    assert spread.drop_columns("vectors").equals(local.drop_columns("vectors"))
    numbers = [
        t["vectors"].combine_chunks().flatten().flatten().to_numpy() for t in (spread, local)
    ]
    np.testing.assert_allclose(*numbers, atol=1e-4)
