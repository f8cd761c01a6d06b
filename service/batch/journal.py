"""A job's folder of unfinished work, and the journal in it that says how far the job got."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Self

import filelock
from pydantic import BaseModel, ValidationError

from koelmo.formats.folders import COPY_OF_STREAM
from koelmo.formats.outputs.layout import FORMAT_VERSION
from koelmo.formats.s3 import Location, S3Path, write_whole
from koelmo.service.batch.request import JobError

_JOURNAL = "journal.json"
_LOCK = "lock"

_USE_A_COPY = (
    ". Two models' vectors cannot be mixed, so pass --model with a copy of the one that began it "
    "(a bundled model is the folder model/bundled of its release)"
)


class Journal(BaseModel):
    format_version: int = FORMAT_VERSION
    job: dict[str, Any]  # everything that decides the output
    replaces: bool = (
        False  # the job was begun with --overwrite, or has begun to fill a store's output
    )
    is_split: bool = False  # Ray's nodes read the input, and no block crosses a share of it
    rows_digest: str | None = None  # of the input's rows as they were read; None in koelmo 0.1
    rows: int = 0  # how many input rows are done
    rows_dropped: int = 0  # how many of those were left out of the output
    rows_failed: int = 0  # how many the work raised an error on
    cost: int = 0  # of the rows that are done, in characters
    sizes: dict[str, int] = {}  # each output file's size in bytes, after those rows

    @classmethod
    def found_in(cls, folder: Location) -> Self | None:
        if not _holds_work(folder):
            return None
        try:
            journal = cls.model_validate_json((folder / _JOURNAL).read_bytes())
        except ValidationError:
            journal = None
        if journal is None or journal.format_version != FORMAT_VERSION:
            raise JobError(
                f"{folder} is damaged, or from a newer koelmo. --overwrite starts again."
            )
        return journal

    def save(self, folder: Location) -> None:
        write_whole(folder / _JOURNAL, self.model_dump_json().encode())

    def add_failures(self, count: int, folder: Location) -> None:
        if count:
            self.rows_failed += count
            self.save(folder)


def check_same_job(recorded: dict[str, Any], current: dict[str, Any], output: Location) -> None:
    """Raises a `JobError` that names what differs between two jobs' records."""
    old, new = (
        {name: value for name, value in job.items() if name != "options"} | job["options"]
        for job in (recorded, current)
    )
    if old.keys() != new.keys():
        raise cannot_resume(output, "it was begun by another command")
    if changed := [name for name, value in new.items() if old[name] != value]:
        reason = f"the {' and the '.join(changed)} changed since it was begun"
        raise cannot_resume(output, reason + _USE_A_COPY * (changed == ["model"]))


def cannot_resume(output: Location, reason: str) -> JobError:
    return JobError(f"cannot resume {output}: {reason}. --overwrite starts again.")


def read_differently(output: Location) -> JobError:
    return cannot_resume(output, "it was begun by a koelmo that reads this input differently")


@contextmanager
def work_folder(output: Location) -> Iterator[Location]:
    """The folder is removed at the end, unless a failure left work in it to resume."""
    folder = output.with_name(output.name + ".partial")
    if folder.exists() and not (folder / _LOCK).exists() and any(folder.iterdir()):
        raise JobError(
            f"{folder} is in the way, and is not koelmo's. Move it, or name another output."
        )
    lock = _acquired(folder / _LOCK, output)
    try:
        with lock:
            yield folder
        remove(folder / _JOURNAL)
    finally:
        if _holds_work(folder):
            (folder / _LOCK).touch()
        else:
            clear(folder)  # the lock goes last, as it marks the folder as ours
            remove(folder)


def _acquired(lock: Location, output: Location) -> AbstractContextManager[object]:
    if isinstance(lock, S3Path):  # a store has no locks
        lock.touch()
        return nullcontext()
    lock.parent.mkdir(parents=True, exist_ok=True)
    lock.touch()
    try:
        return filelock.FileLock(lock, blocking=False).acquire()
    except filelock.Timeout:
        raise JobError(f"another koelmo job is writing {output}") from None


def _holds_work(folder: Location) -> bool:
    """A job that failed before it began an output, as with a damaged model, left nothing."""
    return (folder / _JOURNAL).exists() and any(
        path.is_file() and not path.name.startswith((_JOURNAL, _LOCK, COPY_OF_STREAM))
        for path in folder.rglob("*")
    )


def clear(folder: Location) -> None:
    """Drops an earlier job's work. The journal goes first, so that it never outlives its data."""
    remove(folder / _JOURNAL)
    for path in folder.iterdir():
        if not path.name.startswith((_LOCK, COPY_OF_STREAM)):
            remove(path)


def remove(path: Location) -> None:
    if isinstance(path, S3Path):
        path.remove()
    elif path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
