from contextlib import suppress
from http.client import HTTPResponse

import pytest

from tests.running import served, wait_until
from tests.service.http.helpers import connect, half_sent, metric

LARGE_REPLY = {"inputs": ["배 " * 200] * 200}


@pytest.fixture(scope="module")
def impatient(tiny):
    with served("--model", tiny, "--client-timeout", 1, "--max-queued-tokens", 1000) as client:
        yield client


def everything_sent_to(connection):
    with suppress(ConnectionResetError):
        return connection.makefile("rb").read()
    return b""


def test_clients_that_stop_sending_are_cut_off(impatient):
    with half_sent(impatient, {"inputs": "배"}) as in_body, connect(impatient) as in_headers:
        in_headers.sendall(b"POST /embed HTTP/1.1\r\nHost: x\r\n")
        assert everything_sent_to(in_body).startswith(b"HTTP/1.1 408")
        assert everything_sent_to(in_headers) == b""
    assert metric(impatient, "koelmo_queue_requests") == 0


def test_a_client_that_stops_sending_a_refused_body_is_cut_off(impatient):
    with connect(impatient) as connection:
        connection.sendall(b"POST /embed HTTP/1.1\r\nHost: x\r\nContent-Length: 99000000\r\n\r\n")
        reply = HTTPResponse(connection)
        reply.begin()
        assert (reply.status, b"max_body_bytes" in reply.read()) == (413, True)
        connection.sendall(b"{")
        assert everything_sent_to(connection) == b""


def test_clients_that_stop_reading_neither_fill_the_queue_nor_stay(impatient):
    with (
        half_sent(impatient, LARGE_REPLY, "/embed_all") as first,
        half_sent(impatient, LARGE_REPLY, "/embed_all") as second,
    ):
        for connection in (first, second):
            connection.sendall(b"}")
        assert [first.recv(12), second.recv(12)] == [b"HTTP/1.1 200"] * 2
        assert impatient.post("/embed", json={"inputs": "배"}).is_success
        wait_until(lambda: metric(impatient, "koelmo_queue_requests") == 0)
        assert not everything_sent_to(first).endswith(b"0\r\n\r\n")


def test_endless_headers_are_refused(impatient):
    assert impatient.get("/health", headers={"Cookie": "a" * 30_000}).is_success
    with connect(impatient) as connection, pytest.raises(ConnectionError):
        connection.sendall(b"GET /health HTTP/1.1\r\nCookie: " + b"a" * 2**25)
    assert impatient.get("/health").is_success
