import numpy as np
import pytest

from koelmo.model import Embedder, Embedding
from koelmo.model.text.occurrences import occurrences


def test_a_word_is_not_found_inside_another():
    text = "배우가 선배와 배를 탔다"
    assert occurrences("배", text, Embedder.load().embed([text])[0]) == [(8, 9)]


@pytest.mark.parametrize(
    ("text", "found"), [("차를", True), ("차입니다", True), ("차이", False), ("차이는", False)]
)
def test_a_particle_must_agree_with_its_word(text, found):
    one_token = Embedding([text], [(0, len(text))], np.zeros((1, 2), np.float32))
    assert bool(occurrences("차", text, one_token)) == found
