import numpy as np
import pytest

from koelmo.downstream.reports.learning_curve import LearningCurve


def test_samples_are_nested_keep_every_class_and_never_touch_the_held_out_rows():
    strata, samples = np.array([0] * 79 + [1] * 21), []

    def score(splits):
        [(train, test)] = splits
        samples.append(set(train))
        assert set(strata[train]) == {0, 1}
        assert list(test) == list(range(80, 100))
        return {"koelmo": 0.5}

    split = (np.arange(80), np.arange(80, 100))
    curve = LearningCurve.measured("F1", [split], strata, score, {"koelmo": 0.9})
    assert samples[0] < samples[1] < samples[2] < set(range(80))
    assert list(curve.points) == [*map(len, samples), 80]


@pytest.mark.parametrize(
    ("after", "scored", "advice"),
    [(0.85, 1000, "still rising"), (0.805, 1000, "nearly flat"), (0.85, 20, "may be chance")],
)
def test_advice_allows_for_noise(after, scored, advice):
    points = {50: {"koelmo": 0.8}, 100: {"koelmo": after}}
    assert advice in LearningCurve("F1", points, scored).advice()
