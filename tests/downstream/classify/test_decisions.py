import numpy as np
import pytest
from sklearn.metrics import f1_score

from koelmo.downstream.classify.decisions import tuned_thresholds


def test_no_other_threshold_gives_a_label_a_better_f1():
    rng = np.random.default_rng(0)
    expected = rng.random((80, 3)) < [0.15, 0.4, 0.8]
    scores = (0.6 * rng.random((80, 3)) + 0.3 * expected).round(1)  # with ties
    thresholds = tuned_thresholds(scores, expected)
    for column, truth, threshold in zip(scores.T, expected.T, thresholds, strict=True):
        best = max(f1_score(truth, column >= other) for other in np.unique(column))
        assert f1_score(truth, column >= threshold) == pytest.approx(best)


def test_one_badly_scored_example_does_not_put_its_label_on_every_text():
    expected = np.array([[n < 10, n == 0] for n in range(20)])
    scores = np.where(expected & [True, False], 0.9, 0.1)
    assert tuned_thresholds(scores, expected) == pytest.approx([0.5, 0.5])
