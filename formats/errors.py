from pathlib import Path
from typing import Self


class FileError(ValueError):
    """A user's file cannot be read. The message names the file and the cause."""

    @classmethod
    def at(cls, path: Path, line: int, fault: str) -> Self:
        return cls(f"{path}, line {line}: {fault}")
