"""What an operator can set."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, PositiveInt

from koelmo.model.config import Precision
from koelmo.model.runtime.device import DeviceChoice


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True)

    max_body_bytes: PositiveInt = 16 * 2**20
    max_texts: PositiveInt = 2048
    max_text_tokens: PositiveInt = 100_000
    max_request_tokens: PositiveInt = 1_000_000
    max_reply_bytes: PositiveInt = 512 * 2**20
    max_concurrent_requests: PositiveInt = 512
    max_queued_tokens: PositiveInt = 500_000
    max_batch_tokens: PositiveInt | None = None


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    model: Path | None = None
    device: DeviceChoice = "auto"
    precision: Precision = "float32"
    threads: PositiveInt | None = None
    workers: PositiveInt = 1
    api_key: str | None = None
    cors_origins: list[str] = []
    limits: Limits = Limits()
