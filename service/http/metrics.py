"""Prometheus metrics. With several workers, each writes to a shared folder and any can report."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_TEXTS = [2**power for power in range(10)]
_TOKENS = [2**power for power in range(3, 17)]


class Metrics:
    def __init__(self) -> None:
        self._shared_folder = os.environ.get(SHARED_FOLDER_VARIABLE)
        if self._shared_folder:
            # The system releases this lock however the worker ends, which tells the others.
            self._alive = FileLock(Path(self._shared_folder, f"{os.getpid()}.lock"))
            self._alive.acquire()
        self._registry = CollectorRegistry()
        ours: dict[str, Any] = {"namespace": "koelmo", "registry": self._registry}
        self._requests = Counter("requests", "Requests answered.", ["route", "status"], **ours)
        self._seconds = Histogram(
            "request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, **ours
        )
        self._tokens = Counter("tokens", "Tokens embedded.", **ours)
        self._batch_texts = Histogram("batch_texts", "Texts per batch.", buckets=_TEXTS, **ours)
        self._batch_tokens = Histogram("batch_tokens", "Tokens per batch.", buckets=_TOKENS, **ours)
        summed: dict[str, Any] = {**ours, "multiprocess_mode": "livesum"}  # over living workers
        self.queued_requests = Gauge("queue_requests", "Requests not yet answered.", **summed)
        self.queued_tokens = Gauge("queue_tokens", "Tokens not yet processed.", **summed)

    def request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def batch(self, texts: int, tokens: int) -> None:
        self._batch_texts.observe(texts)
        self._batch_tokens.observe(tokens)
        self._tokens.inc(tokens)

    def report(self) -> bytes:
        if not self._shared_folder:
            return generate_latest(self._registry)
        _drop_gauges_of_dead_workers(Path(self._shared_folder))
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)


def _drop_gauges_of_dead_workers(folder: Path) -> None:
    """Their counters stay, since a counter must never fall."""
    for gauges in folder.glob("gauge_livesum_*.db"):
        pid = int(gauges.stem.rpartition("_")[2])
        if pid != os.getpid():
            with suppress(Timeout), FileLock(folder / f"{pid}.lock", blocking=False):
                mark_process_dead(pid, str(folder))  # type: ignore[no-untyped-call]
