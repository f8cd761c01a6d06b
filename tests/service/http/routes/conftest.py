import pytest

from tests.service.http.routes.helpers import TEXTS


@pytest.fixture
def expected(embedder):
    return embedder.embed_pooled(TEXTS, normalize=True)
