"""The one path behind every route: count tokens, check limits, queue, and await the vectors."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from anyio import CapacityLimiter, to_thread
from starlette.requests import ClientDisconnect, Request

from koelmo.model import Embedder, Token
from koelmo.model.options import Options
from koelmo.model.runtime.onnx_network import BATCH_TOKENS
from koelmo.model.text.validation import checked_texts
from koelmo.service.http.admission import Admission
from koelmo.service.http.batcher import Batcher, Task
from koelmo.service.http.errors import RequestError
from koelmo.service.http.metrics import Metrics
from koelmo.service.http.settings import Limits

T = TypeVar("T")
Keep = Literal["start", "end"]

_INLINE_CHARACTERS = 1000  # less work than a hop to a thread
_CHARACTERS_PER_TURN = 20_000  # then a large request gives up its helper, so that small ones pass
_SLACK_TOKENS = 32  # a cut can change the last few tokens before it


@dataclass(frozen=True)
class Call:
    """One of the embedder's methods with its options, as a task for the batcher."""

    method: Callable[..., Any]
    options: Options

    def __call__(self, items: list[Any], /) -> Sequence[Any]:
        results: Sequence[Any] = self.method(items, **vars(self.options))
        return results


@dataclass(frozen=True)
class Counted:
    texts: list[str]
    sizes: list[int]


class Backend:
    def __init__(self, embedder: Embedder, workers: int, limits: Limits) -> None:
        self.embedder, self.workers, self.limits = embedder, workers, limits
        self.metrics = Metrics()
        self.admission = Admission(limits, self.metrics)
        self.batch_tokens = limits.max_batch_tokens or BATCH_TOKENS[embedder.device]
        self.batcher = Batcher(workers, self.batch_tokens, self.metrics.batch)
        # Python work in more threads than this only takes the interpreter from the event loop.
        self._helpers = CapacityLimiter(2)

    async def run_off_event_loop(self, characters: int, work: Callable[[], T]) -> T:
        if characters <= _INLINE_CHARACTERS:
            return work()
        return await to_thread.run_sync(work, limiter=self._helpers)

    async def count(self, field: str, texts: list[str], keep: Keep | None = None) -> Counted:
        """Refuses what is past a limit. With `keep`, an overlong text is cut instead."""
        limits = self.limits
        if len(texts) > limits.max_texts:
            raise limit_error(field, "max_texts", limits)

        counted, total = Counted([], []), 0

        def count_some() -> None:
            nonlocal total
            characters = 0
            while (index := len(counted.texts)) < len(texts) and characters < _CHARACTERS_PER_TURN:
                kept, size = self._count_one(f"{field}[{index}]", texts[index], keep)
                counted.texts.append(kept)
                counted.sizes.append(size)
                characters += len(kept)
                if (total := total + size) > limits.max_request_tokens:
                    raise limit_error(field, "max_request_tokens", limits)

        try:
            checked_texts(texts, field)
        except ValueError as error:
            raise RequestError("Validation", str(error)) from None
        characters = sum(map(len, texts))
        while len(counted.texts) < len(texts):
            await self.run_off_event_loop(characters, count_some)
        return counted

    def _count_one(self, field: str, text: str, keep: Keep | None) -> tuple[str, int]:
        # Reads no more of a huge text than it takes to know that it is too long.
        most = self.limits.max_text_tokens
        reach = 2 * (most + _SLACK_TOKENS)
        while True:
            part = text[-reach:] if keep == "end" else text[:reach]
            tokens: list[Token] = self.embedder.tokenize([part])[0]
            if reach >= len(text) or len(tokens) > most + _SLACK_TOKENS:
                break
            reach *= 2
        while len(tokens) > most:
            if keep is None:
                raise limit_error(field, "max_text_tokens", self.limits)
            part = part[tokens[-most].start :] if keep == "end" else part[: tokens[most - 1].end]
            tokens = self.embedder.tokenize([part])[0]
        return part, len(tokens)

    def check_reply(self, field: str, size: float) -> None:
        if size > self.limits.max_reply_bytes:
            raise RequestError(
                "Validation",
                f"{field}: the reply would take about {size:.0f} bytes, more than max_reply_bytes "
                f"({self.limits.max_reply_bytes}). Send less at a time, or ask for base64.",
            )

    async def run(
        self, request: Request, task: Task, items: Sequence[Any], sizes: list[int]
    ) -> list[Any]:
        self.admission.reserve(request.scope["ticket"], sum(sizes))
        results = asyncio.wrap_future(self.batcher.submit(task, items, sizes))
        # With the body read, the only message left to receive is that the client has gone.
        left = asyncio.ensure_future(request.receive())
        left.add_done_callback(lambda _: results.cancel())
        try:
            return await results
        except asyncio.CancelledError:
            if left.done():
                raise ClientDisconnect from None
            raise
        finally:
            left.cancel()


def limit_error(field: str, name: str, limits: Limits) -> RequestError:
    return RequestError("Validation", f"{field}: more than {name} ({getattr(limits, name)}) allows")
