import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pytest
from numpy.testing import assert_allclose

from koelmo.service.http.errors import RequestError
from koelmo.service.http.limits.admission import Admission
from koelmo.service.http.metrics import Metrics
from koelmo.service.http.settings import MIB, Limits
from tests.running import served, wait_until
from tests.samples import sentences
from tests.service.http.helpers import half_sent, metric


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
        replies = []
        for _ in range(20):  # a fast server may keep up with one burst
            replies += pool.map(
                lambda texts: client.post("/embed", json={"inputs": texts}), batches
            )
            if any(reply.status_code == 429 for reply in replies):
                break
        assert client.post("/embed", json={"inputs": "배 " * 5000}).is_success
        wait_until(lambda: metric(client, "koelmo_queue_tokens") == 0)
    assert {reply.status_code for reply in replies} == {200, 429}
    for texts, reply in zip(cycle(batches), replies):
        if reply.is_success:
            assert_allclose(reply.json(), embedder.embed_pooled(texts, normalize=True), atol=1e-4)


def test_large_requests_wait_for_memory_in_order_while_small_ones_pass():
    async def scenario():
        admission = Admission(Limits(max_working_bytes=100 * MIB), Metrics())
        with admission.admitted() as b, admission.admitted() as c, admission.admitted() as d:
            with admission.admitted() as a:
                sizes = [(a, 60), (b, 60), (c, 30), (d, 1)]
                waits = [admission.request_memory(ticket, size * MIB) for ticket, size in sizes]
                assert [wait is not None for wait in waits] == [False, True, True, False]
            assert [waits[1].done(), waits[2].done()] == [True, True]

    asyncio.run(scenario())


def test_large_bodies_are_bounded_together_and_never_keep_small_ones_out():
    admission = Admission(Limits(), Metrics())
    with admission.admitted() as late:
        with admission.admitted() as early:
            admission.hold_body(early, 256 * MIB)
            admission.hold_body(late, 1000)
            with pytest.raises(RequestError, match="large bodies"):
                admission.hold_body(late, MIB)
        admission.hold_body(late, MIB)


def test_work_for_a_client_that_left_is_dropped(server):
    left, tokens = 'koelmo_requests_total{route="/embed",status="499"}', "koelmo_tokens_total"
    before = metric(server, tokens)
    with half_sent(server, {"inputs": ["배 " * 200] * 2000}) as connection:
        connection.sendall(b"}")
        wait_until(lambda: metric(server, tokens) > before)
    wait_until(lambda: metric(server, left) == 1)
    assert metric(server, tokens) - before < 200 * 2000
