from hypothesis import given
from hypothesis import strategies as st

from koelmo.model.runtime.lengths import batches_by_length


@given(st.lists(st.integers(1, 80)), st.integers(1, 200), st.integers(0, 50))
def test_batches_hold_each_item_once_within_the_budget_and_the_padding(lengths, budget, padding):
    batches = list(batches_by_length(lengths, budget, padding))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for sizes in ([lengths[index] for index in batch] for batch in batches):
        padded = len(sizes) * max(sizes)
        assert len(sizes) == 1 or (padded <= budget and padded - sum(sizes) <= padding)
