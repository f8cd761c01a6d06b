import threading

import pytest

from koelmo.model.runtime.cancellation import raise_if_cancelled
from koelmo.service.http.batcher import Batcher


class Doubler:
    """Records its batches, and holds one with "wait" in it until released."""

    def __init__(self):
        self.finished_waiting = False
        self.batches, self.entered, self.released = [], threading.Event(), threading.Event()

    def __call__(self, items):
        if "wait" in items:
            self.entered.set()
            self.released.wait(30)
            raise_if_cancelled()
            self.finished_waiting = True
        else:
            self.batches.append(items)
        return [item * 2 for item in items]


@pytest.fixture
def batcher():
    yield (batcher := Batcher(workers=1, budget=4, on_batch=lambda *_: None))
    batcher.close()


@pytest.fixture
def busy(batcher):
    """A task that occupies the only worker, so that jobs queue up."""
    batcher.submit(task := Doubler(), ["wait"], [1])
    task.entered.wait(30)
    return task


def test_waiting_jobs_share_a_batch_within_the_budget(batcher, busy):
    futures = [batcher.submit(busy, [n], [1]) for n in range(6)]
    busy.released.set()
    assert [future.result(30) for future in futures] == [[2 * n] for n in range(6)]
    assert busy.batches == [[0, 1, 2, 3], [4, 5]]


def test_jobs_with_other_options_do_not_share(batcher, busy):
    futures = [batcher.submit(busy, [1], [1]), batcher.submit(other := Doubler(), [2], [1])]
    busy.released.set()
    assert [future.result(30) for future in futures] == [[2], [4]]
    assert (busy.batches, other.batches) == ([[1]], [[2]])


def test_a_large_job_takes_turns_with_a_small_one(batcher, busy):
    large = batcher.submit(busy, list(range(40)), [1] * 40)
    batcher.submit(busy, ["small"], [1])
    busy.released.set()
    assert large.result(30) == list(range(0, 80, 2))
    assert "small" in busy.batches[1]


def test_an_item_past_the_budget_does_not_hold_up_short_ones(batcher):
    long = batcher.submit(task := Doubler(), ["wait"], [1000])
    task.entered.wait(30)
    assert batcher.submit(task, [1], [1]).result(30) == [2]
    assert not long.done()
    task.released.set()


@pytest.mark.parametrize("cancelled", [True, False])
def test_cancelling_stops_an_item_that_has_started(batcher, cancelled):
    future = batcher.submit(task := Doubler(), ["wait"], [1000])
    task.entered.wait(30)
    if cancelled:
        future.cancel()
    task.released.set()
    batcher.close()
    assert task.finished_waiting != cancelled


def test_a_failure_stays_with_its_own_job(batcher, busy):
    good, bad = batcher.submit(busy, [1], [1]), batcher.submit(busy, [None], [1])
    busy.released.set()
    assert good.result(30) == [2]
    assert isinstance(bad.exception(30), TypeError)


def test_a_cancelled_job_never_runs_and_closing_finishes_the_rest(batcher, busy):
    batcher.submit(busy, [1], [1]).cancel()
    kept = batcher.submit(busy, [2], [1])
    busy.released.set()
    batcher.close()
    assert (kept.result(0), busy.batches) == ([4], [[2]])


@pytest.mark.parametrize(("waiting", "batches"), [(1, [[0, 9]]), (4, [[0, 1, 2, 3], [9]])])
def test_a_batch_with_room_lets_more_jobs_join_and_a_full_one_starts(waiting, batches):
    task, late, started_first = Doubler(), [9], []

    def gather():
        if late:
            started_first.append(bool(task.batches))
            batcher.submit(task, [late.pop()], [1])

    batcher = Batcher(workers=1, budget=4, on_batch=lambda *_: None, gather=gather)
    batcher.submit(task, ["wait"], [1])
    task.entered.wait(30)
    for n in range(waiting):
        batcher.submit(task, [n], [1])
    task.released.set()
    batcher.close()
    assert (task.batches, started_first) == (batches, [waiting == 4])


def test_a_lone_client_is_never_kept_waiting():
    gathered = []
    batcher = Batcher(1, 4, on_batch=lambda *_: None, gather=lambda: gathered.append(1))
    assert batcher.submit(Doubler(), [1], [1]).result(30) == [2]
    batcher.close()
    assert not gathered
