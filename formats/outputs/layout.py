"""What an output holds, and what every writer does."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa
from numpy.typing import NDArray

FORMAT_VERSION = 1
DATA = "data"
OWN_COLUMNS = ("row", "tokens", "offsets", "vectors", "error", "koelmo")


@dataclass(frozen=True)
class Layout:
    about: dict[str, Any]  # recorded in the output
    rows: int
    layers: int | None  # where the vectors have that axis
    dim: int
    dtype: str
    pooled: bool
    kept: dict[str, pa.DataType]
    reports_errors: bool


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows. Pooled ones have no tokens and no offsets."""

    first_row: int
    texts: list[str]
    kept: list[list[Any]]  # by column
    errors: list[str | None]
    tokens: list[list[str]]
    offsets: list[list[tuple[int, int]]]
    vectors: list[NDArray[Any]]


class Writer(ABC):
    """Works in a folder of its own, on files that only grow. Their sizes mark a safe point."""

    files: ClassVar[tuple[str, ...]] = (DATA,)

    def __init__(self, folder: Path, layout: Layout) -> None:
        self.folder, self.layout = folder, layout

    def sizes(self) -> dict[str, int]:
        return {name: (self.folder / name).stat().st_size for name in self.files}

    def restore(self, sizes: dict[str, int]) -> None:
        """Drops what was written since `sizes`. With none, makes the empty files."""
        for name in self.files:
            (self.folder / name).touch()
            os.truncate(self.folder / name, sizes.get(name, 0))

    @abstractmethod
    def append(self, chunk: Chunk) -> None:
        """Is on the disk when it returns."""

    def finish(self) -> None:  # noqa: B027 - some formats need nothing
        """Makes `DATA` the whole output."""

    def _add(self, name: str, content: bytes | memoryview) -> None:
        with (self.folder / name).open("ab") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
