"""Runs Kiwi in a child process.

Kiwi holds the GIL for seconds while it loads, so in a thread it would stop `/health` from
answering. Only the analysis runs in the child: the model and the dictionary stay in the server.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from koelmo.model.text.morphemes import delegate_analysis
from koelmo.service.http.process.parent import when_parent_ends


class AnalyserProcess:
    """Until it is closed, it does all of this process's analysis. The child starts on first use."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pool: ProcessPoolExecutor | None = None
        delegate_analysis(self._run)

    def close(self) -> None:
        delegate_analysis(None)
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        pool = self._working_pool()
        try:
            return pool.submit(function, *arguments).result()
        except BrokenProcessPool:  # it was killed, perhaps long ago; a new one gets one try
            return self._working_pool(broken=pool).submit(function, *arguments).result()

    def _working_pool(self, broken: ProcessPoolExecutor | None = None) -> ProcessPoolExecutor:
        with self._lock:
            if self._pool is None or self._pool is broken:
                self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare)
            return self._pool


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the server, which then ends this
    when_parent_ends(lambda: os._exit(0))
