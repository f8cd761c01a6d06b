"""Bounds what all accepted requests may hold together: connections, bodies, tokens and memory."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from koelmo.service.http.errors import RequestError
from koelmo.service.http.metrics import Metrics
from koelmo.service.http.settings import MIB, Limits

# A request that needs less than this is never kept out by large ones. Their number bounds them.
_SMALL_BYTES = 2**17


@dataclass
class Ticket:
    """What one request holds."""

    body_bytes: int = 0
    tokens: int = 0
    working_bytes: int = 0


class Admission:
    """Used from the event loop alone, so it needs no lock."""

    def __init__(self, limits: Limits, metrics: Metrics) -> None:
        self._limits, self._metrics = limits, metrics
        self._max_body_bytes = 12 * max(limits.max_body_bytes, 16 * MIB)  # once parsed
        self._requests, self._total = 0, Ticket()
        self._waiting: list[tuple[Ticket, int, asyncio.Future[None]]] = []

    @contextmanager
    def admitted(self) -> Iterator[Ticket]:
        """A request counts from its first byte until its reply is sent."""
        if self._requests >= self._limits.max_concurrent_requests:
            raise _overloaded("max_concurrent_requests is reached")
        ticket = Ticket()
        self._count_requests(1)
        try:
            yield ticket
        finally:
            self._count_requests(-1)
            self.hold_tokens(ticket, 0)
            self._total.body_bytes -= ticket.body_bytes
            self._total.working_bytes -= ticket.working_bytes
            self._grant_memory()

    def hold_body(self, ticket: Ticket, size: int) -> None:
        """Sets the memory that the request's body takes, as it arrives and once it is parsed."""
        if size > _SMALL_BYTES:
            others = self._total.body_bytes - ticket.body_bytes
            if others and others + size > self._max_body_bytes:
                raise _overloaded("it holds too many large bodies")
            ticket.body_bytes, self._total.body_bytes = size, others + size

    def hold_tokens(self, ticket: Ticket, tokens: int) -> None:
        """Sets the request's share of the queue. A request that already has one is not refused."""
        # One request counts for half the queue at most: any can run, and none shuts the rest out.
        most = self._limits.max_queued_tokens
        tokens = min(tokens, -(-most // 2))
        if tokens and not ticket.tokens and self._total.tokens + tokens > most:
            raise _overloaded("max_queued_tokens is reached")
        if tokens != ticket.tokens:
            self._total.tokens += tokens - ticket.tokens
            ticket.tokens = tokens
            self._metrics.queued_tokens.set(self._total.tokens)

    def request_memory(self, ticket: Ticket, size: int) -> asyncio.Future[None] | None:
        """Returns a future to wait for, unless the memory is free now. Requests wait in order."""
        if size <= _SMALL_BYTES:
            return None
        granted = asyncio.get_running_loop().create_future()
        self._waiting.append((ticket, size, granted))
        self._grant_memory()
        return None if granted.done() else granted

    def _grant_memory(self) -> None:
        most, waiting, self._waiting = self._limits.working_bytes, self._waiting, []
        for ticket, size, granted in waiting:
            if granted.cancelled():
                continue
            others = self._total.working_bytes - ticket.working_bytes
            has_turn = not self._waiting or size <= most // 64  # a modest one may overtake
            if has_turn and (not others or self._total.working_bytes + size <= most):
                ticket.working_bytes += size
                self._total.working_bytes += size
                granted.set_result(None)
            else:
                self._waiting.append((ticket, size, granted))

    def _count_requests(self, change: int) -> None:
        self._requests += change
        self._metrics.queued_requests.set(self._requests)


def _overloaded(reason: str) -> RequestError:
    return RequestError("Overloaded", f"the server is busy ({reason}). Try again shortly.")
