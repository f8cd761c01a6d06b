import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from koelmo.downstream import TaskError
from koelmo.downstream.classify.targets import Targets

MATRIX = [[1, 0], [1, 1], [0, 0]]


@pytest.mark.parametrize(
    ("given", "labels", "as_matrix"),
    [
        (MATRIX, [0, 1], True),
        (np.array(MATRIX, float), [0, 1], True),
        (sparse.csr_array(MATRIX), [0, 1], True),
        (pd.DataFrame(MATRIX, columns=["z", "a"]), ["z", "a"], True),
        ([[0], [1, 0], []], [0, 1], False),
        ([("a",), {"a", "b"}, np.array([])], ["a", "b"], False),
    ],
)
def test_several_labels_per_text_in_each_usual_form(given, labels, as_matrix):
    targets = Targets.of(given, 3)
    assert (targets.labels, targets.given_as_matrix) == (labels, as_matrix)
    assert targets.multi_label
    assert targets.indicators.tolist() == MATRIX


def test_a_table_of_one_column_is_one_label_per_text():
    targets = Targets.of(pd.DataFrame({"label": [1, 0]}), 2)
    assert (targets.multi_label, targets.names()) == (False, [("1",), ("0",)])


def test_a_list_among_single_labels_is_named():
    with pytest.raises(TaskError, match=r"labels\[1\]"):
        Targets.of(["a", ["a", "b"]], 2)
