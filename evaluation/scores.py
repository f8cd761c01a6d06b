"""A measured figure with its uncertainty."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 1000


@dataclass(frozen=True)
class Score:
    """`low` and `high` bound a 95% bootstrap interval."""

    measure: str
    system: str
    view: str
    value: float
    low: float
    high: float

    @classmethod
    def of(
        cls,
        measure: str,
        system: str,
        view: str,
        items: NDArray[Any],
        statistic: Callable[[NDArray[Any]], Any] = lambda items: 100 * items.mean(),
    ) -> Self:
        """`items` has a row for each thing that was drawn independently: a word, or a sentence."""
        rng = np.random.default_rng(0)
        again = [
            statistic(items[rng.integers(len(items), size=len(items))]) for _ in range(_RESAMPLES)
        ]
        low, high = np.nanpercentile(again, [2.5, 97.5])
        return cls(measure, system, view, float(statistic(items)), float(low), float(high))


def ratio(rows: NDArray[Any]) -> float:
    """A statistic for items that are each a numerator and a denominator."""
    return float(rows[:, 0].sum() / max(rows[:, 1].sum(), 1))
