"""Reads text files, plain or compressed, as lines."""

import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import chardet

from koelmo.formats.errors import FileError

COMPRESSIONS = (".gz", ".xz")
TEXT_SUFFIXES = (".txt", ".txt.gz", ".txt.xz")
UNDECODABLE = "\udfff"  # stands for bytes that the encoding lacks; no valid text holds it
NOT_TEXT = (
    "holds bytes that are not text in the file's encoding. "
    "Save the file as UTF-8, or name its encoding with --encoding."
)

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}
_ENCODINGS = ("utf-8", "utf-8-sig", "cp949", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_SAMPLE_BYTES = 1 << 20

codecs.register_error("koelmo-mark", lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined,unused-ignore]


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yields every line, blank ones too, without its line end. Stops at one that is not text."""
    for number, line in enumerate(marked_lines(path, encoding), 1):
        if UNDECODABLE in line:
            raise FileError.at(path, number, NOT_TEXT)
        yield line.rstrip("\n")


def marked_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Every line, ending in "\\n" however it ended, with `UNDECODABLE` for each bad byte."""
    with _decoded(path, encoding) as text:
        for line in text:
            if line := line.lstrip("\ufeff"):
                yield line


def marked_text(path: Path, encoding: str | None, longest: int) -> str:
    """The first `longest` characters of `marked_lines`, however long a line is."""
    with _decoded(path, encoding) as text:
        return text.read(longest).lstrip("\ufeff")


@contextmanager
def _decoded(path: Path, encoding: str | None) -> Iterator[IO[str]]:
    try:
        stream: IO[bytes]
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
            encoding = encoding or _encoding_of(stream.read(_SAMPLE_BYTES))
            stream.seek(0)
            yield io.TextIOWrapper(stream, encoding, errors="koelmo-mark")
    except (OSError, EOFError, LookupError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise FileError(f"{path}: cannot be read ({reason})") from error


def is_text(path: Path, encoding: str | None = None) -> bool:
    """Judged as grep does it: by whether there is a NUL near the start."""
    return not any("\0" in line for line in islice(marked_lines(path, encoding), 100))


def _encoding_of(sample: bytes) -> str:
    # One bad byte rules an encoding out, so chardet must be told what a damaged file is in.
    as_utf8, as_cp949 = (sample.decode(e, "replace").count("\ufffd") for e in ("utf-8", "cp949"))
    damaged = "cp949" if 4 * as_cp949 < as_utf8 else "utf-8"
    guess = chardet.detect(
        sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, no_match_encoding=damaged
    )
    return guess["encoding"] or "utf-8"
