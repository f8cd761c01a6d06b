"""Text files, plain or compressed, as lines."""

import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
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


def find_files(paths: Iterable[Path], suffixes: tuple[str, ...] = TEXT_SUFFIXES) -> list[Path]:
    """Files as they are named, and those with these suffixes anywhere under each folder."""

    def is_wanted(file: Path, folder: Path) -> bool:
        # Such as the ._name.txt that macOS leaves in archives, or Excel's ~$name.xlsx.
        hidden = any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
        return file.name.lower().endswith(suffixes) and not hidden and not file.is_dir()

    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise FileError(f"{path}: no such file or folder")
        files = (
            [f for f in sorted(path.rglob("*")) if is_wanted(f, path)] if path.is_dir() else [path]
        )
        if not files:
            kinds = ", ".join(suffix for suffix in suffixes if not suffix.endswith(COMPRESSIONS))
            raise FileError(f"{path}: holds no {kinds} file")
        found.update((file.resolve(), file) for file in files)
    return list(found.values())


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yields every line, blank ones too, without its line end. Stops at one that is not text."""
    for number, line in enumerate(marked_lines(path, encoding), 1):
        if UNDECODABLE in line:
            raise FileError(f"{path}, line {number}: {NOT_TEXT}")
        yield line.rstrip("\n")


def marked_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Every line, ending in "\\n" however it ended, with `UNDECODABLE` for each bad byte."""
    try:
        stream: IO[bytes]
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
            encoding = encoding or _encoding_of(stream.read(_SAMPLE_BYTES))
            stream.seek(0)
            for line in io.TextIOWrapper(stream, encoding, errors="koelmo-mark"):
                if line := line.lstrip("\ufeff"):
                    yield line
    except (OSError, EOFError, LookupError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise FileError(f"{path}: cannot be read ({reason})") from error


def _encoding_of(sample: bytes) -> str:
    guess = chardet.detect(
        sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )
    return guess["encoding"] or "utf-8"
