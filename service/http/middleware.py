"""What every request passes before a route: the key, admission, the body limit and metrics.

Plain ASGI, since Starlette's middleware base class costs more than embedding a sentence.
"""

import hmac
import logging
import time
import traceback

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from koelmo.service.http.admission import Admission
from koelmo.service.http.errors import RequestError
from koelmo.service.http.metrics import Metrics
from koelmo.service.http.routes.page import PAGE_PATHS
from koelmo.service.http.settings import Settings

logger = logging.getLogger(__name__)

CLIENT_LEFT = 499
_OPEN_PAGES = {*PAGE_PATHS, "/health", "/metrics", "/docs", "/openapi.json"}


class RequestMiddleware:
    def __init__(
        self, app: ASGIApp, settings: Settings, admission: Admission, metrics: Metrics
    ) -> None:
        self._app, self._admission, self._metrics = app, admission, metrics
        self._key = settings.api_key.encode() if settings.api_key else None
        self._max_body_bytes = settings.limits.max_body_bytes
        self._max_lists = settings.limits.max_request_tokens + 2 * (settings.limits.max_texts + 1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), CLIENT_LEFT

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._pass(scope, receive, send_noting_status)
        except Exception as error:
            refusal = error if isinstance(error, RequestError) else _logged(error)
            if status == CLIENT_LEFT:  # nothing has been sent yet
                await refusal.response(scope["path"])(scope, receive, send_noting_status)
        finally:
            # The route's own path, never the client's, so that labels hold no user text.
            route = getattr(scope.get("route"), "path", "other")
            self._metrics.request(route, status, time.perf_counter() - began)

    async def _pass(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        posted = scope["method"] == "POST"
        if self._key and (posted or scope["path"] not in _OPEN_PAGES):
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if not hmac.compare_digest(given.strip(), self._key) or scheme.lower() != b"bearer":
                raise RequestError(
                    "Unauthorized", "send the API key as 'Authorization: Bearer KEY'"
                )
        if not posted:
            return await self._app(scope, receive, send)

        self._check_size(int(headers.get(b"content-length", 0)))
        # Every route takes JSON, and `curl -d` calls it a form.
        scope["headers"] = list((headers | {b"content-type": b"application/json"}).items())
        with self._admission.admitted() as scope["ticket"]:
            if (body := await self._body(receive)) is None:
                return
            # Parsing blocks the event loop, and millions of tiny lists are its slowest case.
            if len(body) > self._max_lists and body.count(b"[") > self._max_lists:
                raise RequestError("Validation", "body: more lists than max_request_tokens allows")
            unread = [{"type": "http.request", "body": body}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            await self._app(scope, replay, send)

    async def _body(self, receive: Receive) -> bytes | None:
        chunks, size = [], 0
        while (message := await receive())["type"] == "http.request":
            chunks.append(message.get("body", b""))
            size += len(chunks[-1])
            self._check_size(size)
            if not message.get("more_body"):
                return b"".join(chunks)
        return None

    def _check_size(self, size: int) -> None:
        if size > self._max_body_bytes:
            message = f"body: larger than max_body_bytes ({self._max_body_bytes})"
            raise RequestError("Validation", message, status=413)


def _logged(error: Exception) -> RequestError:
    # An exception's message may quote a user's text, so only its type and place are logged.
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("A request failed with %s\n%s", type(error).__name__, frames)
    return RequestError(
        "Backend", "the model failed on this request. The server's log has the cause."
    )
