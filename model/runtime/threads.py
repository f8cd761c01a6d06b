"""The cores that this process may use, and spreading work over them."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

from joblib import cpu_count

T = TypeVar("T")
R = TypeVar("R")

_MAX_HELPERS = 256  # the pool starts one only when none is free


def usable_cpus() -> int:
    """The number of cores allowed by the process's CPU affinity and its container's quota."""
    return int(cpu_count())


def map_in_threads(work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    if (threads := min(threads, len(items))) <= 1:
        return list(map(work, items))
    results: dict[int, R] = {}
    indices = range(len(items))
    drain_in_threads(lambda index: results.update({index: work(items[index])}), indices, threads)
    return [results[index] for index in indices]


def drain_in_threads(work: Callable[[T], None], items: Iterable[T], threads: int) -> None:
    """Each thread takes the next item when it is free. No item is taken after a failure.

    The helpers share the caller's context, so its cancellation stops them too.
    """
    lock, coming = threading.Lock(), iter(items)

    def take_turns() -> None:
        try:
            while unfinished:
                with lock:
                    item = next(coming, None)
                if item is None:
                    return
                work(item)
        finally:
            unfinished.clear()

    # The pool holds on to a cancelled task, and `work` refers to a whole model. So a task reaches
    # it only through this list, which the first thread to stop empties.
    unfinished, pool = [take_turns], _helpers(os.getpid())
    helpers = [pool.submit(copy_context().run, _call_each, unfinished) for _ in range(1, threads)]
    try:
        take_turns()  # the caller works too, so that Ctrl-C stops the others
    finally:  # never waiting for a helper to come free rules out a deadlock when calls nest
        errors = [helper.exception() for helper in helpers if not helper.cancel()]
    if error := next(filter(None, errors), None):
        raise error


def _call_each(functions: list[Callable[[], None]]) -> None:
    for function in functions:
        function()


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """One pool per process id, since a forked process inherits no threads."""
    return ThreadPoolExecutor(_MAX_HELPERS, "koelmo")
