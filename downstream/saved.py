"""A saved task: `task.json`, its arrays, and its own copy of the model. No pickle.

Format version 2 added classifiers with several labels per text, and the tagger's convolutions.
Every other task is written as version 1.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, TypeVar, cast

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel

from koelmo.model.arrays import Floats
from koelmo.model.config import Precision
from koelmo.model.errors import ModelError, TaskError
from koelmo.model.folder import ModelCopy, ModelFolder, restore
from koelmo.model.model_user import ModelUser
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.sharing import own_copy
from koelmo.model.store import MODEL, Files, Store, Stored, Versioned, checksum, in_subfolder
from koelmo.model.store import Folder as Folder

TASK, ARRAYS = "task.json", "arrays.safetensors"
TASKS = Store("task", TASK, 2, TaskError, "Restore it from a copy, or fit it again.", ARRAYS)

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


class _About(Versioned):
    kind: Kind
    model_id: str
    arrays_sha256: str
    settings: dict[str, Any]


class Contents(NamedTuple):
    """What a fitted task stores beside its model."""

    settings: BaseModel
    arrays: dict[str, Floats]
    version: int = 1


@dataclass(frozen=True)
class SavedTask:
    """A folder that has been read. Its settings and arrays are checked as they are taken."""

    model: ModelCopy
    version: int
    _stored: Stored
    arrays: dict[str, NDArray[Any]]

    @classmethod
    def read(cls, source: Folder | Files, kind: str) -> Self:
        stored = TASKS.open(source)
        path, about = stored.path, stored.parse(_About)
        if about.kind != kind:
            raise TaskError(f"{path} holds a task of the kind {about.kind!r}, not {kind!r}")
        try:
            arrays = safetensors.numpy.load(stored.read(ARRAYS, about.arrays_sha256))
        except (safetensors.SafetensorError, KeyError) as error:
            raise stored.damaged(f"its {ARRAYS} cannot be read") from error
        try:
            model = ModelCopy(ModelFolder(stored.subfolder(MODEL) or path / MODEL))
        except ModelError as error:
            raise TaskModelError(f"the task in {path} cannot open its model: {error}") from error
        if model.manifest.id != about.model_id:
            raise stored.damaged("its model is not the one that it was saved with")
        return cls(model, stored.version, stored, arrays)

    def settings(self, schema: type[_Settings]) -> _Settings:
        return self._stored.parse(schema, "settings")

    def array(self, name: str, shape: tuple[int, ...]) -> Floats:
        """`shape` is what the settings and the model call for."""
        array = self.arrays.get(name)
        if array is None or array.shape != shape or not np.isfinite(array).all():
            raise self._stored.damaged(f"its array {name!r} does not fit its {TASK} and its model")
        return array.astype(np.float32, copy=False)


class FittedTask(ModelUser, ABC):
    """Saves, loads and pickles a task that users fit, from its `_contents` and `_take`."""

    kind: str
    fitted_on: NDArray[np.uint64] | None = None  # its examples' digests, which `score` looks for
    # The attributes that `_take` sets and that hold objects of ours. Unfitted, the first is None.
    _FITTED: ClassVar[tuple[str, ...]]
    labels: list[Any]

    def known_labels(self) -> list[str]:
        return list(map(str, self.labels))

    @abstractmethod
    def _contents(self) -> Contents: ...

    @abstractmethod
    def _take(self, saved: SavedTask) -> None:
        """Sets what fitting had set."""

    def save(self, folder: Folder, *, overwrite: bool = False) -> None:
        files = self._files()
        TASKS.check_writable(folder, overwrite=overwrite)
        TASKS.write(folder, files)

    @classmethod
    def load(
        cls, folder: Folder, *, device: DeviceChoice = "auto", precision: Precision = "float32"
    ) -> Self:
        loaded = object.__new__(cls)
        loaded._read_files(folder)
        loaded._device = device
        loaded._choose_precision(precision)
        return loaded

    def _read_files(self, source: Folder | Files) -> None:
        saved = SavedTask.read(source, self.kind)
        self._model, self.fitted_on = own_copy(saved.model), saved.arrays.get("fitted_on")
        self._take(saved)

    def _files(self) -> Files:
        settings, arrays, version = self._contents()
        stored = arrays | ({} if self.fitted_on is None else {"fitted_on": self.fitted_on})
        packed = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in stored.items()})
        about = _About(
            format_version=version,
            kind=cast(Kind, self.kind),
            model_id=self.model_id,
            arrays_sha256=checksum(packed),
            settings=settings.model_dump(exclude_defaults=True),
        )
        files = {ARRAYS: packed, TASK: about.model_dump_json().encode()}
        return in_subfolder(MODEL, self._model.files()) | files

    def __reduce__(self) -> tuple[Any, ...]:
        state = {k: v for k, v in self.__getstate__().items() if k not in self._FITTED}
        if getattr(self, self._FITTED[0]) is None:
            return object.__new__, (type(self),), state | {self._FITTED[0]: None}
        del state["_model"]
        return restore, (self._files(), type(self)), state

    def __copy__(self) -> Self:
        copied = object.__new__(type(self))
        vars(copied).update(vars(self))
        return copied


def identify(folder: Folder) -> tuple[Kind, str]:
    """A saved task's kind, and a fingerprint of its settings, its arrays and its model."""
    about = TASKS.open(folder).parse(_About)
    return about.kind, checksum(about.model_dump_json().encode())[:12]
