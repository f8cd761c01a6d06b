"""What an operator can set. A field with a description is a flag of `koelmo serve`."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from koelmo.model.config import Precision
from koelmo.model.runtime.device import DeviceChoice

MIB = 2**20


def _positive(default: float | None, description: str) -> Any:
    return Field(default, gt=0, description=description)


class Limits(BaseModel, frozen=True):
    max_body_bytes: int = _positive(16 * MIB, "The largest request body.")
    max_texts: int = _positive(2048, "The most texts per request.")
    max_text_tokens: int = _positive(100_000, "The most tokens per text.")
    max_request_tokens: int = _positive(1_000_000, "The most tokens per request.")
    max_reply_bytes: int = _positive(512 * MIB, "The largest reply, as estimated beforehand.")
    max_working_bytes: int | None = _positive(
        None,
        "Memory for the vectors and results of all requests in progress. A request waits for "
        "its share. The default is 768 MiB, or more with a larger --max-reply-bytes.",
    )
    max_concurrent_requests: int = _positive(512, "The most requests in progress. More get 429.")
    max_queued_tokens: int = _positive(500_000, "The most tokens waiting to run. More get 429.")
    max_batch_tokens: int | None = _positive(None, "Tokens per batch, if not the device's usual.")

    @property
    def working_bytes(self) -> int:
        """`max_working_bytes`. Its default grows with a raised `max_reply_bytes`."""
        return self.max_working_bytes or max(self.max_reply_bytes, 512 * MIB) * 3 // 2


class Settings(BaseModel, frozen=True):
    model: Path | None = Field(None, description="A model folder, if not the bundled one.")
    glossary: Path | None = Field(None, description="Your own words and senses, for /v1/senses.")
    sense_table: Path | None = Field(None, description="A sense table, if not the bundled one.")
    device: DeviceChoice = Field("auto", description="auto uses CUDA if it works, or else the CPU.")
    precision: Precision = Field("float32", description="int8 is faster and less exact. CPU only.")
    workers: int = _positive(1, "The number of processes, each with its own model and queue.")
    threads: int | None = _positive(None, "Threads per worker. By default, its share of the cores.")
    api_key: str | None = Field(None, description="Require this bearer token.")
    client_timeout: float = _positive(20, "Seconds that a client may take to send or read one MiB.")
    shutdown_timeout: int = Field(
        25, ge=0, description="Seconds that requests have to finish after SIGTERM."
    )
    tasks: dict[str, Path] = {}
    cors_origins: list[str] = []
    limits: Limits = Limits()
