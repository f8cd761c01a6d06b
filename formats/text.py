"""Text files, plain or compressed, as lines."""

import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import chardet

from koelmo.formats.errors import FileError

TEXT_SUFFIXES = (".txt", ".txt.gz", ".txt.xz")

_OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".xz": lzma.open}  # type: ignore[dict-item]
_ENCODINGS = ("utf-8", "utf-8-sig", "cp949", "utf-16", "utf-16-le", "utf-16-be")
_SAMPLE_BYTES = 1 << 20


def find_text_files(paths: Iterable[Path]) -> list[Path]:
    """Files as they are named, and the text files anywhere under each folder."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise FileError(f"{path}: no such file or folder")
        files = sorted(filter(_is_text_file, path.rglob("*"))) if path.is_dir() else [path]
        if not files:
            raise FileError(f"{path}: holds no {', '.join(TEXT_SUFFIXES)} file")
        found.update((file.resolve(), file) for file in files)
    return list(found.values())


def _is_text_file(path: Path) -> bool:
    hidden = path.name.startswith(".")  # such as the ._name.txt that macOS leaves in archives
    return path.name.lower().endswith(TEXT_SUFFIXES) and not hidden and not path.is_dir()


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yields every line, blank ones too, without its line end."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
            encoding = encoding or _encoding_of(stream.read(_SAMPLE_BYTES))
            stream.seek(0)
            for line in io.TextIOWrapper(stream, encoding):
                yield line.rstrip("\n").lstrip("\ufeff")
    except UnicodeError as error:
        raise FileError(
            f"{path}: is not {encoding} text throughout. "
            "Save it as UTF-8, or name its encoding with --encoding."
        ) from error
    except (OSError, EOFError, LookupError, lzma.LZMAError, zlib.error) as error:
        raise FileError(f"{path}: cannot be read ({error})") from error


def _encoding_of(sample: bytes) -> str:
    guess = chardet.detect(
        sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )
    return guess["encoding"] or "utf-8"
