"""The dictionary task, loaded on first use so that it costs nothing to those who only embed."""

import asyncio
import gc
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from koelmo.service.http.settings import Settings

if TYPE_CHECKING:
    from koelmo.senses.sense_tagger import SenseTagger

_TURN_SECONDS = 1e-4


@contextmanager
def _giving_way() -> Iterator[None]:
    """Lets requests run while this thread loads, which is seconds of work that needs the GIL.

    A request gives up the GIL at each of its hundreds of calls into numpy and onnxruntime, and by
    default waits 5 ms to get it back. A garbage collection of what is loaded would stop it too.
    """
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_TURN_SECONDS)
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
        sys.setswitchinterval(usual)


class LazySenseTagger:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loader = ThreadPoolExecutor(1, "koelmo-senses")
        self._lock = threading.Lock()
        self._running: Future[SenseTagger] | None = None
        # A user's own table or glossary is read now, so that a bad one stops the start.
        self._loaded = self._load() if settings.sense_table or settings.glossary else None

    async def loaded(self) -> "SenseTagger":
        """Enough to describe the task and check a request, so a refusal never starts Kiwi."""
        if self._loaded is not None:
            return self._loaded
        return await asyncio.wrap_future(self._loader.submit(self._load_once))

    async def running(self) -> "SenseTagger":
        return await asyncio.shield(asyncio.wrap_future(self.start()))

    def start(self) -> "Future[SenseTagger]":
        with self._lock:
            # A start that failed, for want of memory perhaps, is tried again.
            if self._running is None or (self._running.done() and self._running.exception()):
                self._running = self._loader.submit(self._run)
            return self._running

    def _run(self) -> "SenseTagger":
        tagger = self._load_once()
        with _giving_way():
            return tagger.run_on(self._settings.device, 1)

    @_giving_way()
    def _load_once(self) -> "SenseTagger":
        self._loaded = self._loaded or self._load()
        return self._loaded

    def _load(self) -> "SenseTagger":
        """Reads the table and the glossary. Kiwi and the model are not started yet."""
        from koelmo.senses.sense_tagger import SenseTagger

        settings = self._settings
        return SenseTagger.load(
            settings.sense_table,
            glossary=settings.glossary,
            device=settings.device,
            threads=1,
            precision=settings.precision,
        )
