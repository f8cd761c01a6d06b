import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from koelmo.model import Embedder, runtime
from koelmo.model.batching import batches_by_length
from koelmo.model.stage import Stage
from koelmo.model.token_cache import TokenCache
from tests.networks import torch_layers
from tests.samples import AWKWARD, sentences

TEXT = "친구가 은행에서 대출 상담을 했다"


def close(actual, expected):
    assert_allclose(actual, expected, atol=1e-4, rtol=0)


@pytest.fixture(scope="module")
def layers(tiny):
    return torch_layers(tiny, TEXT)


def test_each_layer_choice_agrees_with_torch(embedder, layers):
    choices = {None: layers[-1], "top": layers[-1], "all": layers, "average": layers.mean(0)}
    for layer, expected in (choices | dict(enumerate(layers))).items():
        [e] = embedder.embed([TEXT], layer=layer)
        assert e.vectors.dtype == np.float32
        close(e.vectors, expected)


@pytest.mark.parametrize("layer", [1, 3, "all"])
def test_each_merge(embedder, layers, layer):
    both = layers if layer == "all" else layers[layer]
    f, b = np.split(both, 2, axis=-1)
    merges = {"sum": f + b, "mean": (f + b) / 2, "weighted": 0.2 * f + 0.8 * b}
    for merge, expected in (merges | {"concat": both, "forward": f, "backward": b}).items():
        close(embedder.embed([TEXT], layer=layer, merge=merge, alpha=0.2)[0].vectors, expected)


def test_each_pooling(embedder, layers):
    top, half = layers[-1], embedder.dim // 2
    last = np.concatenate([top[-1, :half], top[0, half:]])
    for pooling, expected in {"mean": top.mean(0), "max": top.max(0), "last": last}.items():
        close(embedder.embed_pooled([TEXT, "배"], pooling=pooling)[0], expected)
    close(embedder.embed_pooled([TEXT], layer="all")[0], layers.mean(1))
    close(
        embedder.embed_pooled([TEXT], normalize=True)[0], top.mean(0) / np.linalg.norm(top.mean(0))
    )


def test_words_spans_and_own_tokens_are_means_of_pieces(embedder):
    [e], [words] = embedder.embed([TEXT]), embedder.embed([TEXT], unit="word")
    assert words.tokens == TEXT.split()
    close(words.vectors, [e.span(*offsets) for offsets in words.offsets])
    close(e.span(5, 7), e.vectors[2:4].mean(0))
    close(embedder.embed_tokens([TEXT.split()])[0].vectors, words.vectors)
    with pytest.raises(ValueError, match="no token overlaps"):
        e.span(3, 4)


@given(st.lists(st.text(st.sampled_from("은행 a.\u200b"), max_size=4), max_size=5))
def test_own_tokens_get_exactly_one_vector_each(embedder, tokens):
    [e] = embedder.embed_tokens([tokens], normalize=True)
    assert e.tokens == tokens
    close(np.linalg.norm(e.vectors, axis=1), [bool(token.strip()) for token in tokens])


def test_a_result_depends_on_nothing_but_its_text(embedder, tiny, device):
    texts = [*AWKWARD, "은행 " * 200, *sentences(100)]
    fresh = Embedder.load(tiny, device, threads=1)
    for text, together in zip(texts, embedder.embed(texts, layer="all"), strict=True):
        close(together.vectors, fresh.embed([text], layer="all")[0].vectors)


def test_threads_can_share_one_embedder(embedder):
    batches = [sentences(30, seed) for seed in range(16)]
    with ThreadPoolExecutor(8) as pool:
        close(
            list(pool.map(embedder.embed_pooled, batches)),
            list(map(embedder.embed_pooled, batches)),
        )


def test_empty_inputs_keep_their_places(embedder):
    assert embedder.embed([]) == []
    results = [*embedder.embed(["", "배", "   "]), *embedder.embed_tokens([[]])]
    assert [e.vectors.shape for e in results] == [(n, embedder.dim) for n in (0, 1, 0, 0)]
    for pooling in ("mean", "max", "last"):
        pooled = embedder.embed_pooled(["", "배", " "], pooling=pooling, normalize=True)
        close(np.linalg.norm(pooled, axis=1), [0, 1, 0])


def test_a_text_longer_than_a_batch_is_exact(embedder, tiny):
    text = " ".join(sentences(170))
    [e] = embedder.embed([text], layer="all")
    assert len(e.tokens) > 2 * runtime.BATCH_TOKENS["cpu"]
    close(e.vectors, torch_layers(tiny, text))


@pytest.mark.parametrize("space", ["", " "])
def test_a_very_long_line_is_embedded_whole_in_bounded_memory(embedder, space):
    text = (f"은행에서{space}" * 12_500)[:50_000]
    tracemalloc.start()
    [e] = embedder.embed([text])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "".join(e.tokens) == text.replace(" ", "")
    assert peak < 10 * e.vectors.nbytes


def test_many_texts_are_batched_inside(embedder):
    pooled = embedder.embed_pooled(["배", "은행"] * 50_000)
    close(pooled[-2:], embedder.embed_pooled(["배", "은행"]))
    assert len(pooled) == 100_000


def test_only_what_is_asked_for_is_computed(embedder, monkeypatch):
    embedder.embed([TEXT])  # its tokens are now cached
    runs, run = [], Stage.run
    monkeypatch.setattr(Stage, "run", lambda self, **given: runs.append(1) or run(self, **given))
    for options, stages in [({"layer": 0}, 0), ({"layer": 1, "merge": "forward"}, 1), ({}, 5)]:
        runs.clear()
        embedder.embed([TEXT], **options)
        assert len(runs) == stages


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ("은행", {}, "must be a list of strings"),
        (["배", None], {}, r"texts\[1\] must be a string"),
        (["\ud800"], {}, r"texts\[0\] is not valid Unicode"),
        (["배"], {"layer": 9}, "layer must be a number from 0 to 3"),
        (["배"], {"layer": True}, "layer must be"),
        (["배"], {"merge": "both"}, "merge must be one of"),
        (["배"], {"alpha": float("nan")}, "alpha"),
    ],
)
def test_bad_input_is_named(embedder, texts, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        embedder.embed(texts, **options)


def test_a_sentence_where_tokens_belong_is_refused(embedder):
    with pytest.raises(TypeError, match=r"tokens\[0\] must be a list"):
        embedder.embed_tokens(["은행에 갔다"])


@given(st.lists(st.integers(0, 80)), st.integers(1, 200))
def test_batches_hold_each_text_once_within_the_budget(lengths, budget):
    batches = batches_by_length(lengths, budget)
    assert sorted(i for batch in batches for i in batch) == [i for i, n in enumerate(lengths) if n]
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= budget for b in batches)


@given(st.lists(st.lists(st.integers(1, 12), unique=True, min_size=1)))
def test_a_full_cache_stays_right_and_bounded(calls):
    cache = TokenCache(dim=1, capacity=5)
    for numbers in calls:
        vectors = cache.vectors(list(map(str, numbers)), lambda new: np.float32(new)[:, None])
        assert vectors[:, 0].tolist() == [*numbers, 0]
        assert len(cache._slots) <= 5
