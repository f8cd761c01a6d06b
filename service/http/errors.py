"""The one error that a request can end in, and how each kind of client is told."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import orjson
from pydantic import BaseModel
from starlette.responses import Response

from koelmo.service.http.settings import Limits

Kind = Literal[
    "Empty", "Validation", "Unauthorized", "Route", "Timeout", "Overloaded", "Backend", "Unhealthy"
]

_STATUS: dict[Kind, int] = {
    "Empty": 400,
    "Unauthorized": 401,
    "Route": 404,
    "Timeout": 408,
    "Validation": 422,
    "Backend": 424,
    "Overloaded": 429,
    "Unhealthy": 503,
}
_HEADERS: dict[Kind, dict[str, str]] = {
    "Overloaded": {"Retry-After": "1"},
    "Timeout": {"Connection": "close"},
    "Unauthorized": {"WWW-Authenticate": "Bearer"},
}
_OPENAI_PATHS = ("/v1/embeddings", "/embeddings", "/v1/models")


class ErrorReply(BaseModel):
    error: str
    error_type: Kind


class RequestError(Exception):
    def __init__(self, kind: Kind, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.kind, self.status = kind, status or _STATUS[kind]

    @classmethod
    def of_validation(cls, errors: Sequence[Mapping[str, Any]]) -> "RequestError":
        """Names the fields, and never repeats what was sent in them."""
        return cls("Validation", "; ".join(map(_described, errors[:3])))

    def response(self, path: str) -> Response:
        message = str(self).encode(errors="backslashreplace").decode()
        body: dict[str, Any] = {"error": message, "error_type": self.kind}
        status = self.status
        if path.startswith(_OPENAI_PATHS):
            body = {"error": {"message": message, "type": self.kind, "param": None, "code": None}}
            status = {422: 400, 424: 500}.get(status, status)
        return Response(orjson.dumps(body), status, _HEADERS.get(self.kind), "application/json")


def limit_error(field: str, name: str, limits: Limits, excess: str = "more than") -> RequestError:
    return RequestError("Validation", f"{field}: {excess} {name} ({getattr(limits, name)}) allows")


def _described(error: Mapping[str, Any]) -> str:
    if error["type"] == "json_invalid":
        return f"body: not valid JSON at character {error['loc'][-1]}"
    path = "".join(f"[{at}]" if isinstance(at, int) else f".{at[:60]}" for at in error["loc"][1:])
    return f"{path.lstrip('.') or 'body'}: {error['msg'].removeprefix('Value error, ')}"
