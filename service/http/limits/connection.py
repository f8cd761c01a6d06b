"""Limits that only the connection can enforce, because no request has reached the application yet
or its reply has already left: the size of the headers, and clients that stop sending or reading."""

import asyncio
from typing import ClassVar

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MAX_HEADER_BYTES = 64 * 2**10
_MAX_PIPELINED_REQUESTS = 128


class LimitedConnection(HttpToolsProtocol):
    timeout: ClassVar[float] = 20  # seconds; each server process sets it from its settings

    _awaits_request = True
    _header_bytes = 0  # received since the last byte of a body, so trailing headers count too
    _read_timer: asyncio.TimerHandle | None = None
    _write_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # A connection that never sends anything is treated like an idle one.
        self._wait_for_client(self.timeout_keep_alive)

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > _MAX_HEADER_BYTES:
            self.send_400_response("The request's headers are too large.")
        elif len(self.pipeline) > _MAX_PIPELINED_REQUESTS:
            self.transport.abort()
        elif self._awaits_request and self._header_bytes:
            if self._header_bytes == len(data):  # its first part
                self._wait_for_client(self.timeout)
        elif self.cycle and self.cycle.response_complete:
            # The rest of a refused request's body. It has stopped uvicorn's own idle timer.
            self._wait_for_client(self.timeout_keep_alive if self._awaits_request else self.timeout)

    def on_headers_complete(self) -> None:
        _cancel(self._read_timer)
        self._awaits_request, self._header_bytes = False, 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._awaits_request, self._header_bytes = True, 0
        super().on_message_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._write_timer = self._abort_after(self.timeout)

    def resume_writing(self) -> None:
        _cancel(self._write_timer)
        super().resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        _cancel(self._read_timer)
        _cancel(self._write_timer)
        super().connection_lost(exc)

    def _wait_for_client(self, seconds: float) -> None:
        _cancel(self._read_timer)
        self._read_timer = self._abort_after(seconds)

    def _abort_after(self, seconds: float) -> asyncio.TimerHandle:
        # `close` would wait until the client had read everything.
        return self.loop.call_later(seconds, self.transport.abort)


def _cancel(timer: asyncio.TimerHandle | None) -> None:
    if timer:
        timer.cancel()
