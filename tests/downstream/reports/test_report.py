import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support

from koelmo.downstream.classify.targets import names_in
from koelmo.downstream.reports.report import Comparison, Report, Tally
from koelmo.downstream.reports.sections import error_table


def test_scores_agree_with_scikit_learn():
    expected, predicted = np.random.default_rng(0).random((2, 50, 4)) < 0.3
    pairs = zip(names_in(expected, [*"abcd"]), names_in(predicted, [*"abcd"]), strict=True)
    tally = Tally(Comparison(1, "", *pair, 0.5) for pair in pairs)
    ours = [(c.precision, c.recall, c.f1, c.support) for c in map(tally.by_label.get, "abcd")]
    np.testing.assert_allclose(
        np.array(ours).T, precision_recall_fscore_support(expected, predicted)
    )
    assert tally.macro_f1 == pytest.approx(f1_score(expected, predicted, average="macro"))
    assert tally.micro.f1 == pytest.approx(f1_score(expected, predicted, average="micro"))


def test_errors_are_ranked_by_confidence_and_counted_as_confusions():
    tally = Tally(
        [
            Comparison(1, "", ("a",), ("a",), 1.0),
            Comparison(2, "", ("a",), ("b",), 0.6),
            Comparison(3, "", ("a",), ("a",), 0.9, (0, 2), (0, 3)),
            Comparison(4, "", ("a", "b"), ("a",), 0.7),
        ]
    )
    assert [error.line for error in tally.errors] == [3, 4, 2]
    assert tally.confusions() == {("a", "b", False): 1, ("a", "a", True): 1, ("b", None, False): 1}


def test_an_error_with_several_labels_names_those_missed_and_added():
    tally = Tally([Comparison(4, "가", ("a", "b"), ("a",), 0.7)])
    table = error_table(Report("", tally, {}, thresholds={"a": 0.5, "b": 0.5}), 10, 40)
    assert table.header[:3] == ["Line", "Missed", "Added"]
    assert table.rows[0][:3] == ["4", "b", "(none)"]
