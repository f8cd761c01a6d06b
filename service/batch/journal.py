"""A job's folder of unfinished work, and the record in it of how far the job got."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import filelock
from pydantic import BaseModel, ValidationError

from koelmo.formats.atomic import write_atomically
from koelmo.formats.outputs.layout import FORMAT_VERSION
from koelmo.service.batch.request import JobError

_JOURNAL = "journal.json"
_LOCK = "lock"


class Journal(BaseModel):
    format_version: int = FORMAT_VERSION
    job: dict[str, Any]  # all that decides the output
    replaces: bool = False  # it was begun with --overwrite
    rows: int = 0
    cost: int = 0
    sizes: dict[str, int] = {}

    @classmethod
    def found_in(cls, folder: Path) -> Self | None:
        if not (folder / _JOURNAL).exists():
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

    def save(self, folder: Path) -> None:
        write_atomically(folder / _JOURNAL, self.model_dump_json().encode())


def check_same_job(then: dict[str, Any], now: dict[str, Any], where: Path) -> None:
    flat = [
        {k: v for k, v in job.items() if k != "options"} | job["options"] for job in (then, now)
    ]
    if changed := [name for name, value in flat[1].items() if flat[0].get(name) != value]:
        raise JobError(
            f"cannot resume {where}: the {' and the '.join(changed)} changed since it was begun. "
            "--overwrite starts again."
        )


@contextmanager
def work_folder(output: Path) -> Iterator[Path]:
    """Is removed at the end, unless a failure left work in it that is worth resuming."""
    folder = output.with_name(output.name + ".partial")
    if folder.exists() and not (folder / _LOCK).exists() and any(folder.iterdir()):
        raise JobError(
            f"{folder} is in the way, and is not koelmo's. Move it, or name another output."
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _LOCK).touch()
    try:
        lock = filelock.FileLock(folder / _LOCK, blocking=False).acquire()
    except filelock.Timeout:
        raise JobError(f"another koelmo embed is writing {output}") from None
    try:
        with lock:
            yield folder
        (folder / _JOURNAL).unlink(missing_ok=True)
    finally:
        if not (folder / _JOURNAL).exists():
            shutil.rmtree(folder)
        else:
            (folder / _LOCK).touch()


def clear(folder: Path, spare: Path) -> None:
    (folder / _JOURNAL).unlink(missing_ok=True)
    for path in set(folder.iterdir()) - {folder / _LOCK, spare}:
        remove(path)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
