"""Other tools' real clients, unchanged."""

import numpy as np
import openai
import pytest
from huggingface_hub import InferenceClient
from langchain_openai import OpenAIEmbeddings
from numpy.testing import assert_allclose

from tests.samples import sentences

TEXTS = ["그는 은행에 갔다", "🙂 배를 탔다"]


@pytest.fixture
def expected(embedder):
    return embedder.embed_pooled(TEXTS, normalize=True)


@pytest.fixture
def v1(server):
    return {"base_url": str(server.base_url.join("/v1")), "api_key": "unused"}


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float"}])
def test_openai(v1, embedder, expected, options):
    reply = openai.OpenAI(**v1).embeddings.create(model="any", input=TEXTS, **options)
    assert_allclose([item.embedding for item in reply.data], expected, atol=1e-4)
    assert reply.usage.total_tokens == sum(map(len, embedder.tokenize(TEXTS)))


@pytest.mark.parametrize(
    ("given", "message"), [("", "cannot be empty"), ([[1, 2]], "check_embedding_ctx_length=False")]
)
def test_openai_reads_our_errors(v1, given, message):
    with pytest.raises(openai.BadRequestError, match=message):
        openai.OpenAI(**v1).embeddings.create(model="any", input=given)


def test_langchain(v1, embedder):
    texts = sentences(1500)
    vectors = OpenAIEmbeddings(**v1, check_embedding_ctx_length=False).embed_documents(texts)
    assert_allclose(vectors, embedder.embed_pooled(texts, normalize=True), atol=1e-4)


@pytest.mark.parametrize("path", ["/", "/embed"])
def test_hugging_face(server, expected, path):
    client = InferenceClient(str(server.base_url.join(path)), api_key="unused")
    assert_allclose(client.feature_extraction(TEXTS[0]), expected[:1], atol=1e-4)


def test_tei_embed_options(server, embedder):
    body = {"inputs": TEXTS, "normalize": False, "dimensions": 8, "prompt_name": "ignored"}
    vectors = server.post("/embed", json=body).json()
    assert_allclose(vectors, embedder.embed_pooled(TEXTS)[:, :8], atol=1e-4)
    empty = server.post("/embed", json={"inputs": []})
    assert (empty.status_code, empty.json()["error_type"]) == (400, "Empty")


def test_tei_tokens_count_bytes_and_line_up_with_vectors(server):
    split, vectors = (
        server.post(p, json={"inputs": TEXTS}).json() for p in ("/tokenize", "/embed_all")
    )
    assert list(map(len, split)) == list(map(len, vectors))
    for text, tokens in zip(TEXTS, split, strict=True):
        assert all(text.encode()[t["start"] : t["stop"]].decode() == t["text"] for t in tokens)


def test_info(server, embedder, device):
    info = server.get("/info").json()
    assert (info["model_id"], info["device"]) == (embedder.model_id, device)
    assert info["model_type"] == {"embedding": {"pooling": "mean"}}


def test_a_lone_word_keeps_unit_length_in_few_dimensions(server):
    [vector] = server.post("/embed", json={"inputs": "은행", "dimensions": 4}).json()
    assert np.linalg.norm(vector) == pytest.approx(1)
