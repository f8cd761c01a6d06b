"""Starts or joins Ray, and decides what each actor gets: its device and its CPUs."""

import logging
import os
import secrets
import site
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from koelmo.formats.s3 import Location
from koelmo.model.errors import DeviceError
from koelmo.model.runtime.device import Device
from koelmo.model.runtime.threads import usable_cpus
from koelmo.service.batch.request import Cluster, JobError, Request
from koelmo.service.batch.work import Work
from koelmo.service.environment import environment_with

logger = logging.getLogger(__name__)

Resources = dict[str, float]  # of one node, by Ray's names: "CPU", "GPU", ...

# The CPUs tokenize, batch and write. Asking for more would make an actor hard to place on a node
# that other jobs share.
_MAX_CPUS_PER_GPU = 8
_SECONDS_TO_WAIT_FOR_A_NODE = 900
_SECONDS_TO_ANSWER = 120
_TELEMETRY = "ORT_DISABLE_TELEMETRY"
_AWS_FILES = {  # they stay where they are while Ray has a home of its own
    "AWS_CONFIG_FILE": "~/.aws/config",
    "AWS_SHARED_CREDENTIALS_FILE": "~/.aws/credentials",
}
# For a Ray that this process starts. There is only one, since Ray remembers its first token.
_AUTH_TOKEN = secrets.token_hex(32)


@dataclass(frozen=True)
class ActorSize:
    cpus: int
    gpus: int

    @property
    def device(self) -> Device:
        return "cuda" if self.gpus else "cpu"

    def count_on(self, nodes: Sequence[Resources]) -> int:
        """How many such actors fit. An actor cannot span two nodes."""
        needs = {"CPU": self.cpus} | ({"GPU": self.gpus} if self.gpus else {})
        return sum(
            int(min(node.get(name, 0) // amount for name, amount in needs.items()))
            for node in nodes
        )

    def ray_options(self) -> dict[str, Any]:
        # A worker on another node does not inherit this process's environment.
        environment = {"env_vars": {_TELEMETRY: os.environ.get(_TELEMETRY, "1")}}
        return {"num_cpus": self.cpus, "num_gpus": self.gpus, "runtime_env": environment}


def live_nodes(ray: Any) -> list[Resources]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def choose_actor_size(ray: Any, request: Request, work: Work, shipped_work: Any) -> ActorSize:
    """A GPU is used only once the model has run on one. `shipped_work` is `work`, put into Ray."""
    if request.device == "cuda" and not work.can_use_gpu:
        raise DeviceError("int8 runs only on the CPU")
    _wait_for_room(ray, request, smallest := _smallest_actor(request))
    on_gpu = gpu_actor(live_nodes(ray), request.threads)
    if on_gpu is None or request.device == "cpu" or not work.can_use_gpu:
        return smallest
    trial = ray.remote(_why_cuda_fails).options(**on_gpu.ray_options())
    if (reason := ray.get(trial.remote(shipped_work))) is None:
        return on_gpu
    if request.device == "cuda":
        raise DeviceError(reason)
    logger.info("Running on the CPU, as %s", reason)
    return smallest


def nodes_can_read(ray: Any, request: Request, files: Sequence[Location]) -> bool:
    """Whether every node that can do work has the driver's own files."""
    assert request.cluster
    _wait_for_room(ray, request, _smallest_actor(request))
    on_disk = [file.resolve() for file in files if isinstance(file, Path)]
    if not (on_disk and request.cluster.address):
        return True
    options = ActorSize(cpus=0, gpus=0).ray_options()
    probes = [
        ray.remote(_stamps)
        .options(label_selector={"ray.io/node-id": node["NodeID"]}, **options)
        .remote(on_disk)
        for node in ray.nodes()
        if node["Alive"] and "CPU" in node["Resources"]
    ]
    answered, late = ray.wait(probes, num_returns=len(probes), timeout=_SECONDS_TO_ANSWER)
    return not late and ray.get(answered) == [_stamps(on_disk)] * len(probes)


def _stamps(files: list[Path]) -> list[tuple[int, float] | None]:
    return [(f.stat().st_size, f.stat().st_mtime) if os.access(f, os.R_OK) else None for f in files]


def _smallest_actor(request: Request) -> ActorSize:
    return ActorSize(request.threads or 1, gpus=int(request.device == "cuda"))


def gpu_actor(nodes: Sequence[Resources], threads: int | None) -> ActorSize | None:
    """One GPU, and that GPU's share of its node's CPUs. None if no node has room for one."""
    smallest = ActorSize(threads or 1, gpus=1)
    shares = [int(node["CPU"] // node["GPU"]) for node in nodes if smallest.count_on([node])]
    if not shares:
        return None
    return ActorSize(threads or max(1, min(*shares, _MAX_CPUS_PER_GPU)), gpus=1)


def _why_cuda_fails(work: Work) -> str | None:
    try:
        work.start("cuda", 1)
    except DeviceError as error:
        return str(error)
    return None


def _wait_for_room(ray: Any, request: Request, size: ActorSize) -> None:
    """An autoscaling cluster may have no worker yet, and adds one for a task that is waiting."""
    assert request.cluster
    if size.count_on(live_nodes(ray)):
        return
    node = f"node with {size.cpus} CPU(s){' and a GPU' * size.gpus}"
    if request.cluster.address:
        logger.info("Waiting for the Ray cluster to add a %s", node)
        demand = ray.remote(lambda: None).options(**size.ray_options()).remote()
        deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_A_NODE
        while not size.count_on(live_nodes(ray)) and time.monotonic() < deadline:
            time.sleep(1)
        ray.cancel(demand)
    if not size.count_on(live_nodes(ray)):
        raise JobError(f"this Ray cluster has no {node}. Check --threads and --device.")


@contextmanager
def connected(cluster: Cluster) -> Iterator[Any]:
    """Yields the `ray` module, ready for use. Inside another such block, it shares that Ray."""
    running = sys.modules.get("ray")
    with nullcontext(running) if running and running.is_initialized() else _session(cluster) as ray:
        try:
            yield ray
        except ray.exceptions.RayTaskError as error:
            reason = f"an actor failed: {error.cause}. --resume continues from here."
            raise JobError(reason) from error
        except ray.exceptions.ActorDiedError as error:
            reason = f"an actor cannot start: {str(error).strip().splitlines()[-1]}"
            raise JobError(f"{reason}. Each node needs this version of koelmo.") from error


@contextmanager
def _session(cluster: Cluster) -> Iterator[Any]:
    with tempfile.TemporaryDirectory(prefix="koelmo-ray-") as home:
        # By default a new Ray listens on the network, reports its use, and asks the cloud
        # providers' metadata addresses where it runs. A config file in its home stops the asking.
        (Path(home) / "ray_bootstrap_config.yaml").write_text("{}")
        (token := Path(home) / ".ray/auth_token").parent.mkdir(0o700)
        token.touch(0o600)
        token.write_text(_AUTH_TOKEN)
        private = {
            "HOME": home,
            "USERPROFILE": home,
            "PYTHONUSERBASE": site.getuserbase(),
            **{
                n: os.environ.get(n, str(Path(path).expanduser())) for n, path in _AWS_FILES.items()
            },
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        with environment_with({} if cluster.address else private):
            import ray.data

            local = {"num_cpus": usable_cpus(), "include_dashboard": False}
            try:
                ray.init(
                    cluster.address or "local",
                    logging_level="error",
                    log_to_driver=False,  # Ray would print the workers' logs on standard output
                    **({} if cluster.address else local),
                )
            except (ConnectionError, ValueError) as error:
                raise JobError(f"Ray cannot be reached: {error}") from error
            try:
                ray.data.DataContext.get_current().enable_progress_bars = False
                logging.getLogger("ray.data").setLevel(logging.ERROR)
                yield ray
            finally:
                ray.shutdown()
