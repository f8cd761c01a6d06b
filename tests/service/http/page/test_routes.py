"""The routes that only the page calls."""

import json

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"texts": []}, "at least 1"),
        ({"texts": ["\ud800"]}, "texts"),
        ({"texts": ["배"] * 25}, "at most 24"),
        ({"texts": [" " * 2001] * 2}, "4000 characters"),
        ({"spans": [[[0, 1]] * 25]}, "24 spans"),
        ({"spans": [[[0, 9]]]}, "must cover"),
        ({"spans": [[[2, 3]]]}, ""),  # a space
        ({"spans": []}, ""),
        ({"layer": 9}, "layer"),
        ({"senses_of": "눈"}, "does not find"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_vectors_refuses_what_the_page_would_never_send(server, body, reason):
    sent = {"texts": ["배가 고파"], "spans": [[[0, 1]]]} | body
    reply = server.client.post("/page/vectors", content=json.dumps(sent))
    assert reply.status_code == 422
    assert reason in reply.json()["error"]


@pytest.mark.parametrize(("route", "field"), [("gates", "layer"), ("substitutes", "token")])
@pytest.mark.parametrize("text", ["", "배 " * 513, "배 배" + " " * 4000], ids=len)
def test_the_inspection_routes_take_one_short_text(server, route, field, text):
    assert server.client.post(f"/page/{route}", json={"text": text, field: 1}).status_code == 422
