"""What a user asks of the batch job."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from koelmo.formats.rows import Reading
from koelmo.model.config import Pooling, Precision
from koelmo.model.options import Options
from koelmo.model.runtime.device import DeviceChoice

OutputFormat = Literal["parquet", "jsonl", "npy", "hdf5"]
OnError = Literal["stop", "skip"]
STANDARD_INPUT = STANDARD_STREAM = Path("-")

_FORMAT_OF_SUFFIX: dict[str, OutputFormat] = {
    ".parquet": "parquet",
    ".jsonl": "jsonl",
    ".npy": "npy",
    ".h5": "hdf5",
    ".hdf5": "hdf5",
}


class JobError(ValueError):
    """The batch job cannot go on. The message says why, and what to do."""


@dataclass(frozen=True)
class Cluster:
    address: str | None = None
    actors: int | None = None


@dataclass(frozen=True)
class Request:
    input: Path
    output: Path
    column: str | None = None
    keep: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)
    on_error: OnError = "stop"
    options: Options = field(default_factory=Options)
    pooling: Pooling | None = None
    dtype: str = "float32"
    model: Path | None = None
    device: DeviceChoice = "auto"
    threads: int | None = None
    precision: Precision = "float32"
    cluster: Cluster | None = None
    resume: bool = False
    overwrite: bool = False

    @property
    def format(self) -> OutputFormat:
        return "parquet" if self.cluster else output_format(self.output)

    def vector_options(self) -> dict[str, Any]:
        return asdict(self.options) | {
            "pooling": self.pooling,
            "dtype": self.dtype,
            "precision": self.precision,
        }

    def check(self) -> None:
        if (
            self.cluster
            and _FORMAT_OF_SUFFIX.get(self.output.suffix.lower(), "parquet") != "parquet"
        ):
            raise JobError("--engine ray writes a folder of Parquet files. Name a folder.")
        if self.format == "npy" and not self.pooling:
            raise JobError(
                "A .npy file holds one vector a row. Pass --pooling mean, or write Parquet."
            )
        if self.keep and self.format in ("npy", "hdf5"):
            raise JobError(
                f"--keep: {self.format} has no place for columns. Write Parquet or JSON Lines."
            )


def output_format(path: Path) -> OutputFormat:
    if found := _FORMAT_OF_SUFFIX.get(path.suffix.lower() or ".parquet"):
        return found
    raise JobError(f"{path}: the output must end in one of {', '.join(_FORMAT_OF_SUFFIX)}")
