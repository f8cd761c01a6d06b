import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from koelmo.model.options import Options
from koelmo.model.runtime.pooling import pool, unit_means
from tests.model.helpers import close


@given(st.lists(st.integers(1, 9), min_size=1, max_size=8), st.integers(1, 12))
def test_unit_means_do_not_depend_on_where_windows_end(counts, size):
    vectors = np.random.default_rng(0).standard_normal((2, sum(counts), 3), np.float32)
    windows = ({"forward": vectors[:, at : at + size]} for at in range(0, sum(counts), size))
    means = [halves["forward"] for halves in unit_means(windows, np.array(counts))]
    expected = [unit.mean(1) for unit in np.split(vectors, np.cumsum(counts)[:-1], axis=1)]
    close(np.concatenate(means, 1), np.stack(expected, 1))


def test_a_mean_over_many_windows_gathers_no_rounding_error():
    windows = [{"forward": np.full((1, 1), 3.3, np.float32)}] * 20_000
    close(pool(windows, ["mean"], Options(merge="forward")), [[[3.3]]])
