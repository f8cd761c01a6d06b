"""Finds files in folders, and reads text files, plain or compressed, as lines."""

import codecs
import gzip
import io
import logging
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import chardet

from koelmo.formats.errors import FileError

logger = logging.getLogger(__name__)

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
# Hidden files, Excel's locks, and what Spark, Hive and our own jobs write while they work.
_WORKING_FILE = re.compile(
    r"\..*|~\$.*|__MACOSX|.*\.partial|_(temporary|tmp|task_tmp)([.-].*)?|__magic.*|_SUCCESS"
    r"|_(started|committed)_.*|_(spark_|common_)?metadata|_delta_log|_impala_insert_staging"
)

codecs.register_error("koelmo-mark", lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined,unused-ignore]


def find_files(
    paths: Iterable[Path], suffixes: tuple[str, ...] = TEXT_SUFFIXES, fallback: tuple[str, ...] = ()
) -> list[Path]:
    """Files as they are named, and those with these suffixes anywhere under each folder.

    Files with a `fallback` suffix are taken only from a folder that holds none of the others.
    """
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise FileError(f"{path}: no such file or folder")
        files = _files_in(path, suffixes, fallback) if path.is_dir() else [path]
        found.update((file.resolve(), file) for file in files)
    return list(found.values())


def _files_in(folder: Path, suffixes: tuple[str, ...], fallback: tuple[str, ...]) -> list[Path]:
    for log in folder.rglob("_delta_log/*.json"):
        if b'{"remove"' in log.read_bytes():
            raise FileError(
                f"{log.parent.parent}: is a Delta Lake table whose files also hold deleted and "
                "replaced rows. Export its current rows as Parquet."
            )
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if not file.is_dir()
        and not any(map(_WORKING_FILE.fullmatch, file.relative_to(folder).parts))
    ]
    wanted = [file for file in files if file.name.lower().endswith(suffixes)]
    others = [
        f
        for f in files
        if f.name.lower().endswith(fallback) and not f.name.lower().endswith(suffixes)
    ]
    if wanted and others:
        logger.warning(
            "%s: %d file(s) of another kind, such as %s, are read only when named themselves",
            folder,
            len(others),
            others[0].name,
        )
    if not (wanted or others):
        kinds = [suffix for suffix in (*suffixes, *fallback) if not suffix.endswith(COMPRESSIONS)]
        raise FileError(f"{folder}: holds no {', '.join(dict.fromkeys(kinds))} file")
    return wanted or others


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yields every line, blank ones too, without its line end. Stops at one that is not text."""
    for number, line in enumerate(marked_lines(path, encoding), 1):
        if UNDECODABLE in line:
            raise FileError.at(path, number, NOT_TEXT)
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
