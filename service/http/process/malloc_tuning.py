"""Makes the C library return a large request's memory to the system once it is answered."""

import ctypes
import gc
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def return_large_blocks() -> None:
    """By default, glibc raises both limits as it meets large blocks, and each thread's heap keeps
    its peak. A batch's own arrays stay below these limits, so they are still reused."""
    if libc := _glibc():
        libc.mallopt(_M_MMAP_THRESHOLD, 4 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 16 * 2**20)


def return_free_memory() -> None:
    """Many small arrays leave holes in a heap, which a later large array cannot use."""
    gc.collect()  # a request that ended in an exception is held by reference cycles
    if libc := _glibc():
        libc.malloc_trim(0)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
