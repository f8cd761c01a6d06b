import base64
import json

import numpy as np
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from numpy.testing import assert_allclose

from koelmo.model import Embedder
from tests.networks import torch_layers
from tests.running import served
from tests.samples import AWKWARD, sentences

ROUTE = "/v1/token-embeddings"
TEXT = "그는 은행에 갔다"


def results(server, **body):
    return server.post(ROUTE, json=body).raise_for_status().json()["results"]


def test_a_trained_model_answers_over_http_as_torch_does(server, tiny, embedder):
    reply = server.post(ROUTE, json={"texts": [TEXT, ""]}).json()
    assert (reply["model"], reply["dim"]) == (embedder.model_id, 64)
    full, empty = reply["results"]
    assert {"text": "은행", "start": 3, "end": 5} in full["tokens"]
    assert_allclose(full["vectors"], torch_layers(tiny, TEXT)[-1], atol=1e-4)
    assert (empty["tokens"], empty["vectors"]) == ([], [])


@pytest.mark.parametrize(
    "options",
    [
        {"layer": "all"},
        {"layer": 1, "merge": "weighted", "alpha": 0.3},
        {"unit": "word", "normalize": True},
    ],
)
def test_options_mean_what_they_do_in_the_library(server, embedder, options):
    texts = [*AWKWARD, " ".join(sentences(300))]  # the last is sent in fragments
    expected = embedder.embed(texts, **options)
    for result, e in zip(results(server, texts=texts, **options), expected, strict=True):
        assert [token["text"] for token in result["tokens"]] == e.tokens
        assert_allclose(result["vectors"], e.vectors, atol=1e-4)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("float16", 1e-2)])
def test_base64(server, embedder, dtype, tolerance):
    text = " ".join(sentences(300))
    [result] = results(server, texts=[text], encoding_format="base64", dtype=dtype)
    vectors = np.frombuffer(base64.b64decode(result["vectors"], validate=True), dtype)
    assert_allclose(
        vectors.reshape(result["shape"]), embedder.embed([text])[0].vectors, atol=tolerance
    )


def test_own_tokens_and_spans(server, embedder):
    words, none = results(server, tokens=[TEXT.split(), []])
    assert_allclose(words["vectors"], embedder.embed_tokens([TEXT.split()])[0].vectors, atol=1e-4)
    assert none["vectors"] == []
    [spans] = results(server, texts=[TEXT], spans=[[[3, 6]]])
    assert spans["tokens"] == [{"text": "은행에", "start": 3, "end": 6}]
    assert_allclose(spans["vectors"], [embedder.embed([TEXT])[0].span(3, 6)], atol=1e-4)
    [joiner_in_emoji] = results(server, texts=["배 👩\u200d💻 배"], spans=[[[3, 4]]])
    assert np.any(joiner_in_emoji["vectors"])


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "texts or tokens"),
        ({"texts": "배"}, "texts"),
        ({"texts": ["배", 3]}, "texts[1]"),
        ({"texts": ["배", "\ud800"]}, "texts[1]"),
        ({"tokens": [["\ud800"]]}, "tokens[0]"),
        ({"texts": ["배"], "pooling": "mean"}, "pooling"),
        ({"texts": ["배"], "layer": 7}, "layer"),
        ({"texts": ["배"], "merge": "x"}, "merge"),
        ({"texts": ["배"], "alpha": float("nan")}, "alpha"),
        ({"texts": ["배"], "dtype": "float16"}, "dtype"),
        ({"texts": ["배"], "spans": [[[0, 2]]]}, "spans[0][0]"),
        ({"texts": ["배\u200b 배"], "spans": [[[0, 1], [1, 3]]]}, "spans[0][1]"),
    ],
)
def test_bad_input_names_the_field(server, body, named):
    reply = server.post(ROUTE, content=json.dumps(body))
    assert reply.status_code == 422
    assert named in reply.json()["error"]


@pytest.mark.parametrize(
    "content", [b"{", b"", '{"texts": ["배"]}'.encode("cp949"), b"[" * 100_000]
)
def test_a_body_that_is_not_json_is_refused(server, content):
    reply = server.post(ROUTE, content=content)
    assert (reply.status_code, reply.json()["error"][:4]) == (422, "body")


def test_the_example_in_the_api_reference_works(server):
    assert server.get("/docs").is_success
    schemas = server.get("/openapi.json").json()["components"]["schemas"]
    [example] = schemas["TokenEmbeddingsRequest"]["examples"]
    assert len(results(server, **example)[0]["vectors"]) > 3


def test_an_imported_model_is_served_alike(imported):
    with served("--model", imported) as client:
        [result] = results(client, texts=[TEXT])
        assert "no gates" in client.post("/page/gates", json={"text": "a", "layer": 1}).text
    assert_allclose(result["vectors"], Embedder.load(imported).embed([TEXT])[0].vectors, atol=1e-4)


@pytest.mark.parametrize(
    "path", [ROUTE, "/embed", "/embed_all", "/tokenize", "/similarity", "/v1/embeddings"]
)
@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_no_generated_request_breaks_the_server(server, path, mode):
    schema = schemathesis.openapi.from_url(str(server.base_url.join("/openapi.json")))

    @given(schema[path]["POST"].as_strategy(generation_mode=mode))
    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    def answered(case):
        assert case.call().status_code in (200, 400, 422)

    answered()
