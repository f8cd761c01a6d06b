import asyncio
import random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from koelmo.service.http.errors import RequestError
from koelmo.service.http.limits import counting
from koelmo.service.http.settings import Limits
from tests.samples import AWKWARD, sentences

AWKWARD_TEXTS = st.lists(st.sampled_from([*AWKWARD, " ", "\n", "\u200b", "배를"])).map("".join)


def count(embedder, texts, keep=None, **limits):
    counter = counting.TokenCounter(embedder, Limits(**limits), "texts", keep, lambda sizes: None)
    return asyncio.run(counter.count(texts))


@pytest.fixture(scope="module")
def _short_pieces():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "_PIECE_CHARACTERS", 50)
        patch.setattr(counting, "_INLINE_CHARACTERS", 0)
        yield


@pytest.mark.parametrize(
    ("texts", "limit"),
    [
        ([" ".join(sentences(1000))] * 150, "max_request_tokens"),
        (["배", "가나" * 2_000_000], "max_text_tokens"),
        (["배", "a" + "\u200b" * 2_000_000], "max_text_tokens"),
        ([" " * 4_000_000 + "배 " * 2_000_000], "max_text_tokens"),
    ],
    ids=["many texts", "one word", "invisible", "spaces first"],
)
def test_a_huge_request_is_refused_from_a_sample(embedder, texts, limit):
    read = []

    def tokenize(some):
        read.extend(map(len, some))
        return embedder.tokenize(some)

    with pytest.raises(RequestError, match=limit):
        count(SimpleNamespace(tokenize=tokenize), texts)
    assert sum(read) < 100_000


def test_a_sampled_request_is_still_judged_exactly_at_its_limits(embedder):
    random.seed(0)
    texts = [" ".join(sentences(2500, seed)) for seed in range(3)]
    sizes = list(map(len, embedder.tokenize(texts)))
    limits = {"max_text_tokens": max(sizes), "max_request_tokens": sum(sizes)}
    assert count(embedder, texts, **limits).sizes == sizes
    for name, most in limits.items():
        with pytest.raises(RequestError, match=name):
            count(embedder, texts, **{name: most - 1})


@pytest.mark.parametrize("keep", ["start", "end"])
def test_one_giant_word_can_be_truncated(embedder, keep, monkeypatch):
    monkeypatch.setattr(counting, "_MIN_WORD_LIMIT", 1000)
    counted = count(embedder, ["🙂" * 1_000_000], keep, max_text_tokens=10)
    assert (counted.texts, counted.sizes) == (["🙂" * 10], [10])


@pytest.mark.usefixtures("_short_pieces")
@given(st.lists(AWKWARD_TEXTS, max_size=3))
def test_counting_in_pieces_is_exact(embedder, texts):
    counted = count(embedder, texts)
    assert (counted.texts, counted.sizes) == (texts, list(map(len, embedder.tokenize(texts))))


@pytest.mark.usefixtures("_short_pieces")
@given(AWKWARD_TEXTS, st.sampled_from(["start", "end"]), st.integers(1, 60))
def test_a_truncated_text_fits_and_keeps_its_side(embedder, text, keep, most):
    counted = count(embedder, [text], keep, max_text_tokens=most)
    [kept], [size] = counted.texts, counted.sizes
    assert len(embedder.tokenize([kept])[0]) == size <= most
    assert text.startswith(kept) if keep == "start" else text.endswith(kept)
    assert (kept == text) == (len(embedder.tokenize([text])[0]) <= most)
