"""The one interface of every task: it takes texts, and returns one result per text.

The server and the batch job use only this, so they need no branch per kind of task.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from importlib import import_module
from typing import Any, Self

from koelmo.downstream.models import embedder_for
from koelmo.downstream.saved import Kind, identify
from koelmo.model import Embedder, ModelError
from koelmo.model.config import Precision
from koelmo.model.folder import ModelCopy, layer_graph
from koelmo.model.options import check_choice
from koelmo.model.runtime.device import DeviceChoice

Result = dict[str, Any]  # plain JSON values, of the task's `result_type`

_CLASS_OF_KIND: dict[Kind, str] = {
    "classifier": "TextClassifier",
    "tagger": "Tagger",
    "senses": "SenseLabeller",
}


class Task(ABC):
    """Once fitted or loaded, a task is safe to share between threads, and can be pickled."""

    kind: str
    # Identifies a loaded task's answers, so that a job does not resume with another task.
    fingerprint: str | None = None

    _model: ModelCopy
    _device: DeviceChoice = "auto"
    _threads: int | None = None
    _precision: Precision = "float32"
    _running: Embedder | None = None

    @property
    def model_id(self) -> str:
        return self._model.manifest.id

    @property
    def precision(self) -> Precision:
        """What `load` was given. A saved task does not record it."""
        return self._precision

    @property
    @abstractmethod
    def result_type(self) -> type:
        """A TypedDict that describes a result, for an API reference or a table's columns."""

    @abstractmethod
    def results(self, texts: Iterable[str], *, min_confidence: float = 0.0) -> list[Result]:
        """One result per text, blank ones too. Nothing below `min_confidence` gets a label."""

    @abstractmethod
    def labels_in(self, result: Result) -> set[str]:
        """The labels that a result gives to its text or to parts of it."""

    @abstractmethod
    def known_labels(self) -> list[str]:
        """Every label that `labels_in` can return."""

    @abstractmethod
    def result_bytes(self, tokens: int) -> int:
        """A generous estimate of one result's size as JSON, for a text of this many tokens."""

    def run_on(self, device: DeviceChoice, threads: int | None = None) -> Self:
        """Loads what predicting needs now, so that a failure shows before the first text."""
        self._device, self._threads, self._running = device, threads, None
        self._embedder()
        return self

    def _choose_precision(self, precision: Precision) -> None:
        """Checked now, since the model itself may not start until the first text."""
        check_choice("precision", precision, Precision)
        if not self._model.has(layer_graph("forward", 1, precision)):
            raise ModelError(
                f"the model {self.model_id} has no {precision} form: only koelmo's own LSTMs do"
            )
        self._precision = precision

    def _embedder(self) -> Embedder:
        if self._running is None or self._running.model_id != self.model_id:
            self._running = embedder_for(self._model, self._device, self._threads, self._precision)
        return self._running

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_running"}


def load_task(
    folder: str | os.PathLike[str], kind: Kind | None = None, precision: Precision = "float32"
) -> Task:
    """Opens a saved task of any kind. With `kind`, a task of another kind is refused."""
    found_kind, fingerprint = identify(folder)
    task_class = getattr(import_module("koelmo.downstream"), _CLASS_OF_KIND[kind or found_kind])
    task: Task = task_class.load(folder, precision=precision)
    task.fingerprint = fingerprint
    return task
