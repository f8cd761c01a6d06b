"""The cores that this process may use, and spreading work over them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

T = TypeVar("T")
R = TypeVar("R")


def usable_cpus() -> int:
    """Its affinity and its container's CPU quota both count."""
    return int(cpu_count())


def mapped(work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """No pool outlives the call, so a forked process inherits none."""
    if min(threads, len(items)) <= 1:
        return list(map(work, items))
    if len(items) == 2:  # a lone sentence's directions, where starting one thread less shows
        with ThreadPoolExecutor(1, "koelmo") as pool:
            second = pool.submit(work, items[1])
            return [work(items[0]), second.result()]
    with ThreadPoolExecutor(threads, "koelmo") as pool:
        return list(pool.map(work, items))
