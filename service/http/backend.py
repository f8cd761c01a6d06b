"""The one path behind every route: count tokens, check limits, queue, and await the results."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from starlette.requests import ClientDisconnect, Request

from koelmo.downstream.task import Task, load_task
from koelmo.model.errors import ModelError, TaskError
from koelmo.model.folder import ModelFolder
from koelmo.model.options import Options
from koelmo.model.runtime.onnx_network import BATCH_TOKENS
from koelmo.model.runtime.threads import usable_cpus
from koelmo.model.sharing import embedder_for
from koelmo.model.text.validation import checked_texts
from koelmo.service.http.batcher import Batcher, BatchFunction
from koelmo.service.http.errors import RequestError, limit_error
from koelmo.service.http.limits.admission import Admission
from koelmo.service.http.limits.costs import Cost, check_cost
from koelmo.service.http.limits.counting import Counted, Keep, TokenCounter
from koelmo.service.http.metrics import Metrics
from koelmo.service.http.senses import LazySenseTagger
from koelmo.service.http.settings import Settings
from koelmo.service.http.turns import wait_until_quiet

if TYPE_CHECKING:
    from koelmo.senses.sense_tagger import SenseTagger

T = TypeVar("T")


@dataclass(frozen=True)
class Call:
    """One of the embedder's methods with its options. Equal calls share a batch."""

    method: Callable[..., Any]
    options: Options

    def __call__(self, items: list[Any], /) -> Sequence[Any]:
        results: Sequence[Any] = self.method(items, **vars(self.options))
        return results


class Backend:
    def __init__(self, settings: Settings) -> None:
        self.folder, limits = ModelFolder(settings.model), settings.limits
        self.tasks, self.senses = load_tasks(settings), LazySenseTagger(settings)
        # Each call uses one thread, as the batcher's own threads share the cores. Tasks on the same
        # model get the same embedder.
        self.embedder = embedder = embedder_for(self.folder, settings.device, 1, settings.precision)
        for name, task in self.tasks.items():
            with _naming_task(name):
                task.run_on(settings.device, 1)
        cores = max(usable_cpus() // settings.workers, 1)
        self.threads, self.limits = settings.threads or cores, limits
        self.metrics = Metrics()
        self.admission = Admission(limits, self.metrics)
        self.batch_tokens = limits.max_batch_tokens or BATCH_TOKENS[embedder.device]
        self._takes_turns = cores == self.threads == 1 and embedder.device == "cpu"
        self._submitted = 0
        self._loop: asyncio.AbstractEventLoop | None = None
        self.batcher = Batcher(self.threads, self.batch_tokens, self.metrics.batch, self._gather)

    def sense_tagger(self) -> "SenseTagger":
        """Blocks while it loads. On the event loop, await `senses.running()` instead."""
        return self.senses.start().result()

    async def count(
        self,
        field: str,
        texts: list[str],
        keep: Keep | None = None,
        check: Callable[[list[int]], None] = lambda _: None,
    ) -> Counted:
        """Refuses texts past the server's limits."""
        if len(texts) > self.limits.max_texts:
            raise limit_error(field, "max_texts", self.limits)
        try:
            checked_texts(texts, field)
        except ValueError as error:
            raise RequestError("Validation", str(error)) from None
        return await TokenCounter(self.embedder, self.limits, field, keep, check).count(texts)

    async def admit(
        self,
        request: Request,
        field: str,
        texts: list[str],
        cost_of: Callable[[list[int]], Cost],
        keep: Keep | None = None,
    ) -> tuple[Counted, Cost]:
        """Checks every limit, takes a place in the queue, and waits until there is memory.

        `cost_of` is given each text's number of tokens. With `keep`, an overlong text is cut.
        """
        ticket = request.scope["ticket"]

        def check(sizes: list[int]) -> None:
            check_cost(field, cost := cost_of(sizes), self.limits)
            self.admission.hold_tokens(ticket, sum(cost.sizes))

        counted = await self.count(field, texts, keep, check)
        cost = cost_of(counted.sizes)
        if memory := self.admission.request_memory(ticket, cost.working_bytes):
            await _unless_client_leaves(request, memory)
        return counted, cost

    async def run(
        self, request: Request, function: BatchFunction, items: Sequence[Any], sizes: list[int]
    ) -> list[Any]:
        ticket = request.scope["ticket"]
        self.admission.hold_tokens(ticket, sum(sizes))
        self._loop, self._submitted = asyncio.get_running_loop(), self._submitted + 1
        results = asyncio.wrap_future(self.batcher.submit(function, items, sizes))
        try:
            return await _unless_client_leaves(request, results)
        finally:
            self.admission.hold_tokens(ticket, 0)  # a slow reader must not keep the queue full

    def _gather(self) -> None:
        if self._takes_turns and self._loop:
            wait_until_quiet(self._loop, lambda: self._submitted)


async def _unless_client_leaves(request: Request, outcome: asyncio.Future[T]) -> T:
    # With the body read, the only message left to receive is that the client has gone.
    left = asyncio.ensure_future(request.receive())
    left.add_done_callback(lambda _: outcome.cancel())
    try:
        return await outcome
    except asyncio.CancelledError:
        if left.done():
            raise ClientDisconnect from None
        raise
    finally:
        left.cancel()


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
