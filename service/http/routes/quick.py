"""A route that calls its endpoint directly when a small body is valid.

FastAPI's general handler also looks for forms, query parameters and dependencies, which these
routes lack. For a request of one sentence, that is a fifth of the event loop's work.
"""

import json
from collections.abc import Callable, Coroutine
from typing import Any, get_type_hints

from fastapi import Request, Response
from fastapi.routing import APIRoute

_MAX_BODY_BYTES = 2**12  # an invalid body is parsed twice, so it must be cheap


class QuickRoute(APIRoute):
    """It applies to endpoints of the form `async (body, request) -> Response`."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        general, hints = super().get_route_handler(), get_type_hints(self.endpoint)
        if list(hints) != ["body", "request", "return"] or hints["return"] is not Response:
            return general

        async def handle(request: Request) -> Response:
            if len(content := await request.body()) > _MAX_BODY_BYTES:
                return await general(request)
            try:
                body = hints["body"].model_validate(json.loads(content))
            except (ValueError, RecursionError):
                body = None
            # Errors come from FastAPI, so they read the same for a body of any size.
            reply: Response = await (self.endpoint(body, request) if body else general(request))
            return reply

        return handle
