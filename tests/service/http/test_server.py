import subprocess

import pytest

from tests.running import KOELMO, served, wait_until
from tests.samples import sentences
from tests.service.http.helpers import half_sent, metric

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


def test_a_bad_model_stops_the_server_in_one_line(tmp_path):
    done = subprocess.run([*KOELMO, "serve", "--model", tmp_path], capture_output=True, text=True)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert "not a koelmo model folder" in line
