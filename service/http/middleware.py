"""What every request passes before a route: the key, admission, the body's limits and metrics.

Plain ASGI, since Starlette's middleware base class costs more than embedding a sentence.
"""

import asyncio
import hmac
import logging
import time
import traceback

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from koelmo.model.runtime.device_memory import DeviceMemoryError
from koelmo.service.http.errors import RequestError
from koelmo.service.http.helper_threads import in_helper_thread
from koelmo.service.http.limits.admission import Admission, Ticket
from koelmo.service.http.limits.body import check_size, parsed_bytes, read_body
from koelmo.service.http.metrics import Metrics
from koelmo.service.http.process.malloc_tuning import return_free_memory
from koelmo.service.http.routes.page import PAGE_PATHS
from koelmo.service.http.routes.quick import QuickRoutes
from koelmo.service.http.settings import Settings

logger = logging.getLogger(__name__)

CLIENT_LEFT = 499
DOCS_FILES = "/docs/files"
_OPEN_PATHS = {*PAGE_PATHS, "/health", "/ping", "/metrics", "/docs", "/openapi.json"}
_OPEN_PATHS |= {
    f"{DOCS_FILES}/{name}" for name in ("swagger-ui-bundle.js", "swagger-ui.css", "favicon.png")
}
_TINY_BODY_BYTES = 2**10  # too short to hold anything costly
_LARGE_BODY_BYTES = 2**16
_LARGE_REQUEST_BYTES = 2**26
_PAUSE_SECONDS_PER_PARSED_BYTE = 0.03 / 100e6


class RequestMiddleware:
    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        admission: Admission,
        metrics: Metrics,
        quick: QuickRoutes,
    ) -> None:
        self._app, self._admission, self._metrics, self._quick = app, admission, metrics, quick
        self._key = settings.api_key.encode() if settings.api_key else None
        self._limits, self._timeout = settings.limits, settings.client_timeout
        self._large_body_turn = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), CLIENT_LEFT

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._handle(scope, receive, send_noting_status)
        except ClientDisconnect:
            pass
        except (Exception, asyncio.CancelledError) as error:
            refusal = _as_refusal(error).response(scope["path"])
            traceback.clear_frames(error.__traceback__)  # they hold the body in a reference cycle
            if status == CLIENT_LEFT:  # nothing has been sent yet
                await refusal(scope, receive, send_noting_status)
        finally:
            # The route's own path, never the client's, so that labels hold no user text.
            route = getattr(scope.get("route"), "path", "other")
            self._metrics.request(route, status, time.perf_counter() - began)

    async def _handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        posted = scope["method"] == "POST"
        if self._key and (posted or scope["path"] not in _OPEN_PATHS):
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if not hmac.compare_digest(given.strip(), self._key) or scheme.lower() != b"bearer":
                raise RequestError(
                    "Unauthorized", "send the API key as 'Authorization: Bearer KEY'"
                )
        if not posted:
            return await self._app(scope, receive, send)

        check_size(int(headers.get(b"content-length", 0)), self._limits)
        # Every route takes JSON, and `curl -d` calls it a form.
        scope["headers"] = list((headers | {b"content-type": b"application/json"}).items())
        with self._admission.admitted() as ticket:
            scope["ticket"] = ticket
            unread: list[Message] = [
                {"type": "http.request", "body": await self._body(ticket, receive)}
            ]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            try:
                reply = await self._quick.reply(scope, unread[0]["body"], receive)
                await (reply(scope, receive, send) if reply else self._app(scope, replay, send))
            finally:
                # The memory must really be free before the next large request is let in.
                if ticket.body_bytes + ticket.working_bytes > _LARGE_REQUEST_BYTES:
                    await in_helper_thread(return_free_memory)

    async def _body(self, ticket: Ticket, receive: Receive) -> bytes:
        def on_size(size: int) -> None:
            check_size(size, self._limits)
            self._admission.hold_body(ticket, size)

        body = await read_body(receive, self._timeout, on_size)
        if len(body) > _LARGE_BODY_BYTES:
            # The route parses the body on the event loop as soon as this returns. Large bodies take
            # turns, with a pause before each in which waiting requests are answered.
            async with self._large_body_turn:
                size = await in_helper_thread(lambda: parsed_bytes(body, self._limits))
                self._admission.hold_body(ticket, size)
                await asyncio.sleep(size * _PAUSE_SECONDS_PER_PARSED_BYTE)
        elif len(body) > _TINY_BODY_BYTES:
            self._admission.hold_body(ticket, parsed_bytes(body, self._limits))
        return body


def _as_refusal(error: BaseException) -> RequestError:
    if isinstance(error, RequestError):
        return error
    if isinstance(error, asyncio.CancelledError):  # uvicorn's grace period has ended
        return RequestError("Unhealthy", "the server is shutting down")
    if isinstance(error, DeviceMemoryError):  # even with the smallest batches
        return RequestError("Overloaded", "the GPU is out of memory. Try again later.")
    # An exception's message may quote a user's text, so only its type and place are logged.
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("A request failed with %s\n%s", type(error).__name__, frames)
    return RequestError(
        "Backend", "the model failed on this request. The server's log has the cause."
    )
