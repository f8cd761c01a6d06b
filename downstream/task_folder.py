"""Replaces a saved task's files so that a failure or a kill leaves the old task or the new one.

The new files are written to a staging folder inside the task's folder. Renaming that folder
commits them, and they are then moved into place one at a time. Until the last has moved, `locate`
finds them in the committed folder. Other files in the task's folder are never touched.
"""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from koelmo.formats.atomic import write_atomically
from koelmo.formats.urls import refuse_url
from koelmo.model.errors import TaskError

Folder = str | os.PathLike[str]

TASK, ARRAYS, MODEL = "task.json", "arrays.safetensors", "model"
_STAGING, _COMMITTED = "koelmo-save.partial", "koelmo-save.complete"
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "icon\r", "__macosx", "lost+found"}


def locate(folder: Path, name: str) -> Path:
    committed = folder / _COMMITTED / name
    return committed if committed.exists() else folder / name


def check_writable(folder: Folder, *, overwrite: bool) -> None:
    """Commands call this before they fit, so that a refusal wastes no work."""
    refuse_url(folder)
    out = Path(folder).expanduser()
    check_can_create(out)
    if _holds_task(out):
        if not overwrite:
            raise TaskError(
                f"{out} already holds a task. Pass --overwrite (overwrite=True) to replace it."
            )
    elif out.is_dir() and any(_is_users_file(path.name) for path in out.iterdir()):
        raise TaskError(f"{out} holds other files. Name an empty or new folder.")


def check_can_create(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise TaskError(f"nothing can be written in {folder}: {nearest} is a file")
    if not os.access(nearest, os.W_OK):
        raise TaskError(f"nothing can be written in {folder}: {nearest} is read-only")


def replace_files(folder: Path, files: Mapping[str, bytes]) -> None:
    is_new, staging = not folder.exists(), folder / _STAGING
    _move_into_place(folder)  # an earlier save may have been killed after it committed
    _remove(staging)
    try:
        for name, content in files.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(staging / name, content)
        staging.rename(folder / _COMMITTED)
    except BaseException:
        with suppress(OSError):
            _remove(staging)
            if is_new:
                folder.rmdir()
        raise
    _move_into_place(folder)


def _move_into_place(folder: Path) -> None:
    if (committed := folder / _COMMITTED).is_dir():
        for name in (MODEL, ARRAYS, TASK):
            if (committed / name).exists():
                _remove(folder / name)
                (committed / name).rename(folder / name)
        _remove(committed)


def _holds_task(folder: Path) -> bool:
    """A damaged task counts. Another program's `task.json` or `model` folder does not."""
    about, arrays, model = (locate(folder, name) for name in (TASK, ARRAYS, MODEL))
    if about.is_file() and b'"arrays_sha256"' in about.read_bytes():
        return True
    return arrays.is_file() and (about.exists() or model.exists())


def _is_users_file(name: str) -> bool:
    """File managers and version control leave files in folders that their user sees as empty."""
    return not (name.startswith(".") or name.lower() in _SYSTEM_FILES or name == _STAGING)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
