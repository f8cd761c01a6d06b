"""Finds the files under a folder, and makes a pipe readable more than once."""

import logging
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

from koelmo.formats.errors import FileError
from koelmo.formats.text import COMPRESSIONS, TEXT_SUFFIXES

logger = logging.getLogger(__name__)

STANDARD_STREAM = Path("-")  # standard input or standard output
COPY_OF_STREAM = "standard-input"

# Hidden files, Excel's locks, and what Spark, Hive and our own jobs write while they work.
WORKING_FILE = re.compile(
    r"\..*|~\$.*|__MACOSX|.*\.partial|_(temporary|tmp|task_tmp)([.-].*)?|__magic.*|_SUCCESS"
    r"|_(started|committed)_.*|_(spark_|common_)?metadata|_delta_log|_impala_insert_staging"
)
# These formats leave deleted rows in their data files. Each is known by a file of its own.
_MARK_OF_TABLE = {
    "an Iceberg": "metadata/*.metadata.json*",
    "a Hudi": ".hoodie/hoodie.properties",
    "a Paimon": "snapshot/snapshot-[0-9]*",
}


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
    files = list(_files_under(folder))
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


def _files_under(folder: Path, *, is_named: bool = True) -> Iterator[Path]:
    for path in listing(folder, is_named=is_named):
        if WORKING_FILE.fullmatch(path.name):
            continue
        try:
            if not path.is_dir():
                yield path
            elif path.is_symlink():
                logger.warning("%s: a linked folder is read only when named itself", path)
            else:
                yield from _files_under(path, is_named=False)
        except PermissionError:
            logger.warning("%s: is left out, as there is no permission to read it", path)


def listing(folder: Path, *, is_named: bool) -> list[Path]:
    """A folder's entries in order. One that the user named may lie inside a table's folder."""
    for root in (folder, *(folder.resolve().parents if is_named else ())):
        marked = (name for name, mark in _MARK_OF_TABLE.items() if _holds(root, mark))
        if name := "a Delta Lake" if _has_removed_files(root) else next(marked, None):
            raise FileError(
                f"{root}: is {name} table, whose files also hold deleted and replaced rows. "
                "Export its current rows as Parquet."
            )
    return sorted(folder.iterdir())


def _holds(folder: Path, pattern: str) -> bool:
    return any(folder.glob(pattern))


def _has_removed_files(folder: Path) -> bool:
    """By a Delta Lake table's log. One that has lost its start may have removed any file."""
    logs = sorted(folder.glob("_delta_log/[0-9]*.json"))
    return any(b'{"remove"' in log.read_bytes() for log in logs) or (
        bool(logs) and not logs[0].name.lstrip("0").startswith(".")
    )


def copy_of_pipe(path: Path, scratch: Path) -> Path | None:
    """Standard input or a named pipe can be read only once, so it is copied to `scratch`."""
    if path != STANDARD_STREAM and not path.is_fifo():
        return None
    copy = scratch / (COPY_OF_STREAM + "".join(path.suffixes))
    stream = nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else path.open("rb")
    with stream as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    return copy


def printable(name: str | Path) -> str:
    """A file's name as valid Unicode, whatever bytes it has on the disk."""
    return str(name).encode(errors="surrogateescape").decode(errors="replace")
