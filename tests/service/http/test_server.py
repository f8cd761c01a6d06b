import subprocess

import psutil
import pytest

from tests.running import KOELMO, is_healthy, served, wait_until
from tests.samples import sentences
from tests.service.http.helpers import half_sent, has_ended, metric

HEAVY = {"inputs": sentences(2000)}


def test_sigterm_finishes_what_was_accepted(tiny):
    with served("--model", tiny) as client, half_sent(client, HEAVY) as connection:
        wait_until(lambda: metric(client, "koelmo_queue_requests") == 1)
        client.process.terminate()
        connection.sendall(b"}")
        reply = connection.makefile("rb").read()
        assert client.process.wait(30) == 0
    assert reply.startswith(b"HTTP/1.1 200")
    assert reply.endswith(b"]]\r\n0\r\n\r\n")


@pytest.mark.slow
def test_workers_report_together(tiny):
    with served("--model", tiny, "--workers", 2) as client:
        for _ in range(20):
            client.post("/embed", json={"inputs": "배"}, headers={"Connection": "close"})
        assert metric(client, "koelmo_tokens_total") == 20


def test_sigterm_does_not_wait_for_ever_for_half_a_body(tiny):
    flags = ["--model", tiny, "--shutdown-timeout", 0, "--client-timeout", 600]
    with served(*flags, stderr=subprocess.PIPE) as client, half_sent(client, HEAVY) as connection:
        wait_until(lambda: metric(client, "koelmo_queue_requests") == 1)
        client.process.terminate()
        assert connection.recv(12) == b"HTTP/1.1 503"
        assert b"Traceback" not in client.process.communicate(timeout=30)[1]
        assert client.process.returncode == 0


@pytest.mark.slow
def test_a_dead_workers_gauges_go_and_workers_end_with_their_parent(tiny):
    with served("--model", tiny, "--workers", 2) as client, half_sent(client, HEAVY) as connection:
        client.headers["Connection"] = "close"
        wait_until(lambda: metric(client, "koelmo_queue_requests") == 1)
        parent = psutil.Process(client.process.pid)
        [holder] = [
            worker
            for worker in parent.children()
            if any(c.raddr == connection.getsockname() for c in worker.net_connections())
        ]
        holder.kill()
        wait_until(lambda: has_ended(holder) and is_healthy(client))
        # A killed process holds its files until its last thread has gone.
        wait_until(lambda: metric(client, "koelmo_queue_requests") == 0, seconds=10)
        children = parent.children()
        parent.kill()
        wait_until(lambda: all(map(has_ended, children)))
        assert not is_healthy(client)


@pytest.mark.slow
def test_a_worker_that_starts_slowly_is_not_killed(tiny, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys, time\nif '--multiprocessing-fork' in sys.argv: time.sleep(6)"
    )
    with served("--model", tiny, "--workers", 2, env={"PYTHONPATH": str(tmp_path)}) as client:
        assert client.post("/embed", json={"inputs": "배"}).is_success


def test_a_bad_model_stops_the_server_in_one_line(tmp_path, monkeypatch):
    monkeypatch.setenv("KOELMO_PORT", "tcp://127.0.0.1:8000")  # as Kubernetes does; it is ignored
    done = subprocess.run([*KOELMO, "serve", "--model", tmp_path], capture_output=True, text=True)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert "not a koelmo model folder" in line
