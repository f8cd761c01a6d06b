"""The routes of saved tasks, and of the dictionary. Each is known only as a `Task`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import orjson
from fastapi import APIRouter, Request, Response

from koelmo.downstream.task import Result, Task
from koelmo.service.http import replies
from koelmo.service.http.backend import Backend
from koelmo.service.http.errors import RequestError
from koelmo.service.http.limits.costs import Cost, max_task_characters, task_bytes, task_sizes
from koelmo.service.http.limits.counting import Counted, Keep
from koelmo.service.http.routes.task_schemas import (
    SensesReply,
    SensesRequest,
    TasksReply,
    TaskSummary,
    TextsRequest,
    reply_model,
)

_MAX_BYTES_PER_CHARACTER = 6  # in JSON, as \u0000


@dataclass(frozen=True)
class _JsonResults:
    """Results wait for the rest of their request as JSON, which is far smaller than objects."""

    results: Callable[[list[str]], list[Result]]

    def __call__(self, texts: list[str], /) -> list[bytes]:
        return list(map(orjson.dumps, self.results(texts)))


async def admit_for_task(
    backend: Backend,
    request: Request,
    task: Task,
    field: str,
    texts: list[str],
    extra_reply_bytes: int = 0,
    keep: Keep | None = None,
) -> tuple[Counted, Cost]:
    def cost_of(tokens: list[int]) -> Cost:
        sizes = task_sizes(field, texts, tokens, backend.limits)
        reply_bytes = sum(map(task.result_bytes, sizes)) + extra_reply_bytes
        return Cost(sizes, reply_bytes, task_bytes(backend.embedder, task, sizes))

    if keep:
        most = max_task_characters(backend.limits)
        texts = [text[-most:] if keep == "end" else text[:most] for text in texts]
    return await backend.admit(request, field, texts, cost_of, keep)


def task_routes(backend: Backend) -> APIRouter:
    router = APIRouter(tags=["tasks"])
    summaries = [
        TaskSummary(
            name=name,
            kind=task.kind,
            model=task.model_id,
            fingerprint=task.fingerprint,
            labels=task.known_labels(),
        )
        for name, task in backend.tasks.items()
    ]

    @router.post("/v1/senses", response_model=SensesReply)
    async def senses(body: SensesRequest, request: Request) -> Response:
        """The dictionary entry and definition of each word. The first call loads Kiwi."""
        tagger = await backend.senses.loaded()
        _, cost = await admit_for_task(backend, request, tagger, "texts", body.texts)
        await backend.senses.running()
        tag = partial(tagger.results, grammar=True) if body.grammar else tagger.results
        results = await backend.run(request, _JsonResults(tag), body.texts, cost.sizes)
        written = replies.listed([result] for result in results)
        return replies.json_reply(
            replies.fields({"model": tagger.model_id}, results=written), cost.reply_bytes
        )

    @router.get("/v1/tasks")
    async def list_tasks() -> TasksReply:
        """The tasks that were given with `--task`, in order."""
        return TasksReply(tasks=summaries)

    for name, task in backend.tasks.items():
        _add_task_route(router, backend, name, task)

    @router.post("/v1/tasks/{name}", include_in_schema=False)
    async def unknown_task() -> None:
        names = ", ".join(backend.tasks) or "none. Start the server with --task NAME=FOLDER"
        raise RequestError("Route", f"no task has this name. The tasks are: {names}.")

    return router


def _add_task_route(router: APIRouter, backend: Backend, name: str, task: Task) -> None:
    @router.post(
        f"/v1/tasks/{name}",
        name=name,
        description=f"Runs this {task.kind} task. Each result is a line of `predict`'s output.",
        response_model=reply_model(task.result_type),
    )
    async def run_task(body: TextsRequest, request: Request) -> Response:
        texts = body.texts
        echoed = _MAX_BYTES_PER_CHARACTER * sum(map(len, texts))
        _, cost = await admit_for_task(backend, request, task, "texts", texts, echoed)
        results = await backend.run(request, _JsonResults(task.results), texts, cost.sizes)
        rows = (_row(row, texts[row], result, task.model_id) for row, result in enumerate(results))
        return replies.json_reply(
            replies.fields({}, results=replies.listed(rows)), cost.reply_bytes
        )


def _row(row: int, text: str, result: bytes, model_id: str) -> Iterator[bytes]:
    """One JSON object, with the result's fields in the middle."""
    yield orjson.dumps({"row": row, "text": text})[:-1] + b","
    yield result[1:-1]
    yield b"," + orjson.dumps({"model": model_id})[1:]
