"""The labels that a caller gave, checked and turned into a matrix."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from koelmo.downstream.errors import TaskError
from koelmo.model.arrays import Ids

Label = str | int | float | bool
Labels = Iterable[Label] | Iterable[Iterable[Label]]
Indicators = NDArray[np.bool_]  # (texts, labels)

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class Targets:
    labels: list[Label]
    indicators: Indicators
    multi_label: bool
    given_as_matrix: bool = False

    @classmethod
    def of(cls, given: Any, texts: int) -> Self:
        """Takes a label per text, a collection of labels per text, or a matrix of 0 and 1."""
        columns = getattr(given, "columns", None)
        if getattr(given, "ndim", 1) == 2:
            matrix = given.toarray() if hasattr(given, "toarray") else np.asarray(given)
            if matrix.shape[1] > 1 and np.isin(matrix, (0, 1)).all():
                _check_count(len(matrix), texts)
                names = range(matrix.shape[1]) if columns is None else columns
                labels = [_checked(name, f"column {n}'s name") for n, name in enumerate(names)]
                return cls(labels, matrix.astype(bool), multi_label=True, given_as_matrix=True)
            given = matrix[:, 0] if matrix.shape[1] == 1 else matrix
        items = list(given)
        _check_count(len(items), texts)
        multi_label = any(isinstance(item, _COLLECTIONS) for item in items)
        rows = [
            [
                _checked(label, f"labels[{index}]")
                for label in (item if isinstance(item, _COLLECTIONS) else [item])
            ]
            for index, item in enumerate(items)
        ]
        labels = sorted({x for row in rows for x in row}, key=lambda x: (isinstance(x, str), x))
        places = {label: place for place, label in enumerate(labels)}
        indicators = np.zeros((texts, len(labels)), bool)
        for indicator, row in zip(indicators, rows, strict=True):
            indicator[[places[label] for label in row]] = True
        return cls(labels, indicators, multi_label)

    @property
    def strata(self) -> Ids:
        """Each text's class or, where it has several labels, its rarest one. -1 is no label."""
        rarity = self.indicators / np.maximum(self.indicators.sum(0), 1).astype(np.float32)
        return np.where(self.indicators.any(1), rarity.argmax(1), -1)

    def subset(self, rows: Ids) -> Self:
        return replace(self, indicators=self.indicators[rows])

    def names(self) -> list[tuple[str, ...]]:
        return names_in(self.indicators, self.labels)


def names_in(indicators: Indicators, labels: list[Label]) -> list[tuple[str, ...]]:
    return [tuple(str(labels[place]) for place in np.flatnonzero(row)) for row in indicators]


def _checked(label: object, name: str) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, Label) or label != label or not str(label).strip():
        raise TaskError(f"{name} is empty, or is not a string or a number: {label!r}")
    return label


def _check_count(labels: int, texts: int) -> None:
    if labels != texts:
        raise TaskError(f"there are {texts} texts and {labels} labels")
