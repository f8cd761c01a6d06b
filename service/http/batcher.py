"""A queue that lets concurrent jobs share batches. It knows nothing of HTTP.

A free worker takes what is waiting, up to a token budget. Jobs take turns, a batch at a time, so a
large job does not hold up a small one. An item larger than the whole budget cannot be cut, so it
goes to a lane with threads of its own.
"""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from traceback import clear_frames
from typing import Any, Protocol

from koelmo.model.runtime.cancellation import cancelled_when


class BatchFunction(Hashable, Protocol):
    """Gives one result per item. Jobs whose functions are equal may share a call."""

    def __call__(self, items: list[Any], /) -> Sequence[Any]: ...


@dataclass
class _Job:
    function: BatchFunction
    items: Sequence[Any]
    sizes: Sequence[int]
    results: list[Any]
    unfinished: int
    future: Future[list[Any]] = field(default_factory=Future)


_Share = tuple[_Job, list[int]]  # a job, and the indices of some of its items


class Batcher:
    def __init__(
        self,
        workers: int,
        budget: int,
        on_batch: Callable[[int, int], None],
        gather: Callable[[], None] = lambda: None,
    ) -> None:
        """`on_batch` is called with each batch's number of items and of tokens.

        `gather` may block so that more jobs arrive. A worker calls it after a batch, if several
        jobs are about and those that wait would not fill the next one.
        """
        self._budget, self._on_batch, self._gather = budget, on_batch, gather
        self._lock = threading.Lock()
        self._closed = False
        self._lanes: list[deque[_Share]] = [deque(), deque()]
        self._arrivals = [threading.Condition(self._lock) for _ in self._lanes]
        self._threads = [
            threading.Thread(target=self._work, args=[lane], name="koelmo-batcher", daemon=True)
            for lane in [0] * workers + [1] * max(workers // 2, 1)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def alive(self) -> bool:
        return not self._closed and all(thread.is_alive() for thread in self._threads)

    def submit(
        self, function: BatchFunction, items: Sequence[Any], sizes: Sequence[int]
    ) -> Future[list[Any]]:
        """The future gives a result for each item. Cancel it to drop the work that is left."""
        job = _Job(function, items, sizes, [None] * len(items), len(items))
        if not items:
            job.future.set_result([])
        order = sorted(range(len(items)), key=sizes.__getitem__)
        with self._lock:
            for lane, waiting in enumerate(self._lanes):
                if indices := [i for i in order if (sizes[i] > self._budget) == lane]:
                    waiting.append((job, indices))
                    self._arrivals[lane].notify()
        return job.future

    def close(self) -> None:
        """Finishes what is waiting."""
        with self._lock:
            self._closed = True
            for arrival in self._arrivals:
                arrival.notify_all()
        for thread in self._threads:
            thread.join()

    def _work(self, lane: int) -> None:
        waiting, arrival = self._lanes[lane], self._arrivals[lane]
        while True:
            with self._lock:
                arrival.wait_for(lambda: waiting or self._closed)
                if not waiting:
                    return
                batch = self._take(waiting)
                if waiting:
                    arrival.notify()
            if batch:
                self._run(batch)
            jobs = len(batch)
            del batch  # an idle worker must not keep the last results alive
            if lane == 0 and jobs + len(waiting) > 1 and self._has_room(waiting):
                self._gather()

    def _has_room(self, waiting: deque[_Share]) -> bool:
        with self._lock:
            sizes = (max(job.sizes[i], 1) for job, indices in waiting for i in indices)
            return all(total < self._budget for total in accumulate(sizes))

    def _take(self, waiting: deque[_Share]) -> list[_Share]:
        batch: list[_Share] = []
        passed_over: list[_Share] = []
        to_the_back: list[_Share] = []
        room = self._budget
        while waiting and room > 0:
            job, indices = share = waiting.popleft()
            if job.future.done():  # cancelled, or failed in an earlier batch
                continue
            taken: list[int] = []
            if not batch or job.function == batch[0][0].function:
                while indices and (job.sizes[indices[-1]] <= room or not (batch or taken)):
                    room -= max(job.sizes[indices[-1]], 1)
                    taken.append(indices.pop())
            if taken:
                batch.append((job, taken))
            if indices:
                (to_the_back if taken else passed_over).append(share)
        waiting.extendleft(reversed(passed_over))
        waiting.extend(to_the_back)
        return batch

    def _run(self, batch: list[_Share]) -> None:
        items = [job.items[index] for job, indices in batch for index in indices]
        try:
            with cancelled_when(lambda: all(job.future.done() for job, _ in batch)):
                results = iter(batch[0][0].function(items))
        except Exception as error:
            if len(batch) > 1:  # find out whose fault it was
                for share in batch:
                    if not share[0].future.done():
                        self._run([share])
            else:
                clear_frames(error.__traceback__)  # they hold the batch's arrays
                with suppress(InvalidStateError):
                    batch[0][0].future.set_exception(error)
            return

        self._on_batch(len(items), sum(job.sizes[i] for job, indices in batch for i in indices))
        for job, indices in batch:
            for index in indices:
                job.results[index] = next(results)
            with self._lock:
                job.unfinished -= len(indices)
                finished = job.unfinished == 0
            if finished:
                with suppress(InvalidStateError):
                    job.future.set_result(job.results)
