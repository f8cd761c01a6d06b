"""What an operator can set."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt

from koelmo.model.config import Precision
from koelmo.model.runtime.device import DeviceChoice

MIB = 2**20


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True)

    max_body_bytes: PositiveInt = 16 * MIB
    max_texts: PositiveInt = 2048
    max_text_tokens: PositiveInt = 100_000
    max_request_tokens: PositiveInt = 1_000_000
    max_reply_bytes: PositiveInt = 512 * MIB
    max_working_bytes: PositiveInt | None = None
    max_concurrent_requests: PositiveInt = 512
    max_queued_tokens: PositiveInt = 500_000
    max_batch_tokens: PositiveInt | None = None

    @property
    def working_bytes(self) -> int:
        """`max_working_bytes`. Its default grows with a raised `max_reply_bytes`."""
        return self.max_working_bytes or max(self.max_reply_bytes, 512 * MIB) * 3 // 2


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    model: Path | None = None
    tasks: dict[str, Path] = {}
    glossary: Path | None = None
    sense_table: Path | None = None
    device: DeviceChoice = "auto"
    precision: Precision = "float32"
    threads: PositiveInt | None = None
    workers: PositiveInt = 1
    api_key: str | None = None
    cors_origins: list[str] = []
    client_timeout: PositiveFloat = 20
    shutdown_timeout: NonNegativeInt = 25
    limits: Limits = Limits()
