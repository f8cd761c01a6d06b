import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from koelmo.downstream.reports.folds import grouped_folds


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2)), min_size=2), st.integers(2, 6))
def test_each_row_is_scored_once_and_no_group_is_split(rows, folds):
    groups, strata = np.array(rows).T
    assume(len(set(groups)) > 1)
    splits = grouped_folds(groups, strata, folds)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(rows)))
    for train, test in splits:
        assert len(test)
        assert len(train) + len(test) == len(rows)
        assert not set(groups[train]) & set(groups[test])


def test_a_rare_class_is_spread_over_the_folds():
    strata = np.array([0] * 95 + [1] * 5)
    splits = grouped_folds(np.arange(100), strata, 5)
    assert [np.bincount(strata[test]).tolist() for _, test in splits] == [[19, 1]] * 5
