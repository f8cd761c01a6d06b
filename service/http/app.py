"""The FastAPI application, put together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from importlib.metadata import version
from traceback import clear_frames
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect

from koelmo.service.http.backend import Backend
from koelmo.service.http.errors import ErrorReply, RequestError
from koelmo.service.http.middleware import CLIENT_LEFT, DOCS_FILES, RequestMiddleware
from koelmo.service.http.process.analyser import AnalyserProcess
from koelmo.service.http.routes.openai import openai_routes
from koelmo.service.http.routes.page import page_routes
from koelmo.service.http.routes.quick import QuickRoutes
from koelmo.service.http.routes.status import status_routes
from koelmo.service.http.routes.tasks import task_routes
from koelmo.service.http.routes.tei import tei_routes
from koelmo.service.http.routes.tei_predict import predict_routes
from koelmo.service.http.routes.token_embeddings import token_routes
from koelmo.service.http.settings import Settings

_ROUTES = (
    token_routes,
    task_routes,
    tei_routes,
    predict_routes,
    openai_routes,
    status_routes,
    page_routes,
)


def create_app(settings: Settings) -> FastAPI:
    with ExitStack() as on_failure:
        analyser = on_failure.enter_context(closing(AnalyserProcess()))
        backend = Backend(settings)
        on_failure.pop_all()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        # In a thread, so that the event loop can pass on the last requests' cancellations.
        await asyncio.to_thread(backend.batcher.close)
        analyser.close()

    app = FastAPIOffline(  # it serves Swagger UI itself
        title="koelmo",
        summary="Word senses and contextual token vectors for Korean",
        version=version("koelmo"),
        lifespan=lifespan,
        redoc_url=None,
        static_url=DOCS_FILES,
        responses={"4XX": {"model": ErrorReply, "description": "Refused, with the reason"}},
    )
    routers = [routes(backend) for routes in _ROUTES]
    for router in routers:
        app.include_router(router)
    for kind in (RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _answer)
    app.add_middleware(
        RequestMiddleware, settings, backend.admission, backend.metrics, QuickRoutes(routers)
    )
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Retry-After"],
        )
    if settings.api_key:  # gives /docs its Authorize button
        schema: dict[str, Any] = app.openapi()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"key": []}]
    return app


async def _answer(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    clear_frames(error.__traceback__)  # they hold the parsed body in a reference cycle
    if isinstance(error, RequestValidationError):
        return RequestError.of_validation(error.errors()).response(path)
    if not isinstance(error, HTTPException):
        return Response(status_code=CLIENT_LEFT)
    if error.status_code == 400:
        return RequestError("Validation", "body: not JSON in UTF-8, or nested too deeply").response(
            path
        )
    response = RequestError("Route", error.detail, error.status_code).response(path)
    response.headers.update(error.headers or {})
    return response
