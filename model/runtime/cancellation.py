"""Lets a caller stop a long text part-way, as the server does when its client has left."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar

_is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)


@contextmanager
def cancelled_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Within this block and this thread, work raises `CancelledError` once `condition` holds."""
    token = _is_cancelled.set(condition)
    try:
        yield
    finally:
        _is_cancelled.reset(token)


def raise_if_cancelled() -> None:
    if _is_cancelled.get()():
        raise CancelledError
