"""A saved task: `task.json`, its arrays, and its own copy of the model. No pickle.

Format version 2 added classifiers with several labels per text, and the tagger's convolutions.
Every other task is still written as version 1.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from koelmo.downstream.task_folder import ARRAYS, MODEL, TASK, check_writable, locate, replace_files
from koelmo.downstream.task_folder import Folder as Folder
from koelmo.model.arrays import Floats
from koelmo.model.errors import ModelError, TaskError
from koelmo.model.folder import ModelCopy, ModelFolder, checksum

FORMAT_VERSION = 2
Kind = Literal["classifier", "tagger", "senses"]

_Item = TypeVar("_Item")
_Settings = TypeVar("_Settings", bound=BaseModel)


class TaskModelError(TaskError, ModelError):
    """A saved task's own copy of the model cannot be opened."""


def _distinct(items: list[_Item]) -> list[_Item]:
    if len(set(items)) < len(items):
        raise ValueError("an item is repeated")
    return items


DistinctList = Annotated[list[_Item], AfterValidator(_distinct)]


class _Version(BaseModel):
    format_version: int = Field(ge=1)


class _About(_Version):
    kind: Kind
    model_id: str
    arrays_sha256: str
    settings: dict[str, Any]


def write_task(
    folder: Folder,
    kind: Kind,
    model: ModelCopy,
    settings: BaseModel,
    arrays: dict[str, Floats],
    *,
    overwrite: bool,
    version: int = 1,
) -> None:
    check_writable(folder, overwrite=overwrite)
    packed = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
    about = _About(
        format_version=version,
        kind=kind,
        model_id=model.manifest.id,
        arrays_sha256=checksum(packed),
        settings=settings.model_dump(exclude_defaults=True),
    )
    files = {f"{MODEL}/{name}": content for name, content in model.files().items()}
    files |= {ARRAYS: packed, TASK: about.model_dump_json().encode()}
    replace_files(Path(folder).expanduser().resolve(), files)


@dataclass(frozen=True)
class SavedTask:
    """A folder that has been read. Its settings and arrays are checked as they are taken."""

    path: Path
    model: ModelCopy
    _settings: dict[str, Any]
    _arrays: dict[str, NDArray[Any]]

    @classmethod
    def read(cls, folder: Folder, kind: Kind) -> Self:
        path = Path(folder).expanduser()
        about, packed = _read_about(path), _read_file(path, ARRAYS)
        if about.kind != kind:
            raise TaskError(f"{path} holds a task of the kind {about.kind!r}, not {kind!r}")
        if checksum(packed) != about.arrays_sha256:
            raise _damaged(path, f"its {ARRAYS} is not the one that it was saved with")
        try:
            arrays = safetensors.numpy.load(packed)
        except (safetensors.SafetensorError, KeyError) as error:
            raise _damaged(path, f"its {ARRAYS} cannot be read") from error
        try:
            model = ModelCopy(ModelFolder(locate(path, MODEL)))
        except ModelError as error:
            raise TaskModelError(f"the task in {path} cannot open its model: {error}") from error
        if model.manifest.id != about.model_id:
            raise _damaged(path, "its model is not the one that it was saved with")
        return cls(path, model, about.settings, arrays)

    def settings(self, schema: type[_Settings]) -> _Settings:
        try:
            return schema.model_validate(self._settings, strict=True)
        except ValidationError as error:
            raise _invalid(self.path, error, "settings") from error

    def has(self, name: str) -> bool:
        return name in self._arrays

    def array(self, name: str, shape: tuple[int, ...]) -> Floats:
        """`shape` is what the settings and the model call for."""
        array = self._arrays.get(name)
        if array is None or array.shape != shape or not np.isfinite(array).all():
            raise _damaged(self.path, f"its array {name!r} does not fit its {TASK} and its model")
        return array.astype(np.float32, copy=False)


def identify(folder: Folder) -> tuple[Kind, str]:
    """A saved task's kind, and a fingerprint of its settings, its arrays and its model."""
    about = _read_about(Path(folder).expanduser())
    return about.kind, checksum(about.model_dump_json().encode())[:12]


def _read_about(path: Path) -> _About:
    content = _read_file(path, TASK).decode("utf-8-sig", "replace")
    try:
        if (version := _Version.model_validate_json(content).format_version) > FORMAT_VERSION:
            raise TaskError(f"{path} has format version {version}. Upgrade koelmo to open it.")
        return _About.model_validate_json(content)
    except ValidationError as error:
        raise _invalid(path, error) from error


def _read_file(path: Path, name: str) -> bytes:
    try:
        return locate(path, name).read_bytes()
    except (FileNotFoundError, NotADirectoryError) as error:
        raise TaskError(f"{path} is not a saved koelmo task, or has lost its {name}") from error
    except OSError as error:
        raise TaskError(f"{path}: its {name} cannot be read: {error.strerror}") from error


def _invalid(path: Path, error: ValidationError, *within: str) -> TaskError:
    first = error.errors()[0]
    key = ".".join(map(str, (*within, *first["loc"])))
    return _damaged(path, f"its {TASK} is not valid ({key or 'the file'}: {first['msg']})")


def _damaged(path: Path, reason: str) -> TaskError:
    return TaskError(f"{path} is damaged: {reason}. Restore it from a copy, or fit it again.")
