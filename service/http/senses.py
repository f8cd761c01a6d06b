"""The dictionary task, loaded on first use so that it costs nothing to those who only embed."""

import asyncio
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from koelmo.service.http.settings import Settings

if TYPE_CHECKING:
    from koelmo.senses.sense_tagger import SenseTagger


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
                self._running = self._loader.submit(
                    lambda: self._load_once().run_on(self._settings.device, 1)
                )
            return self._running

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
