import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from koelmo.model.runtime.token_cache import TokenCache


@given(st.lists(st.lists(st.integers(1, 12), unique=True, min_size=1)))
def test_a_full_cache_stays_right_and_bounded(calls):
    cache = TokenCache(dim=1, capacity=5)
    for numbers in calls:
        vectors = cache.vectors(list(map(str, numbers)), lambda new: np.float32(new)[:, None])
        assert vectors[:, 0].tolist() == [*numbers, 0]
        assert len(cache._slots) <= 5
