import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from koelmo.service.http.errors import RequestError
from koelmo.service.http.limits.body import parsed_bytes
from koelmo.service.http.settings import MIB, Limits

SMALL = Limits(max_request_tokens=4000, max_texts=10)
LONG = "k" * MIB + "🙂"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32-be"])
@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"texts": ["a"]} | dict.fromkeys(range(1001), 0), "1000 fields"),
        ({"texts": [{}] * 1001}, "1000 fields"),
        ({"texts": [1e-320] * 1001}, "decimal numbers"),
        ({"layer": 10**100}, "100 digits"),
        ({"texts": ["∢\\", *[""] * 6000]}, "max_request_tokens"),  # ∢ is two quotes in UTF-16
        ({LONG: 0}, "names and options"),
        ({f"{n}{LONG[:2000]}": 0 for n in range(600)}, "names and options"),
        ({"inputs": "a", "truncation_direction": LONG}, "names and options"),
        ({"parameters": {"prompt_name": '":' + LONG}}, "names and options"),
        ({"tokens": [[]] * 3000}, "max_request_tokens"),
    ],
)
def test_costly_json_is_refused_unparsed(body, reason, encoding):
    with pytest.raises(RequestError, match=reason):
        parsed_bytes(json.dumps(body, ensure_ascii=False).encode(encoding), SMALL)


@given(st.text('\\"[{:,.e1 가', min_size=1), st.booleans())
def test_what_a_text_holds_is_never_taken_for_structure(text, escaped):
    body = json.dumps({"texts": [text * 6000, text]}, ensure_ascii=escaped).encode()
    assert parsed_bytes(body, SMALL) < 5 * len(body) + 1000


@pytest.mark.parametrize(
    "body",
    [
        {"model": "any", "input": LONG},
        {"inputs": LONG, "truncate": True, "ignored": LONG[:500_000]},
        {"inputs": {"source_sentence": LONG, "sentences": [LONG]}},
        {"texts": [LONG, f'"{LONG}": "{LONG}"'], "merge": "concat"},
    ],
)
def test_texts_may_be_long(body):
    assert parsed_bytes(json.dumps(body, indent=2).encode(), SMALL) > MIB


@pytest.mark.parametrize("path", ["/v1/token-embeddings", "/embed", "/v1/senses", "/page/gates"])
def test_every_route_is_guarded(server, path):
    reply = server.post(path, json=dict.fromkeys(range(20_000), 0))
    assert (reply.status_code, "1000 fields" in reply.text) == (422, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_windows_tools_write_it_is_read(server, encoding):
    body = json.dumps({"inputs": ["배를 탔다"] * 100}, ensure_ascii=False)
    assert len(server.post("/embed", content=body.encode(encoding)).json()) == 100
