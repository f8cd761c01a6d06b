import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from koelmo.model.runtime.operations import HostOperations
from koelmo.model.runtime.token_cache import PADDING_ROW, TokenCache


class Numbers:
    """An encoder whose vector for "7" is [7]."""

    def __init__(self):
        self.widths, self.seen = {"token": 1}, []

    def runs(self, spellings, budget):
        self.seen += spellings
        yield spellings, np.int64(spellings), {"token": np.float32(spellings)[:, None]}


@given(st.lists(st.lists(st.integers(1, 12), min_size=1)))
def test_a_full_cache_stays_right_and_bounded(calls):
    cache, results = TokenCache(Numbers(), HostOperations(), capacity=5), []
    for numbers in calls:
        results.append(cache.look_up(list(map(str, numbers)), budget=100))
        assert len(results[-1][0].row_of) <= 12
    for numbers, (table, rows) in zip(calls, results, strict=True):  # a replaced table still holds
        assert table.outputs["token"][[*rows, PADDING_ROW], 0].tolist() == [*numbers, 0]
        assert table.piece_ids[rows].tolist() == numbers


def test_a_spelling_is_encoded_once_until_the_table_is_full():
    cache = TokenCache(encoder := Numbers(), HostOperations(), capacity=3)
    for call in ("121", "23", "41"):
        cache.look_up(list(call), budget=100)
    assert encoder.seen == list("12341")
