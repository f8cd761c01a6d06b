import pytest
from numpy.testing import assert_allclose

from tests.running import served
from tests.service.http.helpers import LIMITS, ROUTE, metric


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


@pytest.mark.parametrize(("direction", "kept"), [("Right", "a " * 20), ("left", "b " * 20)])
def test_a_text_is_cut_only_when_asked(strict, embedder, direction, kept):
    body = {"inputs": "a " * 90 + "b " * 90, "truncation_direction": direction}
    assert strict.post("/embed", json=body).status_code == 422
    cut = strict.post("/embed", json=body | {"truncate": True}).json()
    assert_allclose(cut, embedder.embed_pooled([kept], normalize=True), atol=1e-4)


def test_spans_and_blank_tokens_cannot_get_round_the_limits(tiny):
    with served("--model", tiny, "--max-working-bytes", 10**6, "--max-text-tokens", 5000) as client:
        for given, limit in (
            ({"texts": ["배 " * 2000]}, "max_working_bytes"),
            ({"tokens": [["a"] + [""] * 2000]}, "max_working_bytes"),
            ({"tokens": [["a"] + [""] * 5000]}, "max_text_tokens"),
        ):
            body = given | {"spans": [[[0, 1]]], "layer": "all"}
            assert limit in client.post(ROUTE, json=body).json()["error"]
        assert metric(client, "koelmo_tokens_total") == 0
