"""What an output holds, and what every writer does."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa
from numpy.typing import NDArray

FORMAT_VERSION = 1
DATA = "data"


@dataclass(frozen=True)
class VectorShape:
    layers: int | None  # None if the vectors have no axis of layers
    dim: int
    dtype: str
    pooled: bool  # one vector per row, with no tokens or offsets


@dataclass(frozen=True)
class Layout:
    """The columns, in order: `row`, the kept ones, the results, the vectors and `error`."""

    about: dict[str, Any]  # the record of the job, stored in the output or beside it
    rows: int  # in the input
    kept: dict[str, pa.DataType]
    results: dict[str, pa.DataType]
    vectors: VectorShape | None
    reports_errors: bool
    numbers_rows: bool = True  # only CSV and xlsx can leave `row` out


@dataclass(frozen=True)
class Chunk:
    """Output rows, in order. What the layout lacks is left empty."""

    rows: Sequence[int]  # their numbers in the input
    texts: list[str]
    kept: list[Sequence[Any]]  # by column
    errors: list[str | None]
    results: list[dict[str, Any]] = field(default_factory=list)
    tokens: list[list[str]] = field(default_factory=list)
    offsets: list[list[tuple[int, int]]] = field(default_factory=list)
    vectors: list[NDArray[Any]] = field(default_factory=list)
    failed: int = 0  # how many rows the work raised an error on, dropped ones too


class Writer(ABC):
    """Works in a folder of its own, on files that only grow, so their sizes are a checkpoint."""

    files: ClassVar[tuple[str, ...]] = (DATA,)

    def __init__(self, folder: Path, layout: Layout) -> None:
        self.folder, self.layout = folder, layout

    def sizes(self) -> dict[str, int]:
        return {name: (self.folder / name).stat().st_size for name in self.files}

    def restore(self, sizes: dict[str, int]) -> None:
        """Drops what was written after `sizes` were taken. With no sizes, starts empty files."""
        for name in self.files:
            (self.folder / name).touch()
            os.truncate(self.folder / name, sizes.get(name, 0))

    def matches_layout(self) -> bool:
        """False if the restored files were begun with other column types or another row count."""
        return True

    @abstractmethod
    def append(self, chunk: Chunk) -> None:
        """The chunk is on the disk when this returns."""

    def finish(self) -> Path:
        """Completes the output, and returns its path in the folder."""
        return self.folder / DATA

    def _add(self, name: str, content: bytes | memoryview) -> None:
        with (self.folder / name).open("ab") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
