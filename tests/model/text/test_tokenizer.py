import pickle
import unicodedata

import numpy as np
import regex
from hypothesis import given
from hypothesis import strategies as st

from koelmo.model.folder import ModelFolder

INVISIBLE = regex.compile(r"[\s\p{Cc}\p{Default_Ignorable_Code_Point}]")
ANY = st.characters(exclude_categories=["Cs"])
TRICKY = st.sampled_from([*"은행에서 배ㅋ\u1100\u1161\u11a8\u0301\u200d\ufe0f\u200b\ufeff🙂🇰🇷e\n"])
TEXTS = st.text(ANY | TRICKY, max_size=40)


def test_a_noun_is_split_from_its_particle(embedder):
    [tokens] = embedder.tokenize(["친구가 은행에서"])
    assert [token.text for token in tokens] == ["친구", "가", "은행", "에서"]


@given(TEXTS)
def test_tokens_are_ordered_slices_that_cover_all_that_is_visible(embedder, text):
    [e] = embedder.embed([text])
    assert e.tokens == [text[start:end] for start, end in e.offsets]
    assert all(e.tokens)
    ends = [at for offsets in e.offsets for at in offsets]
    assert ends == sorted(ends)
    assert INVISIBLE.sub("", "".join(e.tokens)) == INVISIBLE.sub("", text)
    assert e.vectors.shape == (len(e.tokens), embedder.dim)
    assert np.isfinite(e.vectors).all()


@given(st.text(st.characters(min_codepoint=0xAC00, max_codepoint=0xD7A3) | st.sampled_from(" é.")))
def test_decomposed_text_gets_the_composed_texts_vectors(embedder, text):
    composed, decomposed = embedder.embed([text, unicodedata.normalize("NFD", text)])
    assert [unicodedata.normalize("NFD", token) for token in composed.tokens] == decomposed.tokens
    np.testing.assert_allclose(decomposed.vectors, composed.vectors, atol=1e-4)


def test_unknown_tokens_do_not_share_a_vector(embedder):
    texts = ["뷁", "똠", "漢", "字", "🙂", "🙃", "ж"]
    assert {token.id for [token] in embedder.tokenize(texts)} == {0}
    vectors = embedder.embed_pooled(texts, layer=0)
    assert len(np.unique(vectors.round(3), axis=0)) == len(texts)


def test_long_words_that_differ_only_at_the_end_differ(embedder):
    one, other = embedder.embed(["가" * 19 + "나", "가" * 19 + "다"], unit="word")
    assert np.abs(one.vectors - other.vectors).max() > 1e-2


def test_a_tokenizer_can_be_pickled(tiny):
    tokenizer, text = ModelFolder(tiny).tokenizer(), "친구가 은행에서 똠뷁 상담을"
    assert pickle.loads(pickle.dumps(tokenizer)).split(text) == tokenizer.split(text)
