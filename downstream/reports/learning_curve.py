"""Scores from growing shares of the examples, which show whether more labels would help."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from koelmo.downstream.reports.folds import Split
from koelmo.model.arrays import Ids

_SHARES = (1 / 8, 1 / 4, 1 / 2)
_USEFUL_GAIN = 0.01
_MAX_STANDARD_ERROR = 0.03  # above this, a flat curve shows nothing

SystemScores = dict[str, float]  # koelmo comes first


@dataclass(frozen=True)
class LearningCurve:
    measure: str
    points: dict[int, SystemScores]  # by the number of examples fitted on, ascending
    scored: int  # how many held-out examples each point is scored on

    @classmethod
    def measured(
        cls,
        measure: str,
        splits: Sequence[Split],
        strata: Ids,
        score: Callable[[Sequence[Split]], SystemScores],
        full_scores: SystemScores,
    ) -> Self:
        """Scores on the same held-out examples after fitting on nested, stratified samples."""
        points: dict[int, SystemScores] = {}
        for share in _SHARES:
            smaller = [(_sample(train, strata, share), test) for train, test in splits]
            if (size := _mean_size(smaller)) not in (*points, _mean_size(splits)):
                points[size] = score(smaller)
        points[_mean_size(splits)] = full_scores
        return cls(measure, points, sum(len(test) for _, test in splits))

    def advice(self) -> str:
        if len(self.points) < 2:
            return "There are too few examples to draw a curve. Label more."
        (fewer, before), (more, after) = (
            (size, next(iter(scores.values()))) for size, scores in list(self.points.items())[-2:]
        )
        # The binomial standard error, with two successes and two failures added (Agresti-Coull).
        rate = (after * self.scored + 2) / (self.scored + 4)
        error = (rate * (1 - rate) / (self.scored + 4)) ** 0.5
        if after - before > max(_USEFUL_GAIN, error):
            verdict = "The curve is still rising, so more labels should help."
        elif error > _MAX_STANDARD_ERROR:
            verdict = f"With {self.scored:,} examples to score on, that may be chance. Label more."
        else:
            verdict = "The curve is nearly flat, so check the errors before you label more."
        return (
            f"From {fewer:,} to {more:,} examples, {self.measure} went from {before:.1%} to "
            f"{after:.1%}. {verdict}"
        )


def _sample(rows: Ids, strata: Ids, share: float) -> Ids:
    """At least one row of each stratum."""
    shuffled = np.random.default_rng(0).permutation(rows)
    parts = (shuffled[strata[shuffled] == stratum] for stratum in np.unique(strata[rows]))
    return np.sort(np.concatenate([part[: max(round(share * len(part)), 1)] for part in parts]))


def _mean_size(splits: Sequence[Split]) -> int:
    return round(sum(len(train) for train, _ in splits) / len(splits))
