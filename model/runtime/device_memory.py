"""Fits batches to a GPU's memory: how large they are, and how many run at once."""

import ctypes
import logging
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Self

import onnxruntime

from koelmo.model.config import ElmoConfig, NetworkConfig
from koelmo.model.errors import DeviceError

logger = logging.getLogger(__name__)

MIN_BATCH_TOKENS = 256
_MAX_BATCHES_IN_FLIGHT = 4  # Python prepares them one at a time, so more would only take memory
_SHARE_OF_FREE_MEMORY = 0.5  # onnxruntime's arenas grow by doubling
_SECONDS_OF_SMALLER_BATCHES = 60  # the memory may have been taken by another program, for a while
# As onnxruntime's arena, CUDA, and cuBLAS or cuDNN say it.
_OUT_OF_MEMORY = re.compile("Failed to allocate memory|out of memory|_ALLOC(ATION)?_FAILED")


class DeviceMemoryError(DeviceError):
    """The device's memory ran out."""


@contextmanager
def reporting_out_of_memory() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime has no class for it
        if not _OUT_OF_MEMORY.search(str(error)):
            raise
        raise DeviceMemoryError(
            "the GPU is out of memory. Free some of it, or run on the CPU."
        ) from error


class BatchLimits:
    """The tokens in a batch, padding included, and the number of batches that a call runs at once.

    Work on the device is done `with limits.slot`, which bounds all callers' batches together.
    """

    def __init__(self, tokens: int, in_flight: int) -> None:
        self.in_flight = in_flight
        self.slot: AbstractContextManager[Any] = nullcontext()
        self._usual_tokens = self._fewer_tokens = tokens
        self._fewer_until = 0.0

    @classmethod
    def fitted(cls, most_tokens: int, config: NetworkConfig | ElmoConfig, free: int | None) -> Self:
        """The limits for a GPU with `free` bytes, where that is known."""
        room = most_tokens
        if free is not None:
            room = int(_SHARE_OF_FREE_MEMORY * free / _bytes_per_token(config))
        tokens = min(max(room, MIN_BATCH_TOKENS), most_tokens)
        limits = cls(tokens, min(max(room // tokens, 1), _MAX_BATCHES_IN_FLIGHT))
        limits.slot = threading.Semaphore(limits.in_flight)
        return limits

    @property
    def tokens(self) -> int:
        return self._fewer_tokens if time.monotonic() < self._fewer_until else self._usual_tokens

    def halve(self, tokens: int) -> None:
        """Call it when memory has run out under a limit of `tokens`."""
        self._fewer_tokens = min(self.tokens, max(tokens // 2, MIN_BATCH_TOKENS))
        self._fewer_until = time.monotonic() + _SECONDS_OF_SMALLER_BATCHES
        logger.warning("The GPU ran out of memory. Batches now hold %d tokens", self._fewer_tokens)


def _bytes_per_token(config: NetworkConfig | ElmoConfig) -> int:
    """An estimate. Each graph has an arena of its own, so their needs add up."""
    per_recurrent_layer = 8 * config.hidden + 6 * config.width  # gates twice over, and copies
    joint_and_pooling = 24 * config.width
    return 4 * (2 * config.depth * per_recurrent_layer + joint_and_pooling)


def free_bytes() -> int | None:
    """Asks the CUDA runtime that onnxruntime has loaded. None if that gives no answer."""
    major = str(getattr(onnxruntime, "cuda_version", "")).partition(".")[0]
    name = f"cudart64_{major}.dll" if sys.platform == "win32" else f"libcudart.so.{major}"
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    try:
        failed = ctypes.CDLL(name).cudaMemGetInfo(ctypes.byref(free), ctypes.byref(total))
    except OSError:
        return None
    return None if failed else free.value
