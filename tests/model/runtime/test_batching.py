from koelmo.model import Embedder
from tests.model.helpers import close
from tests.samples import AWKWARD, sentences


def test_a_result_depends_on_nothing_but_its_text(embedder, tiny, device):
    texts = [*AWKWARD, "은행 " * 200, *sentences(100)]
    fresh = Embedder.load(tiny, device, threads=1)
    for text, together in zip(texts, embedder.embed(texts, layer="all"), strict=True):
        close(together.vectors, fresh.embed([text], layer="all")[0].vectors)


def test_many_texts_are_batched_inside(embedder):
    pooled = embedder.embed_pooled(["배", "은행"] * 50_000)
    close(pooled[-2:], embedder.embed_pooled(["배", "은행"]))
    assert len(pooled) == 100_000
