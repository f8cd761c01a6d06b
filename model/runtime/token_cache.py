"""A bounded, thread-safe store of token vectors. They have no context, so they never go stale."""

import os
import threading
from collections.abc import Callable, Sequence

import numpy as np

from koelmo.model.arrays import Floats

# Held during a fork, so that a child process never inherits a locked or half-written cache.
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class TokenCache:
    def __init__(self, dim: int, capacity: int) -> None:
        self._vectors = np.empty((capacity, dim), np.float32)
        self._slots: dict[str, int] = {}

    def vectors(
        self, spellings: Sequence[str], encode: Callable[[Sequence[str]], Floats]
    ) -> Floats:
        """Returns one row per distinct spelling, and a last row of zeros for padding."""
        with _lock:
            slots = [self._slots.get(spelling, -1) for spelling in spellings]
            vectors = self._vectors[[*slots, -1]]
        vectors[-1] = 0
        missing = [row for row, slot in enumerate(slots) if slot < 0]
        if missing:
            new = [spellings[row] for row in missing]
            vectors[missing] = encoded = encode(new)
            self._store(new, encoded)
        return vectors

    def _store(self, spellings: Sequence[str], vectors: Floats) -> None:
        with _lock:
            for spelling, vector in zip(spellings, vectors, strict=True):
                # Emptying a full cache is cheap: common tokens are back within a batch or two.
                if len(self._slots) == len(self._vectors):
                    self._slots.clear()
                self._vectors[self._slots.setdefault(spelling, len(self._slots))] = vector
