import unicodedata

import pytest

from koelmo.model.text.folding import usual_folds
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.training.data.particles import with_particles_cut

LINES = [
    "골목에 차가 너무 많다.",
    "우리 집 차가 고장이 났다.",
    "유명한 화가 한 명이 그림을 그린다.",
    "그는 서양화 화가 김 씨를 만났다.",
    "차가운 바람이 분다.",
]
PIECES = ["차", "가", "차가", "운", "화", "화가"]


@pytest.fixture(scope="module")
def before():
    return Tokenizer.from_scores([(piece, -5.0, -5.0) for piece in PIECES], usual_folds())


@pytest.fixture(scope="module")
def after(before):
    return Tokenizer.from_bytes(with_particles_cut(before, LINES).to_bytes())


def test_only_words_that_are_mostly_a_noun_and_its_particle_are_cut(before, after):
    assert before.split("차가").spellings == ["차가"]
    assert after.split("차가 차가운 화가").spellings == ["차", "가", "차가", "운", "화가"]
    assert after.scores() == before.scores()


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_the_cut_holds_between_punctuation_and_in_any_form(after, form):
    text = unicodedata.normalize(form, '"차가,')
    pieces = [unicodedata.normalize("NFC", text[a:b]) for a, b in after.split(text).offsets]
    assert pieces == ['"', "차", "가", ","]
