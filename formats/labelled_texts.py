"""Texts and labels from a user's table."""

import ast
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from koelmo.formats.errors import FileError
from koelmo.formats.rows import Reading, as_text, label_column, text_column
from koelmo.formats.tables import filled_rows, read_rows

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class LabelledRow:
    line: int  # counted from 1, as an editor or a spreadsheet shows it
    text: str
    labels: tuple[str, ...]


def read_labelled_rows(
    path: Path,
    column: str | None = None,
    label: str | None = None,
    reading: Reading | None = None,
    *,
    separator: str | None = None,
) -> list[LabelledRow]:
    """Each row has exactly one label or, with a `separator`, any number of distinct labels.

    Labels are read as text, so that every kind of file gives the same ones.
    """
    if separator == "":
        raise FileError("the separator between labels must not be empty")
    rows = []
    for row in filled_rows(path, [text_column(column), label_column(label)], reading or Reading()):
        text, cell = row.values
        try:
            rows.append(LabelledRow(row.line, as_text(text), _labels_in(cell, separator)))
        except ValueError as error:
            raise FileError.at(path, row.line, str(error)) from None
    if not any(row.text.strip() for row in rows):
        raise FileError(f"{path}: holds no labelled text")
    spelling = _commonest_spellings(path, (name for row in rows for name in row.labels))
    return [
        replace(row, labels=tuple(dict.fromkeys(spelling[name] for name in row.labels)))
        for row in rows
    ]


def read_labelled(
    path: Path, column: str | None = None, label: str | None = None, reading: Reading | None = None
) -> tuple[list[str], list[str]]:
    """The texts, and the one label of each."""
    rows = read_labelled_rows(path, column, label, reading)
    return [row.text for row in rows], [row.labels[0] for row in rows]


def _labels_in(cell: Any, separator: str | None) -> tuple[str, ...]:
    if isinstance(cell, list):  # JSON and Parquet need no separator to hold several labels
        parts = cell
    else:
        parts = _split(cell, separator) if separator and isinstance(cell, str) else [cell]
    if any(isinstance(part, list | dict) for part in parts):
        raise ValueError(
            "the label is a nested object. In JSON, name a field of it as --label a.b."
        )
    names = (unicodedata.normalize("NFC", as_text(part).strip()) for part in parts)
    labels = tuple(filter(None, names))
    if separator is None and len(labels) != 1:
        raise ValueError(
            "the row has several labels. A classifier learns such rows with --label-separator."
            if labels
            else "the label is empty"
        )
    return labels


def _split(cell: str, separator: str) -> list[Any]:
    """`predict` writes a list to a cell as ["a", "b"], and pandas as ['a', 'b']."""
    if not cell.startswith("["):
        return cell.split(separator)
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if isinstance(listed := ast.literal_eval(cell), list):
            return listed
    return cell.split(separator)


def spelling_key(label: str) -> str:
    """Labels typed as Yes and yes, or as 1 and 1.0, have the same key."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", unicodedata.normalize("NFKC", label).casefold())


def _commonest_spellings(path: Path, labels: Iterable[str]) -> dict[str, str]:
    """Maps each label to the commonest one with the same key."""
    commonest, spelling = dict[str, str](), {}
    for label, _ in Counter(labels).most_common():
        spelling[label] = commonest.setdefault(spelling_key(label), label)
        if spelling[label] != label:
            logger.warning("%s: the label %r is read as %r", path, label, spelling[label])
    return spelling


def read_texts(path: Path, column: str | None, reading: Reading) -> list[str]:
    """A blank row keeps its place."""
    texts = []
    for row in read_rows(path, [text_column(column)], reading):
        if row.fault:
            raise FileError.at(path, row.line, row.fault)
        texts.append(as_text(row.values[0]))
    return texts
