"""The FastAPI application, put together."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from importlib.metadata import version
from traceback import clear_frames
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect

from koelmo.downstream.task import Task, load_task
from koelmo.model import ModelError
from koelmo.model.errors import TaskError
from koelmo.model.folder import ModelFolder
from koelmo.model.runtime.threads import usable_cpus
from koelmo.model.sharing import embedder_for
from koelmo.service.http.backend import Backend
from koelmo.service.http.errors import ErrorReply, RequestError
from koelmo.service.http.middleware import CLIENT_LEFT, RequestMiddleware
from koelmo.service.http.process.analyser import AnalyserProcess
from koelmo.service.http.routes.openai import openai_routes
from koelmo.service.http.routes.page import page_routes
from koelmo.service.http.routes.predict import predict_routes
from koelmo.service.http.routes.status import status_routes
from koelmo.service.http.routes.tasks import task_routes
from koelmo.service.http.routes.tei import tei_routes
from koelmo.service.http.routes.tokens import token_routes
from koelmo.service.http.senses import LazySenseTagger
from koelmo.service.http.settings import Settings


def load_tasks(settings: Settings) -> dict[str, Task]:
    tasks = {}
    for name, folder in settings.tasks.items():
        with _naming_task(name):
            tasks[name] = load_task(folder, precision=settings.precision)
    return tasks


@contextmanager
def _naming_task(name: str) -> Iterator[None]:
    try:
        yield
    except (TaskError, ModelError) as error:
        raise TaskError(f"the task {name!r} cannot be served: {error}") from error


def create_backend(settings: Settings) -> Backend:
    folder = ModelFolder(settings.model)
    tasks, senses = load_tasks(settings), LazySenseTagger(settings)
    # Each call uses one thread, as the batcher's own threads share the cores. Tasks on the same
    # model get the same embedder.
    embedder = embedder_for(folder, settings.device, 1, settings.precision)
    for name, task in tasks.items():
        with _naming_task(name):
            task.run_on(settings.device, 1)
    cores = max(usable_cpus() // settings.workers, 1)
    threads = settings.threads or cores
    takes_turns = cores == threads == 1 and embedder.device == "cpu"
    return Backend(embedder, tasks, senses, threads, settings.limits, takes_turns=takes_turns)


def create_app(settings: Settings) -> FastAPI:
    with ExitStack() as on_failure:
        analyser = on_failure.enter_context(closing(AnalyserProcess()))
        backend = create_backend(settings)
        on_failure.pop_all()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        # In a thread, so that the event loop can pass on the last requests' cancellations.
        await asyncio.to_thread(backend.batcher.close)
        analyser.close()

    app = FastAPI(
        title="koelmo",
        summary="Word senses and contextual token vectors for Korean",
        version=version("koelmo"),
        lifespan=lifespan,
        redoc_url=None,
        responses={"4XX": {"model": ErrorReply, "description": "Refused, with the reason"}},
    )
    for routes in (
        token_routes,
        task_routes,
        tei_routes,
        predict_routes,
        openai_routes,
        status_routes,
    ):
        app.include_router(routes(backend))
    app.include_router(page_routes(backend, ModelFolder(settings.model)))
    for kind in (RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _answer)
    app.add_middleware(RequestMiddleware, settings, backend.admission, backend.metrics)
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
