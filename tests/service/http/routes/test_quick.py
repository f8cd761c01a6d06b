import pytest


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/v1/token-embeddings", '{"texts": ["그는 은행에 갔다"], "layer": 1}', 200),
        ("/v1/token-embeddings", '{"texts": ["배"], "normalize": 1}', 422),
        ("/v1/token-embeddings", '{"texts": ["배"], "layer": 99}', 422),
        ("/v1/token-embeddings", '{"texts": ["배"],,}', 422),
        ("/v1/token-embeddings", "null", 422),
        ("/embed", '{"inputs": "배", "dimensions": "4", "unknown": 1}', 200),
        ("/embed", "[" * 1500 + "]" * 1500, 422),
        ("/v1/embeddings", '{"input": "배"}', 200),
        ("/v1/embeddings", '{"input": [1]}', 400),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_small_body_is_answered_as_a_large_one_is(server, path, body, status):
    small, large = (server.post(path, content=body + " " * spaces) for spaces in (0, 5000))
    assert (small.status_code, small.json()) == (status, large.json())
