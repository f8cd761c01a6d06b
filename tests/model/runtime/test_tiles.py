import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from koelmo.model.runtime.tiles import Tiles


def window_sums(x, reach):
    totals = np.pad(x, ((reach + 1, reach), (0, 0))).cumsum(0)
    return totals[2 * reach + 1 :] - totals[: len(x)]


@given(st.integers(1, 1200), st.integers(1, 3), st.integers(1, 40))
def test_a_layer_of_bounded_reach_gives_the_same_result_on_tiles(time, batch, reach):
    x = np.random.default_rng(0).integers(1, 10**6, (time, batch))
    tiles = Tiles(time, batch, reach)
    tiled = window_sums(np.append(x, 0)[tiles.sources()], reach)
    assert (tiled.ravel()[tiles.results(range(time))] == window_sums(x, reach)).all()
