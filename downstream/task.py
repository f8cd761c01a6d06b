"""The one interface of every task: it takes texts, and returns one result per text.

The server and the batch job use only this, so they need no branch per kind of task.
"""

import os
from collections.abc import Iterable
from importlib import import_module
from typing import Any, Protocol, Self

from koelmo.downstream.saved import Kind, identify
from koelmo.model.config import Precision
from koelmo.model.runtime.device import DeviceChoice

Result = dict[str, Any]  # plain JSON values, of the task's `result_type`

_CLASS_OF_KIND: dict[Kind, str] = {
    "classifier": "TextClassifier",
    "tagger": "Tagger",
    "senses": "SenseLabeller",
}


class Task(Protocol):
    """Once fitted or loaded, a task is safe to share between threads, and can be pickled.

    `ModelUser` provides `fingerprint`, `model_id`, `precision` and `run_on`.
    """

    kind: str
    fingerprint: str | None

    @property
    def model_id(self) -> str: ...

    @property
    def precision(self) -> Precision: ...

    def run_on(self, device: DeviceChoice, threads: int | None = None) -> Self: ...

    @property
    def result_type(self) -> type:
        """A TypedDict that describes a result, for an API reference or a table's columns."""

    def results(self, texts: Iterable[str], *, min_confidence: float = 0.0) -> list[Result]:
        """One result per text, blank ones too. Nothing below `min_confidence` gets a label."""

    def labels_in(self, result: Result) -> set[str]:
        """The labels that a result gives to its text or to parts of it."""

    def known_labels(self) -> list[str]:
        """Every label that `labels_in` can return."""

    def result_bytes(self, tokens: int) -> int:
        """A generous estimate of one result's size as JSON, for a text of this many tokens."""


def load_task(
    folder: str | os.PathLike[str], kind: Kind | None = None, precision: Precision = "float32"
) -> Task:
    """Opens a saved task of any kind. With `kind`, a task of another kind is refused."""
    found_kind, fingerprint = identify(folder)
    task_class = getattr(import_module("koelmo.downstream"), _CLASS_OF_KIND[kind or found_kind])
    task: Task = task_class.load(folder, precision=precision)
    task.fingerprint = fingerprint
    return task
