import numpy as np
import pytest
from huggingface_hub import InferenceClient
from numpy.testing import assert_allclose

from tests.service.http.routes.helpers import TEXTS


@pytest.mark.parametrize("path", ["/", "/embed"])
def test_hugging_face(server, expected, path):
    client = InferenceClient(str(server.base_url.join(path)), api_key="unused")
    assert_allclose(client.feature_extraction(TEXTS[0]), expected[:1], atol=1e-4)


def test_tei_embed_options(server, embedder):
    body = {"inputs": TEXTS, "normalize": False, "dimensions": 8, "prompt_name": None, "x": 1}
    vectors = server.post("/embed", json=body).json()
    assert_allclose(vectors, embedder.embed_pooled(TEXTS)[:, :8], atol=1e-4)
    empty = server.post("/embed", json={"inputs": []})
    assert (empty.status_code, empty.json()["error_type"]) == (400, "Empty")


@pytest.mark.parametrize("path", ["/embed", "/embed_all", "/tokenize"])
def test_an_unknown_prompt_is_refused(server, path):
    reply = server.post(path, json={"inputs": "배", "prompt_name": "query"})
    assert (reply.status_code, reply.json()["error"][:11]) == (422, "prompt_name")


def test_similarity(server, expected):
    client = InferenceClient(str(server.base_url.join("/similarity")), api_key="unused")
    scores = client.sentence_similarity(TEXTS[0], [*TEXTS, " "])
    assert_allclose(scores, [*(expected @ expected[0]), 0], atol=1e-4)
    inputs = {"source_sentence": "배", "sentences": ["배"]}
    for body, status in (
        ({"inputs": inputs | {"sentences": []}}, 400),
        ({"inputs": inputs, "parameters": {"prompt_name": "query"}}, 422),
    ):
        assert server.post("/similarity", json=body).status_code == status


def test_tei_tokens_count_bytes_and_line_up_with_vectors(server):
    split, vectors = (
        server.post(p, json={"inputs": TEXTS}).json() for p in ("/tokenize", "/embed_all")
    )
    assert list(map(len, split)) == list(map(len, vectors))
    for text, tokens in zip(TEXTS, split, strict=True):
        assert all(text.encode()[t["start"] : t["stop"]].decode() == t["text"] for t in tokens)


def test_a_lone_word_keeps_unit_length_in_few_dimensions(server):
    [vector] = server.post("/embed", json={"inputs": "은행", "dimensions": 4}).json()
    assert np.linalg.norm(vector) == pytest.approx(1)
