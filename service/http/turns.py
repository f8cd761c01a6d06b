"""On one core, makes the model and the event loop take turns.

Otherwise a batch starts while the last one's replies are still being written, so busy clients fall
into two groups that alternate. A single core gains nothing from that overlap, and pays for it with
batches of half the size and with cold caches.
"""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

_QUIET_ITERATIONS = 4  # a reply, and then the client's next request, each take the loop two
_MAX_WAIT_SECONDS = 0.05


def wait_until_quiet(loop: asyncio.AbstractEventLoop, progress: Callable[[], object]) -> None:
    """Blocks this thread until `progress()` stays the same for a few iterations of the loop."""
    quiet = threading.Event()

    def look(seen: object, unchanged: int) -> None:
        if (now := progress()) != seen:
            unchanged = 0
        if unchanged == _QUIET_ITERATIONS:
            quiet.set()
        elif not quiet.is_set():
            loop.call_soon(look, now, unchanged + 1)

    with suppress(RuntimeError):  # the loop has closed
        loop.call_soon_threadsafe(look, progress(), 0)
        quiet.wait(_MAX_WAIT_SECONDS)
    quiet.set()
