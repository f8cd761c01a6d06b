"""The cores that this process may use, and spreading work over them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from joblib import cpu_count

T = TypeVar("T")
R = TypeVar("R")


def usable_cpus() -> int:
    """Its affinity and its container's CPU quota both count."""
    return int(cpu_count())


def mapped(work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    if min(threads, len(items)) <= 1:
        return list(map(work, items))
    if len(items) == 2:  # a lone sentence's directions, where starting a thread would show
        return _side_by_side(work, *items)
    with ThreadPoolExecutor(threads, "koelmo") as pool:
        return list(pool.map(work, items))


def _side_by_side(work: Callable[[T], R], first: T, second: T) -> list[R]:
    # The pool keeps a task past its end or cancellation, so the task must let go of `work`,
    # which holds a whole model.
    unclaimed = [work]

    def do_second() -> R:
        return unclaimed.pop()(second)

    helper = _helpers(os.getpid()).submit(do_second)
    result = work(first)
    # Never waiting for a helper to come free also rules out a deadlock when calls nest.
    return [result, do_second() if helper.cancel() else helper.result()]


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """Kept by process, since a forked one inherits no threads."""
    return ThreadPoolExecutor(thread_name_prefix="koelmo")
