"""Jobs on a real Ray cluster of a head and two workers, which read and write MinIO."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from ipaddress import ip_address

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.ray_cluster import actors_of, kill, processes_of, ray_cluster
from tests.running import koelmo, wait_until
from tests.samples import sentences

pytestmark = pytest.mark.slow

ROWS = 24_000
FLAGS = ["--keep", "id", "--pooling", "mean", "--device", "cpu"]
NO_READING_IN_THE_DRIVER = "import koelmo.formats.parquet as p; p._batches = None"
IN_THE_ENGINE = "import koelmo.service.batch.engines.ray_cluster as engine; engine."


@pytest.fixture(scope="module")
def cluster(store):
    with ray_cluster(store.env) as started:
        yield started
        for process in (process for node in started.nodes for process in processes_of(node)):
            with suppress(psutil.NoSuchProcess):
                for each in process.net_connections():
                    address = ip_address(each.laddr.ip.removeprefix("::ffff:"))
                    assert address.is_loopback, (each, process.cmdline())
        assert store.env["AWS_SECRET_ACCESS_KEY"].encode() not in started.logs()


@pytest.fixture
def workers(cluster):
    while len(cluster.nodes) < 3:
        cluster.add_worker()
    return cluster.nodes[1:]


@pytest.fixture(scope="module")
def here(tmp_path_factory, store, tiny):
    """Holds `in`, which is also in the store, and the local engine's output for it."""
    (folder := tmp_path_factory.mktemp("driver")).joinpath("in").mkdir()
    texts = [text if n % 50 else None for n, text in enumerate(sentences(ROWS))]
    table = pa.table({"id": range(ROWS), "text": texts})
    for name, rows in (("a.parquet", table[:9000]), ("b.parquet", table[9000:])):
        pq.write_table(rows, folder / "in" / name, row_group_size=4000)
        store.write(f"bucket/in/{name}", (folder / "in" / name).read_bytes())
    pq.write_table(table[:10], folder / "few.parquet")
    koelmo("embed", folder / "in", folder / "local.parquet", *FLAGS, "--model", tiny)
    return folder


@pytest.fixture
def job(cluster, here, tiny):
    @contextmanager
    def started(
        *arguments, after=NO_READING_IN_THE_DRIVER, work=("embed", *FLAGS, "--model", tiny)
    ):
        """`after` is Python that the driver runs first."""
        command = [sys.executable, "-c", f"{after}; import koelmo.cli.main as m; m.main()", *work]
        command += ["--engine", "ray", "--ray-address", cluster.address]
        with (here / "log").open("w") as log:
            env = os.environ | cluster.env
            driver = subprocess.Popen([*command, *arguments], cwd=here, env=env, stderr=log)
        driver.log = (here / "log").read_text
        try:
            yield driver
        finally:
            kill(driver)
        assert cluster.env["AWS_SECRET_ACCESS_KEY"] not in driver.log()

    return started


def wait_for_a_part(store, output, driver):
    def has_part():
        assert driver.poll() is None, driver.log()
        return any("/part-" in name for name in store.names(f"{output}.partial"))

    wait_until(has_part, 300)


def assert_as_local(store, output, here, rows=ROWS):
    assert "_SUCCESS" in store.names(output)
    spread = pq.read_table(output, filesystem=store.files)
    local = pq.read_table(here / "local.parquet", columns=spread.column_names)[:rows]
    assert spread.drop_columns("vectors").equals(local.drop_columns("vectors"))
    numbers = (table["vectors"].combine_chunks().flatten() for table in (spread, local))
    np.testing.assert_allclose(*numbers, atol=1e-4)


def test_a_job_waits_for_a_worker_and_sends_it_rows_that_it_cannot_read(job, cluster, store, here):
    has_other_files = IN_THE_ENGINE + "_stamps = lambda files: __import__('os').getpid()"
    with job("few.parquet", "s3://bucket/sent", after=has_other_files) as driver:
        if len(cluster.nodes) == 1:
            wait_until(lambda: driver.poll() or "Waiting for the Ray cluster" in driver.log(), 300)
            assert driver.poll() is None, driver.log()
            cluster.add_worker()
        assert driver.wait(300) == 0, driver.log()
    assert_as_local(store, "bucket/sent", here, rows=10)


@pytest.mark.usefixtures("workers")
@pytest.mark.parametrize(
    ("flags", "reason"),
    [(["--device", "cuda"], "CUDA cannot be used"), (["--threads", "2"], "no node with 2 CPU(s)")],
)
def test_what_no_node_can_give_is_refused(job, flags, reason):
    impatient = f"{NO_READING_IN_THE_DRIVER}; {IN_THE_ENGINE}_SECONDS_TO_WAIT_FOR_A_NODE = 0"
    with job("few.parquet", "s3://bucket/refused", *flags, after=impatient) as driver:
        assert driver.wait(300) == 1
    assert reason in driver.log().splitlines()[-1]


@pytest.mark.usefixtures("workers")
def test_senses_are_tagged_in_the_store_as_they_are_locally(job, store, here):
    store.write("bucket/few.parquet", (here / "few.parquet").read_bytes())
    with job("s3://bucket/few.parquet", "s3://bucket/senses", work=("senses", "tag")) as driver:
        koelmo("senses", "tag", here / "few.parquet", here / "senses.parquet")
        assert driver.wait(300) == 0, driver.log()
    spread, local = (
        [
            [(word["start"], word["entry"]) for word in words or []]
            for words in table["words"].to_pylist()
        ]
        for table in (
            pq.read_table("bucket/senses", filesystem=store.files),
            pq.read_table(here / "senses.parquet"),
        )
    )
    assert spread == local
    assert any(local)


@pytest.mark.usefixtures("workers")
def test_a_killed_driver_resumes(job, store, here):
    with job(*(places := ("s3://bucket/in", "s3://bucket/resumed"))) as driver:
        wait_for_a_part(store, "bucket/resumed", driver)
    assert not store.names("bucket/resumed")
    with job(*places, "--resume") as driver:
        assert driver.wait(300) == 0, driver.log()
    assert_as_local(store, "bucket/resumed", here)


def test_a_killed_worker_node_loses_no_row(job, workers, store, here):
    with job("s3://bucket/in", "s3://bucket/survived") as driver:
        wait_for_a_part(store, "bucket/survived", driver)
        busiest = max(workers, key=lambda n: sum(a.cpu_times().user for a in actors_of(n)))
        assert actors_of(busiest)
        kill(busiest)
        assert not store.names("bucket/survived")
        assert driver.wait(300) == 0, driver.log()
    assert_as_local(store, "bucket/survived", here)
