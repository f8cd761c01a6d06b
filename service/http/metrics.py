"""Prometheus metrics. With several workers, each writes to a shared folder and any can report."""

import os

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._requests = Counter(
            "koelmo_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "koelmo_request_seconds",
            "Time to answer.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._tokens = Counter("koelmo_tokens", "Tokens embedded.", registry=registry)
        self._batch_texts, self._batch_tokens = (
            Histogram(
                f"koelmo_batch_{unit}",
                f"A batch's size in {unit}.",
                buckets=[2**power for power in powers],
                registry=registry,
            )
            for unit, powers in (("texts", range(10)), ("tokens", range(3, 17)))
        )
        self.queued_requests, self.queued_tokens = (
            Gauge(
                f"koelmo_queue_{unit}",
                f"The {unit} accepted and not yet answered.",
                multiprocess_mode="livesum",
                registry=registry,
            )
            for unit in ("requests", "tokens")
        )

    def request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def batch(self, texts: int, tokens: int) -> None:
        self._batch_texts.observe(texts)
        self._batch_tokens.observe(tokens)
        self._tokens.inc(tokens)

    def report(self) -> bytes:
        if SHARED_FOLDER_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)
