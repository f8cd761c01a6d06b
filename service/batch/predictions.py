"""The work of the `predict` commands: a task's result for each row, whatever the kind of task."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import pyarrow as pa
from typing_extensions import get_type_hints, is_typeddict

from koelmo.downstream.task import Result, Task
from koelmo.formats.outputs.layout import Chunk
from koelmo.model.errors import DeviceError, ModelError
from koelmo.model.runtime.device import DeviceChoice
from koelmo.service.batch.inputs import report_bad_row
from koelmo.service.batch.request import JobError, OutputFormat, Request
from koelmo.service.batch.source import RowBlock
from koelmo.service.batch.work import Work

_LABELS_LISTED = 20
_ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


class PredictionWork(Work):
    activity = "Predicting"

    def __init__(self, task: Task, min_confidence: float = 0.0, only: Iterable[str] = ()) -> None:
        """With `only`, a row is dropped unless its result has one of those labels."""
        self._task, self._min_confidence = task, min_confidence
        self._only = _spelt_as_known(only, task.known_labels())
        self.drops_rows = bool(self._only)
        self.can_use_gpu = task.precision == "float32"

    def output_format(self, request: Request) -> OutputFormat:
        return request.checked_format(("parquet", "jsonl", "csv", "xlsx"))

    def identity(self) -> dict[str, Any]:
        return {"task": self._task.fingerprint, "model": self._task.model_id}

    def options(self) -> dict[str, Any]:
        return {
            "min_confidence": self._min_confidence,
            "only": sorted(self._only),
            "precision": self._task.precision,
        }

    def kept_column_name(self, name: str) -> str:
        """A table of examples has a `label` column, which is worth keeping beside ours."""
        return f"input_{name}" if name in ("row", "error", *self.result_columns()) else name

    def result_columns(self) -> dict[str, pa.DataType]:
        result = _arrow_type(self._task.result_type, self._task.known_labels())
        fields = {field.name: field.type for field in result}
        return {"text": pa.string(), **fields, "model": pa.string()}

    def start(self, device: DeviceChoice, threads: int | None) -> Callable[[RowBlock], Chunk]:
        self._task.run_on(device, threads)
        return self._predict

    def _predict(self, block: RowBlock) -> Chunk:
        task, model_id = self._task, self._task.model_id
        failures: dict[int, str] = {}
        results = self._results(block, range(len(block.rows)), failures)
        chosen = [
            index
            for index, result in enumerate(results)
            if not self._only or self._only & task.labels_in(result)
        ]
        return Chunk(
            rows=[block.rows[i] for i in chosen],
            texts=[block.texts[i] for i in chosen],
            kept=[[kept[i] for i in chosen] for kept in block.kept] if self._only else block.kept,
            errors=[failures.get(i, block.errors[i]) for i in chosen],
            results=[{"text": block.texts[i], **results[i], "model": model_id} for i in chosen],
            failed=len(failures),
        )

    def _results(self, block: RowBlock, rows: range, failures: dict[int, str]) -> list[Result]:
        """Halves the rows until it finds the texts that the task fails on. Those count as blank."""
        texts = block.texts[rows.start : rows.stop]
        try:
            return self._task.results(texts, min_confidence=self._min_confidence)
        except (DeviceError, MemoryError, ModelError, OSError):  # no text is to blame
            raise
        except Exception as error:
            if len(rows) == 1:
                failures[rows[0]] = f"{block.places[rows[0]]}: the task failed on it ({error!r})"
                report_bad_row(failures[rows[0]], block.on_error)
                return self._task.results([""])
        halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        return [result for half in halves for result in self._results(block, half, failures)]


def _spelt_as_known(typed: Iterable[str], known: list[str]) -> set[str]:
    """Refuses a label that the task never gives, which would silently match no row."""
    spelling = {unicodedata.normalize("NFC", label): label for label in known}
    try:
        return {spelling[unicodedata.normalize("NFC", label)] for label in typed}
    except KeyError as error:
        listed = ", ".join(map(repr, known[:_LABELS_LISTED]))
        more = f" and {len(known) - _LABELS_LISTED:,} more" if known[_LABELS_LISTED:] else ""
        raise JobError(
            f"--only: the task has no label {error}. Its labels are {listed}{more}."
        ) from None


def _arrow_type(hint: Any, labels: list[str]) -> pa.DataType:
    """The Arrow type for a part of `Task.result_type`."""
    origin, arguments = get_origin(hint), get_args(hint)
    if is_typeddict(hint) or is_dataclass(hint):
        fields = get_type_hints(hint)
        return pa.struct({name: _arrow_type(field, labels) for name, field in fields.items()})
    if origin is list:
        return pa.list_(_arrow_type(arguments[0], labels))
    if origin is dict:  # one value per label, such as its probability
        return pa.struct(dict.fromkeys(labels, _arrow_type(arguments[1], labels)))
    if origin in (Union, UnionType, Literal):
        choices = map(type, arguments) if origin is Literal else arguments
        types = {_arrow_type(choice, labels) for choice in choices if choice is not NoneType}
        return types.pop() if len(types) == 1 else pa.string()
    return _ARROW_TYPES[hint]
