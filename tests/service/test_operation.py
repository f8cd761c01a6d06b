"""The server under limits, load and signals."""

import json
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_allclose

from tests.running import KOELMO, served, wait_until
from tests.samples import sentences

ROUTE = "/v1/token-embeddings"
LIMITS = {
    "max_body_bytes": 5000,
    "max_texts": 4,
    "max_text_tokens": 20,
    "max_request_tokens": 50,
    "max_reply_bytes": 30_000,
    "max_concurrent_requests": 2,
}
HEAVY = {"inputs": sentences(2000)}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("log") / "log"


@pytest.fixture(scope="module")
def strict(tiny, log):
    env = {f"KOELMO_{name.upper()}": str(value) for name, value in LIMITS.items()}
    env |= {"KOELMO_API_KEY": "s3cret", "KOELMO_CORS_ORIGINS": "https://app.example"}
    with (
        log.open("w") as file,
        served("--model", tiny, env=env, stdout=file, stderr=file) as client,
    ):
        client.headers["Authorization"] = "Bearer s3cret"
        yield client


def metric(client, name):
    found = re.search(f"^{re.escape(name)} (.+)$", client.get("/metrics").text, re.MULTILINE)
    return float(found[1]) if found else 0.0


def half_sent(client, body, path="/embed"):
    """A connection whose request lacks its last byte."""
    content = json.dumps(body).encode()
    connection = socket.create_connection(("127.0.0.1", client.base_url.port))
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer s3cret\r\n"
    connection.sendall(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content[:-1])
    return connection


def test_limits_are_shown(strict):
    assert strict.get("/info").json().items() >= LIMITS.items()


@pytest.mark.parametrize(
    ("limit", "body"),
    [
        ("max_body_bytes", {"texts": [" " * 5000]}),
        ("max_texts", {"texts": ["배"] * 5}),
        ("max_text_tokens", {"texts": ["배 " * 21]}),
        ("max_request_tokens", {"texts": ["배 " * 20] * 3}),
        ("max_reply_bytes", {"texts": ["배 " * 20], "layer": "all"}),
    ],
)
def test_each_limit_refuses_by_name(strict, limit, body):
    reply = strict.post(ROUTE, json=body)
    assert reply.status_code == (413 if limit == "max_body_bytes" else 422)
    assert limit in reply.json()["error"]


def test_a_chunked_body_is_limited_too(strict):
    assert strict.post(ROUTE, content=iter([b" " * 1000] * 6)).status_code == 413


@pytest.mark.parametrize(("direction", "kept"), [("Right", "a " * 20), ("left", "b " * 20)])
def test_a_text_is_cut_only_when_asked(strict, embedder, direction, kept):
    body = {"inputs": "a " * 90 + "b " * 90, "truncation_direction": direction}
    assert strict.post("/embed", json=body).status_code == 422
    cut = strict.post("/embed", json=body | {"truncate": True}).json()
    assert_allclose(cut, embedder.embed_pooled([kept], normalize=True), atol=1e-4)


def test_the_key_guards_all_but_health_and_metrics(strict):
    wrong = {"Authorization": "Bearer s3creT"}
    assert strict.post("/", json={"inputs": "배"}, headers=wrong).status_code == 401
    statuses = [strict.get(p, headers=wrong).status_code for p in ("/info", "/health", "/metrics")]
    assert statuses == [401, 200, 200]


def test_logs_and_metrics_hold_no_text_and_no_key(strict, log):
    strict.post(f"{ROUTE}?q=private", json={"texts": ["private"], "private": 1})
    strict.get("/private")
    written = log.read_text() + strict.get("/metrics").text
    assert "Uvicorn running on http://127.0.0.1" in written
    assert not re.search("private|s3cret", written)


def test_cors_is_off_unless_set(server, strict):
    asked = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
    allowed = [
        c.options(ROUTE, headers=asked).headers.get("access-control-allow-origin")
        for c in (server, strict)
    ]
    assert allowed == [None, "https://app.example"]


def test_a_full_queue_gives_429_and_recovers(strict):
    with half_sent(strict, {"inputs": "배"}), half_sent(strict, {"inputs": "배"}):
        wait_until(lambda: metric(strict, "koelmo_queue_requests") == 2)
        refused = strict.post("/embed", json={"inputs": "배"})
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert strict.get("/health").is_success
    wait_until(lambda: metric(strict, "koelmo_queue_requests") == 0)
    assert strict.post("/embed", json={"inputs": "배"}).is_success


def test_a_burst_gets_only_right_answers_or_429(tiny, embedder):
    batches = [sentences(100, seed) for seed in range(48)]
    with (
        served("--model", tiny, "--max-queued-tokens", 3000) as client,
        ThreadPoolExecutor(24) as pool,
    ):
        replies = list(
            pool.map(lambda texts: client.post("/embed", json={"inputs": texts}), batches)
        )
        assert client.post("/embed", json={"inputs": "배 " * 5000}).is_success
        wait_until(lambda: metric(client, "koelmo_queue_tokens") == 0)
    assert {200} <= {reply.status_code for reply in replies} <= {200, 429}
    for texts, reply in zip(batches, replies, strict=True):
        if reply.is_success:
            assert_allclose(reply.json(), embedder.embed_pooled(texts, normalize=True), atol=1e-4)


def test_work_for_a_client_that_left_is_dropped(server):
    left, tokens = 'koelmo_requests_total{route="/embed",status="499"}', "koelmo_tokens_total"
    before = metric(server, tokens)
    with half_sent(server, {"inputs": ["배 " * 200] * 2000}) as connection:
        connection.sendall(b"}")
        wait_until(lambda: metric(server, tokens) > before)
    wait_until(lambda: metric(server, left) == 1)
    assert metric(server, tokens) - before < 200 * 2000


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


def test_spans_and_nested_lists_cannot_get_round_the_limits(tiny):
    limits = ["--max-reply-bytes", 10_000, "--max-request-tokens", 100, "--max-texts", 10]
    with served("--model", tiny, *limits) as client:
        for body, limit in (
            ({"texts": ["배 " * 50], "spans": [[[0, 1]]]}, "max_reply_bytes"),
            ({"tokens": [[]] * 200}, "more lists"),
        ):
            assert limit in client.post("/v1/token-embeddings", json=body).json()["error"]
