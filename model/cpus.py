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
        second = _helpers(os.getpid()).submit(work, items[1])
        first = work(items[0])
        # Never waiting for a helper to come free also rules out a deadlock when calls nest.
        return [first, work(items[1]) if second.cancel() else second.result()]
    with ThreadPoolExecutor(threads, "koelmo") as pool:
        return list(pool.map(work, items))


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """Kept by process, since a forked one inherits no threads."""
    return ThreadPoolExecutor(thread_name_prefix="koelmo")
