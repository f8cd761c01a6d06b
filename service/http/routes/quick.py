"""Calls an endpoint directly when a small body is valid.

FastAPI's own way there passes several routers and handlers, and looks for forms, query parameters
and dependencies, which these routes lack. For one sentence, that is much of the event loop's work.
"""

import json
from collections.abc import Iterable
from typing import get_type_hints

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.types import Receive, Scope

_MAX_BODY_BYTES = 2**12  # an invalid body is parsed twice, so it must be cheap


class QuickRoutes:
    """The routers' POST endpoints of the form `async (body, request) -> Response`."""

    def __init__(self, routers: Iterable[APIRouter]) -> None:
        self._by_path: dict[str, tuple[APIRoute, type[BaseModel]]] = {}
        for route in (r for router in routers for r in router.routes if isinstance(r, APIRoute)):
            hints = get_type_hints(route.endpoint)
            if list(hints) == ["body", "request", "return"] and hints["return"] is Response:
                self._by_path[route.path] = route, hints["body"]

    async def reply(self, scope: Scope, content: bytes, receive: Receive) -> Response | None:
        """None leaves the request to FastAPI, so that errors read the same for any size of body."""
        if len(content) > _MAX_BODY_BYTES or scope["path"] not in self._by_path:
            return None
        route, schema = self._by_path[scope["path"]]
        try:
            body = schema.model_validate(json.loads(content))
        except (ValueError, RecursionError):
            return None
        scope["route"] = route
        reply: Response = await route.endpoint(body, Request(scope, receive))
        return reply
