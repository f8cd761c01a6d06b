"""Texts and labels from a user's table."""

import logging
import re
import unicodedata
from collections import Counter
from pathlib import Path

from koelmo.downstream.errors import TaskError
from koelmo.formats.errors import FileError
from koelmo.formats.rows import Reading, as_text, label_column, text_column
from koelmo.formats.tables import filled_rows, read_rows

logger = logging.getLogger(__name__)


def read_labelled(
    path: Path, column: str | None = None, label: str | None = None, reading: Reading | None = None
) -> tuple[list[str], list[str]]:
    """Labels are read as text, so that every kind of file gives the same ones."""
    texts, labels = [], []
    for row in filled_rows(path, [text_column(column), label_column(label)], reading or Reading()):
        text, name = map(as_text, row.values)
        if not name.strip():
            raise TaskError(f"{path}, line {row.line}: the label is empty")
        texts.append(text)
        labels.append(unicodedata.normalize("NFC", name.strip()))
    if not texts:
        raise TaskError(f"{path}: holds no labelled text")
    return texts, _spelt_alike(path, labels)


def _spelt_alike(path: Path, labels: list[str]) -> list[str]:
    """Labels typed as Yes and yes, or as 1 and 1.0, take their commonest spelling."""
    counts, usual, spelling = Counter(labels), dict[str, str](), {}
    for label, _ in counts.most_common():
        key = re.sub(r"^(-?\d+)\.0+$", r"\1", unicodedata.normalize("NFKC", label).casefold())
        spelling[label] = usual.setdefault(key, label)
        if spelling[label] != label:
            logger.warning("%s: the label %r is read as %r", path, label, spelling[label])
    return [spelling[label] for label in labels]


def read_texts(path: Path, column: str | None, reading: Reading) -> list[str]:
    """A blank row keeps its place."""
    texts = []
    for row in read_rows(path, [text_column(column)], reading):
        if row.fault:
            raise FileError(f"{path}, line {row.line}: {row.fault}")
        texts.append(as_text(row.values[0]))
    return texts
