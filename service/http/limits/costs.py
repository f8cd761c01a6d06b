"""What a request will cost, estimated from its tokens before any work is done."""

from dataclasses import dataclass

from koelmo.downstream.task import Task
from koelmo.model import Embedder
from koelmo.service.http.errors import RequestError, limit_error
from koelmo.service.http.settings import Limits

BYTES_PER_TOKEN_OBJECT = 400  # its string, its offsets and their places in lists
_TASK_WINDOW_TOKENS = 25_000  # tasks read a longer text in parts that take less than this
_MAX_CHARACTERS_PER_TASK_TOKEN = 4  # ordinary Korean has about two


@dataclass(frozen=True)
class Cost:
    sizes: list[int]  # each text's share of a batch, in tokens
    reply_bytes: float
    working_bytes: int  # the results, and the arrays behind the longest text


def network_bytes(embedder: Embedder, sizes: list[int]) -> int:
    """The network's own memory for the longest text. Other texts share batches of a fixed size."""
    return max(sizes, default=0) * (4 * embedder.dim + BYTES_PER_TOKEN_OBJECT)


def vector_bytes(embedder: Embedder, numbers: int, sizes: list[int], vectors: int) -> int:
    """The memory to compute and hold `vectors` vectors of `numbers` numbers each."""
    return vectors * (4 * numbers + BYTES_PER_TOKEN_OBJECT) + network_bytes(embedder, sizes)


def max_task_characters(limits: Limits) -> int:
    return _MAX_CHARACTERS_PER_TASK_TOKEN * limits.max_text_tokens


def task_sizes(field: str, texts: list[str], tokens: list[int], limits: Limits) -> list[int]:
    """Tasks also work per character, so a text of few tokens and many characters counts as more."""
    for index, text in enumerate(texts):
        if len(text) > (most := max_task_characters(limits)):
            message = f"has more than the {most} characters that max_text_tokens allows a task"
            raise RequestError("Validation", f"{field}[{index}]: {message}")
    return [
        max(count, len(text) // _MAX_CHARACTERS_PER_TASK_TOKEN)
        for text, count in zip(texts, tokens, strict=True)
    ]


def task_bytes(embedder: Embedder, task: Task, sizes: list[int]) -> int:
    """The results as JSON, the longest text's as objects too, and every layer of one window."""
    longest = max(sizes, default=0)
    results = sum(map(task.result_bytes, sizes)) + 3 * task.result_bytes(longest)
    return results + min(longest, _TASK_WINDOW_TOKENS) * 4 * embedder.dim * embedder.layers


def check_cost(field: str, cost: Cost, limits: Limits) -> None:
    if sum(cost.sizes) > limits.max_request_tokens:
        raise limit_error(field, "max_request_tokens", limits)
    if cost.reply_bytes > limits.max_reply_bytes:
        raise RequestError(
            "Validation",
            f"{field}: the reply would take about {cost.reply_bytes:.0f} bytes, more than "
            f"max_reply_bytes ({limits.max_reply_bytes}). Send less at a time, or ask for base64 "
            "where the route has it.",
        )
    if cost.working_bytes > limits.working_bytes:
        raise RequestError(
            "Validation",
            f"{field}: the work would take about {cost.working_bytes} bytes of memory, more than "
            f"max_working_bytes ({limits.working_bytes}). Send fewer or shorter texts, or ask for "
            "one layer.",
        )
