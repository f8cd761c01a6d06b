"""What an actor gets on clusters that the tests cannot start, with a stand-in for Ray."""

from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from koelmo.model import DeviceError
from koelmo.service.batch.engines import ray_cluster
from koelmo.service.batch.engines.ray_cluster import ActorSize, choose_actor_size
from koelmo.service.batch.engines.ray_data import pool_sizes
from koelmo.service.batch.request import Cluster, JobError, Request

JOINED = Cluster(address="auto")
HEAD = {"memory": 1.0}  # Ray leaves out a resource of which a node has none


class Autoscaler:
    """Adds `worker` once a task asks for resources, and runs tasks in this process."""

    def __init__(self, nodes, worker=None):
        self._nodes, self._worker, self.demands = list(nodes), worker, []

    def nodes(self):
        dead = {"Alive": False, "Resources": {"CPU": 4.0, "GPU": 4.0}}
        return [dead, *({"Alive": True, "Resources": node} for node in self._nodes)]

    def remote(self, function):
        def with_options(num_cpus, num_gpus, runtime_env):
            self.demands.append((num_cpus, num_gpus))
            self._nodes += [self._worker] * bool(self._worker)
            return SimpleNamespace(remote=function)

        return SimpleNamespace(options=with_options)

    get = cancel = staticmethod(lambda result: result)


def size_on(ray, cuda_error=None, cluster=JOINED, **more):
    work = Mock(can_use_gpu=True, start=Mock(side_effect=cuda_error))
    return choose_actor_size(ray, Request(Path(), Path(), cluster=cluster, **more), work, work)


@pytest.mark.parametrize(
    ("nodes", "flags", "size", "count"),
    [
        ([{"CPU": 64, "GPU": 1}], {}, ActorSize(cpus=8, gpus=1), 1),
        ([{"CPU": 64, "GPU": 1}], {"threads": 32}, ActorSize(cpus=32, gpus=1), 1),
        ([{"CPU": 64, "GPU": 1}], {"device": "cpu"}, ActorSize(cpus=1, gpus=0), 64),
        ([{"CPU": 64}, {"CPU": 12, "GPU": 4}, {"CPU": 8, "GPU": 1}], {}, ActorSize(3, 1), 5),
        ([{"GPU": 1}, {"CPU": 3}, {"CPU": 3}], {"threads": 2}, ActorSize(cpus=2, gpus=0), 2),
    ],
)
def test_an_actor_has_cpus_to_feed_its_gpu_and_fits_on_one_node(nodes, flags, size, count):
    assert size_on(Autoscaler(nodes), **flags) == size
    assert size.count_on(nodes) == count


@pytest.mark.parametrize(("device", "first_demand"), [("auto", (1, 0)), ("cuda", (1, 1))])
def test_a_head_with_no_cpus_waits_for_a_worker(device, first_demand):
    ray = Autoscaler([HEAD], worker={"CPU": 4, "GPU": 1})
    assert size_on(ray, device=device) == ActorSize(cpus=4, gpus=1)
    assert ray.demands[0] == first_demand


@pytest.mark.parametrize("cluster", [Cluster(), JOINED])
def test_a_cluster_that_cannot_grow_is_refused(monkeypatch, cluster):
    monkeypatch.setattr(ray_cluster, "_SECONDS_TO_WAIT_FOR_A_NODE", 0)
    with pytest.raises(JobError, match=r"no node with 1 CPU\(s\) and a GPU"):
        size_on(Autoscaler([{"CPU": 4}]), cluster=cluster, device="cuda")


def test_device_cuda_never_falls_back():
    with pytest.raises(DeviceError, match="no driver"):
        size_on(Autoscaler([{"CPU": 4, "GPU": 1}]), DeviceError("no driver"), device="cuda")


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
