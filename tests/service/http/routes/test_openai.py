import openai
import pytest
from langchain_openai import OpenAIEmbeddings
from numpy.testing import assert_allclose

from tests.samples import sentences
from tests.service.http.routes.helpers import TEXTS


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


def test_the_route_is_also_where_tei_has_it(server, expected):
    client = openai.OpenAI(base_url=str(server.base_url), api_key="unused")
    reply = client.embeddings.create(model="any", input=TEXTS)
    assert_allclose([item.embedding for item in reply.data], expected, atol=1e-4)
    assert "message" in server.post("/embeddings", json={}).json()["error"]


def test_models(v1, embedder):
    models = openai.OpenAI(**v1).models
    assert [model.id for model in models.list()] == [embedder.model_id]
    assert models.retrieve(embedder.model_id).id == embedder.model_id


def test_langchain(v1, embedder):
    texts = sentences(1500)
    vectors = OpenAIEmbeddings(**v1, check_embedding_ctx_length=False).embed_documents(texts)
    assert_allclose(vectors, embedder.embed_pooled(texts, normalize=True), atol=1e-4)
