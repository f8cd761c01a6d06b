import json

import numpy as np
import pytest

from koelmo.evaluation.homonyms import Homonyms
from tests.samples import labelled, write_lines


@pytest.fixture
def homonyms(tmp_path):
    rows = [
        {
            "word": "은행",
            "sense": sense,
            "text": text,
            "start": text.index("은행"),
            "end": text.index("은행") + 2,
        }
        for text, sense in zip(*labelled(20, seed=2), strict=True)
    ]
    return write_lines(tmp_path / "homonyms.jsonl", map(json.dumps, rows))


def test_the_homonym_score_follows_its_definition():
    senses, vectors = (
        [[0, 1], [2, 3, 4, 5], [6, 7, 8]],
        np.random.default_rng(0).normal(size=(9, 4)),
    )
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = unit @ unit.T

    def row_score(row, own):
        others = set(range(9)) - set(own)
        return np.mean([cosines[row, a] > cosines[row, b] for a in own if a != row for b in others])

    homonyms = Homonyms([], [], [senses])
    expected = np.mean([np.mean([row_score(row, own) for row in own]) for own in senses])
    assert homonyms.by_word(vectors) == pytest.approx([expected])
    assert homonyms.by_word(np.ones((9, 4))) == [0.5]
