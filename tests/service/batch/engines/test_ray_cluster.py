"""What an actor gets on clusters that are too large for the tests to start."""

import pytest

from koelmo.service.batch.engines.ray_cluster import ActorSize, gpu_actor
from koelmo.service.batch.engines.ray_data import pool_sizes
from koelmo.service.batch.request import Cluster, JobError

JOINED = Cluster(address="auto")


@pytest.mark.parametrize(
    ("nodes", "threads", "size", "count"),
    [
        ([{"CPU": 64, "GPU": 1}], None, ActorSize(cpus=8, gpus=1), 1),
        ([{"CPU": 64, "GPU": 1}], 32, ActorSize(cpus=32, gpus=1), 1),
        ([{"CPU": 64}, {"CPU": 12, "GPU": 4}, {"CPU": 8, "GPU": 1}], None, ActorSize(3, 1), 5),
    ],
)
def test_an_actor_has_cpus_to_feed_its_gpu(nodes, threads, size, count):
    assert gpu_actor(nodes, threads) == size
    assert size.count_on(nodes) == count


def test_an_actor_fits_on_one_node():
    nodes = [{"GPU": 1}, {"CPU": 3}, {"CPU": 3}]
    assert gpu_actor(nodes, threads=2) is None
    assert ActorSize(cpus=2, gpus=0).count_on(nodes) == 2


@pytest.mark.parametrize(
    ("cluster", "room", "initial", "largest"),
    [(JOINED, 0, 1, 500), (JOINED, 8, 8, 500), (Cluster("auto", 4), 2, 2, 4), (Cluster(), 8, 8, 8)],
)
def test_the_pool_may_grow_with_a_joined_cluster(cluster, room, initial, largest):
    sizes = pool_sizes(cluster, room, blocks=500)
    assert (sizes["initial_size"], sizes["max_size"]) == (initial, largest)


def test_ray_client_is_refused_with_the_reason(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", address := "ray://127.0.0.1:10001")
    for given in (address, "auto"):
        with pytest.raises(JobError, match="Ray Client"):
            Cluster(given)
