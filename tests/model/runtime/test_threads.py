import threading
import weakref
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest

from koelmo.model.runtime import threads
from koelmo.model.runtime.cancellation import cancelled_when, raise_if_cancelled
from koelmo.model.runtime.threads import map_in_threads


def test_a_pair_runs_side_by_side_and_keeps_its_order():
    both = threading.Barrier(2, timeout=30)
    assert map_in_threads(lambda item: (both.wait(), item)[1], "ab", 2) == ["a", "b"]


def test_pairs_nested_past_the_number_of_helpers_still_finish():
    def leaves(depth):
        return sum(map_in_threads(leaves, [depth - 1] * 2, 2)) if depth else 1

    assert leaves(8) == 256


def test_a_helper_that_never_got_its_turn_holds_nothing_of_the_work(monkeypatch):
    def work(item):
        return item.upper()

    alive, released = weakref.ref(work), threading.Event()
    with ThreadPoolExecutor(1) as busy:
        busy.submit(released.wait, 30)
        monkeypatch.setattr(threads, "_helpers", lambda process: busy)
        results = map_in_threads(work, "ab", 2)
        del work
        held = alive()
        released.set()
    assert results == ["A", "B"]
    assert held is None


@pytest.mark.parametrize("count", [2, 5])
def test_a_cancellation_reaches_every_thread(count):
    together = threading.Barrier(count, timeout=30)

    def is_stopped(_):
        together.wait()
        try:
            raise_if_cancelled()
        except CancelledError:
            return True
        return False

    with cancelled_when(lambda: True):
        assert all(map_in_threads(is_stopped, range(count), count))
