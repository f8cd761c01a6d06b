"""A real Ray cluster on the loopback address. Each node works in a folder of its own."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.object_store import UNREACHABLE
from tests.running import ROOT, free_port, wait_until

# The `ray` command swaps 127.0.0.1 for the machine's own address, and listens on every network. Its
# one setting against that also forbids worker nodes, so it is told that this is its address.
_RAY_ON_LOOPBACK = """
import os, ray._private.services, ray.scripts.scripts
ray._private.services.get_node_ip_address = lambda address=None: "127.0.0.1"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # for the processes that it starts
ray.scripts.scripts.main()
"""
_PORTS = ("dashboard-agent-listen-port", "metrics-export-port")


class RayCluster:
    def __init__(self, home, env):
        self._home, self._port, self.nodes = home, free_port(), []
        self.address = f"127.0.0.1:{self._port}"
        # With no config file, Ray asks the cloud providers' metadata addresses where it runs.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        self.env = env | {  # for the nodes, and for a driver
            "HOME": str(home),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": UNREACHABLE,  # a head reports even that they are off
            "RAY_health_check_period_ms": "300",  # a dead node is noticed sooner
            "RAY_DATA_AUTOSCALING_REQUEST_EXPIRE_TIME_S": "15",  # and so is a dead driver
            "CUDA_VISIBLE_DEVICES": "999",
        }

    def add_head(self):
        """It has no CPUs to offer, as on most clusters."""
        flags = ["--head", f"--port={self._port}", f"--ray-client-server-port={free_port()}"]
        flags += ["--include-dashboard=false", f"--temp-dir={self._home / 'ray'}", "--num-cpus=0"]
        flags += ["--num-gpus=0"]
        return self._add([*flags, "--no-monitor"])

    def add_worker(self):
        """Ray counts a GPU on it, which has no device behind it."""
        return self._add([f"--address={self.address}", "--num-cpus=1", "--num-gpus=1"])

    def _add(self, flags):
        (folder := self._home / f"node-{len(self.nodes)}").mkdir()
        flags += ["--block", "--node-ip-address=127.0.0.1", "--disable-usage-stats"]
        flags += ["--min-worker-port=0", "--max-worker-port=0", "--include-log-monitor=false"]
        flags += ["--object-store-memory=100000000", *(f"--{p}={free_port()}" for p in _PORTS)]
        with (log := folder / "log").open("w") as stream:
            node = subprocess.Popen(
                [sys.executable, "-uc", _RAY_ON_LOOPBACK, "start", *flags],
                cwd=folder,
                env=os.environ | self.env | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"},
                stdout=stream,
                stderr=subprocess.STDOUT,
            )
        self.nodes.append(node)
        wait_until(lambda: node.poll() is not None or "runtime started" in log.read_text(), 180)
        assert node.poll() is None, log.read_text()
        return node

    def logs(self):
        return b"".join(path.read_bytes() for path in self._home.rglob("*") if path.is_file())


def processes_of(node):
    if node.poll() is not None:
        return []
    return [process := psutil.Process(node.pid), *process.children(recursive=True)]


def actors_of(node):
    actors = []
    for process in processes_of(node):
        with suppress(psutil.Error):
            actors += [process] * ("BlockActor" in " ".join(process.cmdline()))
    return actors


def kill(node):
    """As when a machine loses power. `ray stop` would end every Ray on this machine."""
    for process in processes_of(node):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    node.wait()


@contextmanager
def ray_cluster(env):
    """It begins as a head alone. `env` holds further variables for each node."""
    # pytest's own folders have names too long for Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        cluster = RayCluster(Path(home), env)
        try:
            cluster.add_head()
            yield cluster
        finally:
            for node in reversed(cluster.nodes):
                kill(node)
