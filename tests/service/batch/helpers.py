import csv
import json
import signal
from contextlib import contextmanager
from pathlib import Path

import h5py
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook
from typing_extensions import TypedDict

from koelmo.downstream.task import Task
from tests.running import disk_with_room_for

LINES = ["그는 은행에 갔다", "", "/", ".", "그는 은행에 갔다", "   ", "🙂 배"]

OUTPUTS = [
    ("out.parquet", []),
    ("out.jsonl", []),
    ("out.h5", []),
    ("out.npy", ["--pooling", "mean"]),
]
PREDICTION_OUTPUTS = ["out.parquet", "out.jsonl", "out.csv", "out.xlsx"]


class Word(TypedDict):
    start: int
    text: str


class LengthResult(TypedDict):
    label: str | int | None
    probabilities: dict[str, float] | None
    words: list[Word]


class LengthTask(Task):
    """A kind of task that the job has never heard of. It labels a text by its length."""

    kind, model_id, result_type = "length", "ruler-1", LengthResult

    def __init__(self, labels=("짧다", "길다"), fingerprint="first", on_block=None):
        self.labels, self.fingerprint, self._on_block = labels, fingerprint, on_block

    def results(self, texts, *, min_confidence=0.0):
        if self._on_block:
            self._on_block()
        return [self._result(text, min_confidence) for text in texts]

    def _result(self, text, min_confidence):
        if not text.strip():
            return {"label": None, "probabilities": None, "words": []}
        chances = [0.25, 0.75] if len(text) > 3 else [0.625, 0.375]
        return {
            "label": self.labels[len(text) > 3] if max(chances) >= min_confidence else None,
            "probabilities": dict(zip(self.known_labels(), chances, strict=True)),
            "words": [{"start": text.index(word), "text": word} for word in text.split()],
        }

    def labels_in(self, result):
        return set() if result["label"] is None else {str(result["label"])}

    def known_labels(self):
        return list(map(str, self.labels))

    def result_bytes(self, tokens):
        return 100 * tokens

    def run_on(self, device, threads=None):
        return self


def rows_of(path):
    """Each row as a dict, as a reader of that format gives it."""
    path = Path(path)
    if path.suffix == ".jsonl":
        return list(map(json.loads, path.read_bytes().splitlines()))
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as lines:
            return list(csv.DictReader(lines))
    if path.suffix == ".xlsx":
        header, *rows = (
            CalamineWorkbook.from_path(path)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )
        return [dict(zip(header, row, strict=True)) for row in rows]
    return pq.read_table(path).to_pylist()


def content(path):
    if path.suffix == ".xlsx":  # it records when it was made
        return rows_of(path)
    if path.suffix != ".h5":
        return path.read_bytes()
    with h5py.File(path) as file:
        return {name: file[name][()].tolist() for name in file}


def on_a_disk_that_fills(writes, job):
    """Says whether the job ran out of room."""
    with disk_with_room_for(writes):
        try:
            job()
        except SystemExit as failure:
            return "No space left" in str(failure) or pytest.fail(str(failure))
    return False


@contextmanager
def files_no_larger_than(size):
    """The system itself refuses a write past `size`, in any library, as on a full disk."""
    resource = pytest.importorskip("resource")
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN  # or the write would end Python
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))


class FailingTask(LengthTask):
    def results(self, texts, **options):
        if "/" in texts or texts[-2:] == ["   ", "🙂 배"]:  # one text, and two that are fine alone
            raise IndexError("a bug")
        return super().results(texts, **options)
