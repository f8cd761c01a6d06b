"""The routes that only the page calls."""

import json

import pytest

pytestmark = pytest.mark.slow


def find(server, word, *texts):
    return server.client.post("/page/find", content=json.dumps({"word": word, "texts": texts}))


def test_find_gives_a_words_uses_and_its_plain_matches(server):
    assert find(server, "쓰다", "😀 모자를 썼다", "").json() == [
        {"uses": [[6, 7]], "matches": []},
        {"uses": [], "matches": []},
    ]
    assert find(server, "은행", "한국은행").json() == [{"uses": [[2, 4]], "matches": [[2, 4]]}]
    assert find(server, "차", "물이 차가워").json() == [{"uses": [], "matches": [[3, 4]]}]


@pytest.mark.parametrize(
    ("word", "texts", "reason"),
    [
        (" ", ["배"], "word"),
        ("\ud800", ["배"], "word"),
        ("배" * 201, ["배"], "200 characters"),
        ("배", [], "at least 1"),
        ("배", ["배"] * 101, "at most 100"),
        ("배", [" " * 2001] * 2, "4000 characters"),
    ],
    ids=["blank", "surrogate", "long word", "no texts", "many texts", "many characters"],
)
def test_find_refuses_what_the_page_would_never_send(server, word, texts, reason):
    reply = find(server, word, *texts)
    assert reply.status_code == 422
    assert reason in reply.json()["error"]


@pytest.mark.parametrize(("route", "field"), [("gates", "layer"), ("substitutes", "token")])
@pytest.mark.parametrize("text", ["", "배 " * 513, "배 배" + " " * 4000], ids=len)
def test_the_inspection_routes_take_one_short_text(server, route, field, text):
    assert server.client.post(f"/page/{route}", json={"text": text, field: 1}).status_code == 422
