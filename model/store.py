"""The one store: a model, a saved task and a sense table are each a folder of named files.

A JSON manifest gives the format version and the files' checksums. Nothing is pickled.

A failure or a kill during a save leaves the old files or the new ones. The new files are written
to a staging folder inside the folder. Renaming that commits them, and they are then moved into
place one at a time. Until the last has moved, readers find them in the committed folder. The
user's other files are never touched.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from koelmo.formats.atomic import write_atomically
from koelmo.formats.urls import refuse_url

Folder = str | os.PathLike[str]
Files = Mapping[str, bytes]  # a folder in memory: contents by path, such as "model/config.json"

MODEL = "model"  # the subfolder in which a task or a table keeps its own copy of its model

_STAGING, _COMMITTED = "koelmo-save.partial", "koelmo-save.complete"
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "icon\r", "__macosx", "lost+found"}

_Schema = TypeVar("_Schema", bound=BaseModel)


class Versioned(BaseModel):
    """What every manifest begins with."""

    format_version: int = Field(ge=1)


@dataclass(frozen=True)
class Store:
    """One kind of stored folder."""

    noun: str
    manifest: str  # the file's name
    newest_version: int  # every version from 1 to this one opens
    error: type[Exception]
    remedy: str  # what to do about a damaged folder
    telltale: str | None = None  # a file by which a folder with a damaged manifest is known

    def open(self, source: Folder | Files) -> "Stored":
        return Stored(self, source)

    def check_writable(self, folder: Folder, *, overwrite: bool, shared: bool = False) -> None:
        """Call this before long work. Unless it is `shared`, a new folder must look empty."""
        refuse_url(folder)
        out = Path(folder).expanduser()
        check_can_create(out, self.error)
        if self._is_in(out):
            if not overwrite:
                raise self.error(
                    f"{out} already holds a {self.noun}. "
                    "Pass --overwrite (overwrite=True) to replace it."
                )
        elif not shared and out.is_dir() and any(map(_is_users_file, out.iterdir())):
            raise self.error(f"{out} holds other files. Name an empty or new folder.")

    def write(self, folder: Folder, files: Files) -> None:
        """`files` includes the manifest. Files that only the old manifest lists are removed."""
        out = Path(folder).expanduser().resolve()
        is_new, staging = not out.exists(), out / _STAGING
        self._move_into_place(out)  # an earlier save may have been killed after it committed
        _remove(staging)
        stale = self._listed_in(out) - set(files)
        try:
            for name, content in files.items():
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(staging / name, content)
            staging.rename(out / _COMMITTED)
        except BaseException:
            with suppress(OSError):
                _remove(staging)
                if is_new:
                    out.rmdir()
            raise
        self._move_into_place(out)
        for path in out.iterdir():
            if path.name in stale:
                path.unlink()

    def _move_into_place(self, folder: Path) -> None:
        if (committed := folder / _COMMITTED).is_dir():
            for path in sorted(committed.iterdir(), key=lambda path: path.name == self.manifest):
                _remove(folder / path.name)
                path.rename(folder / path.name)
            _remove(committed)

    def _listed_in(self, folder: Path) -> set[str]:
        with suppress(self.error, TypeError):
            return set(self.open(folder).about.get("sha256", ()))
        return set()

    def _is_in(self, folder: Path) -> bool:
        """A damaged one counts. Another program's file of the manifest's name does not."""
        manifest = locate(folder, self.manifest)
        text = manifest.read_bytes() if manifest.is_file() else b""
        if b'"format_version"' in text and b'sha256"' in text:
            return True
        has_telltale = self.telltale is not None and locate(folder, self.telltale).is_file()
        return has_telltale and (manifest.exists() or locate(folder, MODEL).exists())


class Stored:
    """A folder, on disk or in memory, whose manifest has been read and is not too new."""

    def __init__(self, store: Store, source: Folder | Files) -> None:
        self._store = store
        self._source: Path | Files
        if isinstance(source, Mapping):
            self.path, self._source = Path(f"<{store.noun} in memory>"), source
        else:
            self.path = Path(source).expanduser()
            self._source = self.path.absolute()  # files are read later, perhaps after a chdir
        self.manifest_bytes = self._content(store.manifest)
        try:
            self.about: dict[str, Any] = json.loads(self.manifest_bytes)
            self.version = Versioned.model_validate(self.about).format_version
        except ValueError as error:
            raise store.error(
                f"{self.path} is damaged, or is not a koelmo {store.noun}: "
                f"it has no valid {store.manifest}"
            ) from error
        if self.version > store.newest_version:
            raise store.error(
                f"{self.path} has format version {self.version}, and this koelmo reads up to "
                f"version {store.newest_version}. Upgrade koelmo to open it."
            )

    def parse(self, schema: type[_Schema], key: str | None = None) -> _Schema:
        """The manifest, or the part of it under `key`. A part's types must match exactly."""
        try:
            return schema.model_validate(
                self.about[key] if key else self.about, strict=True if key else None
            )
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, filter(None, (key, *first["loc"]))))
            reason = f"its {self._store.manifest} is not valid ({place}: {first['msg']})"
            raise self.damaged(reason) from error

    def read(self, name: str, sha256: str | None) -> bytes:
        if checksum(content := self._content(name)) != sha256:
            raise self.damaged(f"its {name} does not match its checksum in {self._store.manifest}")
        return content

    def subfolder(self, name: str) -> Path | Files | None:
        if isinstance(self._source, Path):
            return path if (path := locate(self._source, name)).exists() else None
        inside = [path for path in self._source if path.startswith(f"{name}/")]
        return {path.removeprefix(f"{name}/"): self._source[path] for path in inside} or None

    def damaged(self, reason: str) -> Exception:
        return self._store.error(f"{self.path} is damaged: {reason}. {self._store.remedy}")

    def _content(self, name: str) -> bytes:
        store = self._store
        try:
            if isinstance(self._source, Path):
                return locate(self._source, name).read_bytes()
            return self._source[name]
        except (FileNotFoundError, NotADirectoryError, KeyError) as error:
            raise store.error(
                f"{self.path} is not a koelmo {store.noun}, or has lost a file: it has no {name}"
            ) from error
        except OSError as error:
            raise store.error(f"{self.path / name} cannot be read: {error.strerror}") from error


def in_subfolder(name: str, files: Files) -> dict[str, bytes]:
    return {f"{name}/{path}": content for path, content in files.items()}


def locate(folder: Path, name: str) -> Path:
    committed = folder / _COMMITTED / name
    return committed if committed.exists() else folder / name


def check_can_create(folder: Path, error: type[Exception]) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise error(f"nothing can be written in {folder}: {nearest} is a file")
    if not os.access(nearest, os.W_OK):
        raise error(f"nothing can be written in {folder}: {nearest} is read-only")


def checksums(files: Files) -> dict[str, str]:
    return {name: checksum(content) for name, content in files.items()}


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _is_users_file(path: Path) -> bool:
    """File managers and version control leave files in folders that their user sees as empty."""
    return not (path.name.startswith(".") or path.name.lower() in {*_SYSTEM_FILES, _STAGING})


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
