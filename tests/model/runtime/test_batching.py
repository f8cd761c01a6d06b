from hypothesis import given
from hypothesis import strategies as st

from koelmo.model import Embedder
from koelmo.model.runtime.batching import batches_by_length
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


@given(st.lists(st.integers(0, 80)), st.integers(1, 200))
def test_batches_hold_each_text_once_within_the_budget(lengths, budget):
    batches = batches_by_length(lengths, budget)
    assert sorted(i for batch in batches for i in batch) == [i for i, n in enumerate(lengths) if n]
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= budget for b in batches)
