"""The cores that this process may use, and spreading work over them."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

from joblib import cpu_count

T = TypeVar("T")
R = TypeVar("R")


def usable_cpus() -> int:
    """The number of cores allowed by the process's CPU affinity and its container's quota."""
    return int(cpu_count())


def map_in_threads(work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """Like `map`. The threads share the caller's context, so its cancellation stops them too."""
    if min(threads, len(items)) <= 1:
        return list(map(work, items))
    if len(items) == 2:  # often one sentence's two directions, which is too quick for a new pool
        return _map_pair(work, *items)
    with ThreadPoolExecutor(threads, "koelmo") as pool:
        contexts = (copy_context() for _ in items)
        return list(pool.map(lambda context, item: context.run(work, item), contexts, items))


def drain_in_threads(work: Callable[[T], None], items: Iterator[T], threads: int) -> None:
    """Each thread takes the next item when it is free. No item is taken after a failure."""
    lock, stopped = threading.Lock(), threading.Event()

    def take_turns(_: int) -> None:
        try:
            while not stopped.is_set():
                with lock:
                    item = next(items, None)
                if item is None:
                    return
                work(item)
        finally:
            stopped.set()

    if threads <= 2:
        map_in_threads(take_turns, range(threads), threads)
        return
    with ThreadPoolExecutor(threads - 1, "koelmo") as pool:
        helpers = [pool.submit(copy_context().run, take_turns, n) for n in range(1, threads)]
        take_turns(0)  # the caller works too, so that Ctrl-C stops the others
    for helper in helpers:
        helper.result()


def _map_pair(work: Callable[[T], R], first: T, second: T) -> list[R]:
    # The pool holds on to a task even after it ends or is cancelled. `work` refers to a whole
    # model, so whoever runs the second item takes it out of this list, and the model can be freed.
    unclaimed = [work]

    def do_second() -> R:
        return unclaimed.pop()(second)

    helper = _helpers(os.getpid()).submit(copy_context().run, do_second)
    result = work(first)
    # Never waiting for a helper to come free also rules out a deadlock when calls nest.
    return [result, do_second() if helper.cancel() else helper.result()]


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """One pool per process id, since a forked process inherits no threads."""
    return ThreadPoolExecutor(thread_name_prefix="koelmo")
