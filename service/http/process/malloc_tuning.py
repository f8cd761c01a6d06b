"""Has the C library give a large reply's memory back once it is sent."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def return_large_blocks() -> None:
    """Left alone, glibc raises both limits as it meets large blocks, and each thread's heap keeps
    its peak. A batch's own arrays stay below these, so they are still reused."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 4 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 16 * 2**20)
