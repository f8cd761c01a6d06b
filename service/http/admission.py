"""Bounds the work in hand. A request counts from its first byte until its reply is sent."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from koelmo.service.http.errors import RequestError
from koelmo.service.http.metrics import Metrics
from koelmo.service.http.settings import Limits


@dataclass
class Ticket:
    tokens: int = 0


class Admission:
    """Used from the event loop alone, so it needs no lock."""

    def __init__(self, limits: Limits, metrics: Metrics) -> None:
        self._limits, self._metrics = limits, metrics
        self._requests = self._tokens = 0

    @contextmanager
    def admitted(self) -> Iterator[Ticket]:
        if self._requests >= self._limits.max_concurrent_requests:
            raise _overloaded("max_concurrent_requests")
        ticket = Ticket()
        self._count(1, 0)
        try:
            yield ticket
        finally:
            self._count(-1, -ticket.tokens)

    def reserve(self, ticket: Ticket, tokens: int) -> None:
        # One request counts for half the queue at most: any can run, and none shuts the rest out.
        most = self._limits.max_queued_tokens
        tokens = min(tokens, -(-most // 2))
        if self._tokens + tokens > most:
            raise _overloaded("max_queued_tokens")
        ticket.tokens += tokens
        self._count(0, tokens)

    def _count(self, requests: int, tokens: int) -> None:
        self._requests += requests
        self._tokens += tokens
        self._metrics.queued_requests.set(self._requests)
        self._metrics.queued_tokens.set(self._tokens)


def _overloaded(limit: str) -> RequestError:
    return RequestError(
        "Overloaded", f"the server is busy ({limit} is reached). Try again shortly."
    )
