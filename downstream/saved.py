"""A saved task: `task.json`, its arrays, and its own copy of the model. No pickle."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from koelmo.downstream.errors import TaskError
from koelmo.formats.atomic import write_atomically
from koelmo.model.folder import ModelCopy, ModelFolder, checksum

FORMAT_VERSION = 1
Kind = Literal["classifier", "tagger", "senses"]
Folder = str | os.PathLike[str]

_TASK, _ARRAYS, _MODEL = "task.json", "arrays.safetensors", "model"


class _Version(BaseModel):
    format_version: int


class _About(_Version):
    kind: Kind
    model_id: str
    arrays_sha256: str
    settings: dict[str, Any]


@dataclass(frozen=True)
class SavedTask:
    kind: Kind
    model: ModelCopy
    settings: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    def write(self, folder: Folder, *, overwrite: bool) -> None:
        check_writable(folder, overwrite=overwrite)
        out = Path(folder).expanduser().resolve()
        arrays = safetensors.numpy.save(
            {k: np.ascontiguousarray(v) for k, v in self.arrays.items()}
        )
        about = _About(
            format_version=FORMAT_VERSION,
            kind=self.kind,
            model_id=self.model.manifest.id,
            arrays_sha256=checksum(arrays),
            settings=self.settings,
        )
        files = {f"{_MODEL}/{name}": content for name, content in self.model.files().items()}
        files |= {_ARRAYS: arrays, _TASK: about.model_dump_json().encode()}
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as scratch:
            (new := Path(scratch) / "new" / _MODEL).mkdir(parents=True)
            for name, content in files.items():
                write_atomically(new.parent / name, content)
            if out.exists():
                shutil.move(out, Path(scratch) / "old")
            new.parent.rename(out)

    @classmethod
    def read(cls, folder: Folder, kind: Kind) -> Self:
        path = Path(folder).expanduser()
        about, arrays = _read_about(path), _read_file(path, _ARRAYS)
        if about.kind != kind:
            raise TaskError(f"{path} holds a task of the kind {about.kind!r}, not {kind!r}")
        model = ModelCopy(ModelFolder(path / _MODEL))
        if checksum(arrays) != about.arrays_sha256 or model.manifest.id != about.model_id:
            raise TaskError(
                f"{path} is damaged: its arrays or its model are not those it was saved with"
            )
        return cls(kind, model, about.settings, safetensors.numpy.load(arrays))


def identify(folder: Folder) -> tuple[Kind, str]:
    """A saved task's kind, and a fingerprint of its settings, its arrays and its model."""
    about = _read_about(Path(folder).expanduser())
    return about.kind, checksum(about.model_dump_json().encode())[:12]


def _read_about(path: Path) -> _About:
    content = _read_file(path, _TASK)
    try:
        if (version := _Version.model_validate_json(content).format_version) != FORMAT_VERSION:
            raise TaskError(f"{path} has format version {version}. Upgrade koelmo to open it.")
        return _About.model_validate_json(content)
    except ValidationError as error:
        raise TaskError(f"{path} is damaged: its {_TASK} is not valid") from error


def _read_file(path: Path, name: str) -> bytes:
    try:
        return (path / name).read_bytes()
    except OSError as error:
        raise TaskError(f"{path} is not a saved koelmo task, or has lost its {name}") from error


def check_writable(folder: Folder, *, overwrite: bool) -> None:
    out = Path(folder).expanduser()
    names = {path.name for path in out.iterdir()} if out.is_dir() else set()
    if out.is_file() or names - {_TASK, _ARRAYS, _MODEL} or (names and _TASK not in names):
        raise TaskError(f"{out} holds other files. Name an empty or new folder.")
    if names and not overwrite:
        raise TaskError(
            f"{out} already holds a task. Pass --overwrite (overwrite=True) to replace it."
        )
