"""Ways to run koelmo as a user does."""

import errno
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest

from koelmo.cli.failures import reported
from koelmo.cli.main import create_app

ROOT = Path(__file__).parents[1]
KOELMO = [sys.executable, "-m", "koelmo.cli"]


def shared_data(name):
    if not (path := ROOT.parent / "shared" / "data" / name).exists():
        pytest.skip(f"needs ../shared/data/{name}, which is not part of the repository")
    return path


def koelmo(*arguments):
    """Runs a command in this process. A failure raises SystemExit with its message."""
    words = list(map(str, arguments))
    with reported():
        create_app(words)(words, standalone_mode=False)


def start(*arguments, **more):
    return subprocess.Popen([*KOELMO, *map(str, arguments)], **more)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


@contextmanager
def disk_with_room_for(writes):
    room, fsync = iter(range(writes)), os.fsync

    def filling(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    with patch.object(os, "fsync", filling):
        yield


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_healthy(client):
    try:
        return client.get("/health").is_success
    except httpx.TransportError:
        return False


@contextmanager
def served(*flags, env=None, **more):
    """Yields a client of a real server, with the server's process as its `process`."""
    port = free_port()
    process = start("serve", "--port", port, *flags, env=os.environ | (env or {}), **more)
    try:
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False
        ) as client:
            wait_until(lambda: process.poll() is not None or is_healthy(client))
            assert process.poll() is None, "the server did not start"
            client.process = process
            yield client
    finally:
        process.terminate()
        process.wait(60)
