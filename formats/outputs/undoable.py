"""A file with an undo log, for HDF5, which rewrites its own index as it grows."""

import io
import os
import struct
from pathlib import Path
from typing import Any

from koelmo.formats.atomic import write_atomically

_SIZE = struct.Struct("<Q")
_PLACE = struct.Struct("<QQ")


class UndoableFile(io.RawIOBase):
    """Holds writes in memory. `commit` first saves the bytes that they will replace."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, path.open("r+b")
        self._size = self._old_size = path.stat().st_size
        self._position = 0
        self._writes: list[tuple[int, bytes]] = []

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def write(self, content: Any, /) -> int:
        self._writes.append((self._position, data := bytes(content)))
        self._position += len(data)
        self._size = max(self._size, self._position)
        return len(data)

    def readinto(self, buffer: Any, /) -> int:
        view, start = memoryview(buffer), self._position
        self._file.seek(start)
        view[:] = self._file.read(len(view)).ljust(len(view), b"\0")
        for at, data in self._writes:
            if (first := max(at, start)) < (last := min(at + len(data), start + len(view))):
                view[first - start : last - start] = data[first - at : last - at]
        self._position += len(view)
        return len(view)

    def truncate(self, size: int | None = None, /) -> int:
        self._size = max(self._size, size or 0)
        return self._size

    def commit(self) -> None:
        """The file always grows, so its old size says which state the saved bytes belong to."""
        saved = [_SIZE.pack(self._old_size)]
        for at, data in self._writes:
            if at < self._old_size:
                self._file.seek(at)
                old = self._file.read(len(data))
                saved += [_PLACE.pack(at, len(old)), old]
        write_atomically(_undo_path(self._path), b"".join(saved))
        for at, data in self._writes:
            self._file.seek(at)
            self._file.write(data)
        self._file.truncate(max(self._size, self._old_size + 1))
        os.fsync(self._file.fileno())

    def close(self) -> None:
        super().close()
        self._file.close()


def undo_to(path: Path, size: int) -> None:
    """Undoes the last commit if it began at this size. Truncating is left to the caller."""
    if not _undo_path(path).exists():
        return
    with _undo_path(path).open("rb") as saved, path.open("r+b") as file:
        if _SIZE.unpack(saved.read(_SIZE.size)) == (size,):
            while place := saved.read(_PLACE.size):
                at, length = _PLACE.unpack(place)
                file.seek(at)
                file.write(saved.read(length))


def _undo_path(path: Path) -> Path:
    return path.with_name(path.name + ".undo")
