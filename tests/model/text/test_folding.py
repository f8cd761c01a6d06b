import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from koelmo.model.text.folding import fold, usual_folds
from koelmo.model.text.tokenizer import Tokenizer

FOLDS = usual_folds()


@pytest.mark.parametrize(
    ("odd", "typed"),
    [
        ("ＫＢＳ 뉴스９", "KBS 뉴스9"),
        ("\uffbb\uffbb 좋아", "ㅋㅋ 좋아"),
        ("\u110f\u110f 슬퍼 \u1172", "ㅋㅋ 슬퍼 ㅠ"),
        ("은\u200b행에서 \u200b \ufeff만나", "은행에서 만나"),
        ("❤\ufe0f", "❤"),
    ],
)
@pytest.mark.parametrize("unit", ["token", "word"])
def test_an_odd_form_gets_the_vectors_of_what_people_type(embedder, odd, typed, unit):
    given, plain = embedder.embed([odd, typed], unit=unit)
    np.testing.assert_allclose(given.vectors, plain.vectors, atol=1e-4)
    assert given.tokens == [odd[start:end] for start, end in given.offsets]


def test_typed_jamo_are_not_joined_into_a_syllable():
    assert fold("ㅋㅋㅠㅠ", FOLDS) == "ㅋㅋㅠㅠ" != unicodedata.normalize("NFKC", "ㅋㅋㅠㅠ")


def test_a_text_of_invisible_characters_is_empty(embedder):
    assert embedder.embed(["\u200b \ufeff"], unit="word")[0].tokens == []
    assert not embedder.embed_pooled(["\u200b \ufeff"]).any()


@given(st.text(st.sampled_from([*map(chr, FOLDS)])))
def test_folding_never_lengthens_a_text(text):
    assert len(fold(text, FOLDS)) <= len(text)


@pytest.mark.parametrize(("folds", "spelling"), [(FOLDS, "K"), ({}, "Ｋ")])
def test_the_folds_are_stored_with_the_tokenizer(folds, spelling):
    stored = Tokenizer.from_scores([("K", -1.0, -1.0)], folds).to_bytes()
    assert Tokenizer.from_bytes(stored).split("Ｋ").spellings == [spelling]
