"""What a user asks of the batch job, whatever it computes."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from koelmo.formats.folders import STANDARD_STREAM as STANDARD_STREAM
from koelmo.formats.rows import Reading
from koelmo.formats.s3 import Location
from koelmo.model.runtime.device import DeviceChoice

OutputFormat = Literal["parquet", "jsonl", "npy", "hdf5", "csv", "xlsx"]
OnError = Literal["stop", "skip"]

_FORMAT_OF_SUFFIX: dict[str, OutputFormat] = {
    ".parquet": "parquet",
    ".jsonl": "jsonl",
    ".npy": "npy",
    ".h5": "hdf5",
    ".hdf5": "hdf5",
    ".csv": "csv",
    ".xlsx": "xlsx",
}


class JobError(ValueError):
    """The batch job cannot continue. The message says why, and what to do."""


@dataclass(frozen=True)
class Cluster:
    address: str | None = None  # None starts Ray on this machine
    actors: int | None = None  # at most

    def __post_init__(self) -> None:
        address = os.environ.get("RAY_ADDRESS", "") if self.address == "auto" else self.address
        if address and address.lower().startswith("ray://"):
            raise JobError(
                "Ray Data does not run through Ray Client (ray://). Run koelmo on a node of the "
                "cluster, as with `ray job submit`, and pass --ray-address auto or HOST:6379."
            )


@dataclass(frozen=True)
class Request:
    input: Location
    output: Location
    column: str | None = None
    keep: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)
    on_error: OnError = "stop"
    device: DeviceChoice = "auto"
    threads: int | None = None
    cluster: Cluster | None = None
    resume: bool = False
    overwrite: bool = False

    @property
    def format(self) -> OutputFormat | None:
        """None if the output's extension is unknown. Ray's folder on a disk may have any name."""
        suffix, any_name = (
            self.output.suffix.lower(),
            self.cluster and isinstance(self.output, Path),
        )
        return _FORMAT_OF_SUFFIX.get(suffix, "parquet" if any_name or not suffix else None)

    def checked_format(self, allowed: tuple[OutputFormat, ...]) -> OutputFormat:
        kind = self.format
        if not isinstance(self.output, Path):
            if kind not in ("parquet", "jsonl") or not self.output.parents:
                raise JobError(
                    f"{self.output}: an object store has no rename or append, so the output there "
                    "is a folder of Parquet or JSON Lines parts. Name one that ends in .parquet or "
                    ".jsonl, such as s3://BUCKET/out.parquet."
                )
        elif self.cluster and kind != "parquet":
            raise JobError("--engine ray writes a folder of Parquet files. Name a folder.")
        if kind is None or kind not in allowed:
            suffixes = [suffix for suffix, other in _FORMAT_OF_SUFFIX.items() if other in allowed]
            raise JobError(f"{self.output}: the output must end in one of {', '.join(suffixes)}")
        return kind
