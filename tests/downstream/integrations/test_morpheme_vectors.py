import pickle
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from koelmo.downstream import embed_morphemes
from koelmo.model import Embedder
from koelmo.model.text.morphemes import kiwi
from tests.downstream.integrations.texts import KOREAN_AND_NOISE
from tests.running import shared_data


@pytest.fixture(scope="module")
def bundled(device):
    return Embedder.load(device=device)


def test_contracted_morphemes_share_a_span_and_an_unwritten_copula_takes_its_ending(bundled):
    text = "그는 의사다. 영화를 봤다"
    [result], [embedding] = embed_morphemes([text]), bundled.embed([text])
    assert result.forms == ["그", "는", "의사", "이", "다", ".", "영화", "를", "보", "었", "다"]
    assert (result.tags[3], result.offsets[3]) == ("VCP", (5, 5))
    assert result.offsets[8] == result.offsets[9] == (12, 13)
    for row, span in {2: (3, 5), 3: (5, 6), 8: (12, 13), 9: (12, 13)}.items():
        assert_allclose(result.vectors[row], embedding.span(*span), atol=1e-4)
    assert pickle.loads(pickle.dumps(result)).forms == result.forms


def test_the_callers_kiwi_or_tokens_decide_the_morphemes(bundled):
    class KeepsNamesWhole:
        def tokenize(self, text):
            return kiwi().tokenize(text, pretokenized=[(0, 7, "NNP")])

    text, own = "은행나무 침대를 봤다", KeepsNamesWhole()
    for how in ({"kiwi": own}, {"tokens": iter([own.tokenize(text)])}):
        [result] = embed_morphemes([text], bundled, **how)
        assert result.forms[0] == "은행나무 침대"
        assert_allclose(result.vectors[0], bundled.embed([text])[0].span(0, 7), atol=1e-4)


def test_tokens_that_do_not_fit_the_texts_are_refused(bundled):
    tokens = kiwi().tokenize("은행에 갔다")
    with pytest.raises(TypeError, match="one list of Kiwi's tokens per text"):
        embed_morphemes(["은행에 갔다"], bundled, tokens=tokens)
    with pytest.raises(ValueError, match="2 texts, but 1 lists"):
        embed_morphemes(["은행에 갔다", ""], bundled, tokens=[tokens])
    with pytest.raises(ValueError, match=r"past the end of texts\[0\]"):
        embed_morphemes(["은행"], bundled, tokens=[tokens])
    with pytest.raises(ValueError, match="not both"):
        embed_morphemes(["은행에 갔다"], bundled, kiwi=kiwi(), tokens=[tokens])
    with pytest.raises(TypeError, match="list of strings"):
        embed_morphemes("은행에 갔다", bundled)


def test_options_apply_and_a_blank_text_has_no_morphemes(bundled):
    result, blank = embed_morphemes(
        ["의사다", " "], bundled, layer="all", merge="sum", normalize=True
    )
    assert result.vectors.shape == (bundled.layers, len(result.forms), bundled.dim // 2)
    assert_allclose(np.linalg.norm(result.vectors, axis=-1), 1, atol=1e-5)
    assert blank.vectors.shape == (bundled.layers, 0, bundled.dim // 2)
    assert embed_morphemes([], bundled) == []


def test_decomposed_hangul_gives_the_same_morphemes_and_vectors(bundled):
    text = "그는 의사다. 영화를 봤다"
    composed, decomposed = embed_morphemes([text, unicodedata.normalize("NFD", text)], bundled)
    assert decomposed.forms == composed.forms
    assert_allclose(decomposed.vectors, composed.vectors, atol=1e-4)


@given(KOREAN_AND_NOISE)
def test_any_text_gives_one_vector_per_token_of_kiwi(bundled, text):
    tokens = kiwi().tokenize(text)
    [result] = embed_morphemes([text], bundled, tokens=[tokens])
    assert result.offsets == [token.span for token in tokens]
    assert result.vectors.shape == (len(tokens), bundled.dim)
    for (start, end), vector in zip(result.offsets, result.vectors, strict=True):
        assert np.isfinite(vector).all()
        if start == end or any("가" <= character <= "힣" for character in text[start:end]):
            assert vector.any()


def test_every_morpheme_of_real_reviews_has_a_vector(bundled):
    rows = shared_data("eval/nsmc/test.tsv").read_text("utf-8").splitlines()[1:301]
    results = embed_morphemes([row.rpartition("\t")[0] for row in rows], bundled)
    assert any(start == end for result in results for start, end in result.offsets)
    assert any(a[1] > b[0] for result in results for a, b in pairwise(result.offsets))
    assert all(result.vectors.any(axis=1).all() for result in results)
