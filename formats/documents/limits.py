"""Opens documents within the limits that keep a huge file, or a zip bomb, from filling memory."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from koelmo.formats.errors import FileError
from koelmo.formats.text import marked_text

LARGEST_FILE = 500_000_000  # bytes, with its pictures
LARGEST_CONTENT = 50_000_000  # bytes of text and markup, unpacked
MOST_TAGS = 2_000_000  # in one file of HTML or XML, which is parsed whole
MOST_PAGES = 2000

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # starts .hwp, .doc, and a .docx with a password
_DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError)


def too_large(path: Path, limit: str = f"{LARGEST_CONTENT // 10**6} MB of content") -> FileError:
    return FileError(f"{path}: is over the limit of {limit} for a document. Split it into parts.")


def encrypted(path: Path) -> FileError:
    return FileError(f"{path}: is encrypted. Save a copy that has no password or DRM.")


def check_file_size(path: Path) -> None:
    if path.stat().st_size > LARGEST_FILE:
        raise too_large(path, f"{LARGEST_FILE // 10**6} MB")


def check_tags(path: Path, count: int) -> None:
    if count > MOST_TAGS:
        raise too_large(path, f"{MOST_TAGS:,} tags")


def whole_text(path: Path, encoding: str | None) -> str:
    if path.stat().st_size > LARGEST_CONTENT:
        raise too_large(path)
    text = marked_text(path, encoding, LARGEST_CONTENT + 1)  # it may be compressed
    if len(text) > LARGEST_CONTENT:
        raise too_large(path)
    return text


class Archive:
    """The zip file that a .docx, .hwpx or .epub is."""

    def __init__(self, path: Path, opened: zipfile.ZipFile) -> None:
        self._path, self._zip, self._unpacked = path, opened, 0
        self.names = set(opened.namelist())

    def parts(self, names: Sequence[str]) -> Iterator[bytes]:
        """Checks all their sizes before it unpacks one."""
        entries = [self._zip.getinfo(name.lstrip("/")) for name in names]
        self._unpacked += sum(entry.file_size for entry in entries)
        if self._unpacked > LARGEST_CONTENT:
            raise too_large(self._path)
        for entry in entries:
            if entry.flag_bits & 1:
                raise encrypted(self._path)
            # zipfile bounds its output for these two methods alone, and the formats allow no other.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("it is packed in an unusual way")
            with self._zip.open(entry) as part:
                yield part.read(entry.file_size)  # the stated size may be false

    def trees(self, names: Sequence[str]) -> Iterator[ElementTree.Element]:
        for part in self.parts(names):
            check_tags(self._path, part.count(b"<"))
            yield ElementTree.fromstring(part)


@contextmanager
def open_archive(path: Path, kind: str) -> Iterator[Archive]:
    check_file_size(path)
    with path.open("rb") as stream:
        if stream.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
            raise FileError(
                f"{path}: is encrypted, or is in an older format than its name says. "
                f"Open it, and save a copy as .{kind} with no password."
            )
        try:
            with zipfile.ZipFile(stream) as opened:
                yield Archive(path, opened)
        except (*_DAMAGED_ARCHIVE, SyntaxError, ValueError) as error:  # bad XML is a SyntaxError
            raise FileError(
                f"{path}: cannot be read as .{kind} ({error}). Open it and save it again."
            ) from error
