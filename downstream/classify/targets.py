"""The labels that a caller gave, checked and turned into a matrix."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from koelmo.model.arrays import Ids
from koelmo.model.errors import TaskError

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
    weights: NDArray[np.float64] | None = None  # of each text in the loss

    @classmethod
    def of(cls, given: Any, texts: int, fitted: list[Label] | None = None) -> Self:
        """Takes a label per text, a collection of labels per text, or a matrix of 0 and 1.

        A matrix whose columns have no names is taken to have the `fitted` labels, in order.
        """
        columns = getattr(given, "columns", None)
        if getattr(given, "ndim", 1) == 2:
            table = given.toarray() if hasattr(given, "toarray") else np.asarray(given)
            given = table[:, 0] if table.shape[1] == 1 else table
        items = list(given)
        if len(items) != texts:
            raise TaskError(f"there are {texts} texts and {len(items)} labels")
        multi_label = bool(items) and all(isinstance(item, _COLLECTIONS) for item in items)
        rows = [
            [_checked(label, f"labels[{index}]") for label in (item if multi_label else [item])]
            for index, item in enumerate(items)
        ]
        if multi_label and _is_matrix(rows):
            names = (fitted or range(len(rows[0]))) if columns is None else columns
            if len(names) != len(rows[0]):
                raise TaskError(f"the matrix has {len(rows[0])} columns for {len(names)} labels")
            labels = [_checked(name, f"column {n}'s name") for n, name in enumerate(names)]
            return cls(labels, np.array(rows, bool), multi_label, given_as_matrix=True)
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
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, indicators=self.indicators[rows], weights=weights)

    def weighted(self, given: ArrayLike | None) -> Self:
        if given is None:
            return self
        weights = np.asarray(given, float)
        if weights.shape != (len(self.indicators),) or not 0 <= weights.min() <= weights.max() > 0:
            raise TaskError("sample_weight must have a number of 0 or more per text, not all 0")
        return replace(self, weights=weights)

    def names(self) -> list[tuple[str, ...]]:
        return names_in(self.indicators, self.labels)


def names_in(indicators: Indicators, labels: list[Label]) -> list[tuple[str, ...]]:
    return [tuple(str(labels[place]) for place in np.flatnonzero(row)) for row in indicators]


def _checked(label: object, name: str) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, Label) or label != label or not str(label).strip():
        raise TaskError(f"{name} is empty, or is not a string or a number: {label!r}")
    return label


def _is_matrix(rows: list[list[Label]]) -> bool:
    """Read as lists of labels, rows of 0 and 1 would lose which column each value is in."""
    width = len(rows[0])
    return width > 1 and all(len(row) == width and set(row) <= {0, 1} for row in rows)
