import numpy as np
import pytest

from koelmo.downstream import SenseLabeller, TaskError
from tests.samples import labelled

TEXTS, LABELS = labelled(40)


NEW_TEXTS, NEW_LABELS = labelled(20, seed=1)


def test_senses_from_a_few_examples(tiny, tmp_path):
    SenseLabeller("은행", tiny).fit({"money": TEXTS[0:6:2], "nut": TEXTS[1:6:2]}).save(tmp_path)
    *found, none = SenseLabeller.load(tmp_path).predict([*NEW_TEXTS, "배를 탔다"])
    assert np.mean([sense.label for [sense] in found] == np.array(NEW_LABELS)) >= 0.8
    assert none == []
    assert all(
        t[s.start : s.end] == "은행" and s.margin > 0
        for t, [s] in zip(NEW_TEXTS, found, strict=True)
    )


def test_an_example_without_its_word_is_named(tiny):
    with pytest.raises(TaskError, match="'은행' is not in this example of 'nut'"):
        SenseLabeller("은행", tiny).fit({"money": TEXTS[:1], "nut": ["배를 탔다"]})
