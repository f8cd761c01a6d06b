"""Decides which labels a text gets, tunes the thresholds for that, and tallies the decisions."""

from collections.abc import Sequence

import numpy as np

from koelmo.downstream.classify.linear import Probabilities
from koelmo.downstream.classify.targets import Indicators, Label, names_in
from koelmo.downstream.reports.report import Comparison, Tally
from koelmo.formats.labelled_texts import LabelledRow
from koelmo.model.arrays import Floats

DEFAULT_THRESHOLD = 0.5
_MIN_POSITIVES = 5


def decisions(probabilities: Probabilities, thresholds: Floats | None) -> Indicators:
    """Each label that reaches its threshold or, with no thresholds, the likeliest label."""
    if thresholds is not None:
        return probabilities >= thresholds
    best: Indicators = np.arange(probabilities.shape[1]) == probabilities.argmax(1)[:, None]
    return best


def tuned_thresholds(held_out: Probabilities, expected: Indicators) -> Floats:
    """For each label, the threshold that maximises its F1 on held-out predictions.

    A label with too few examples to tune on takes the threshold that maximises micro F1.
    """
    shared = _best_threshold(held_out.ravel(), expected.ravel())
    thresholds = [
        _best_threshold(scores, truth) if truth.sum() >= _MIN_POSITIVES else shared
        for scores, truth in zip(held_out.T, expected.T, strict=True)
    ]
    return np.array(thresholds, np.float32)


def _best_threshold(scores: Probabilities, expected: Indicators) -> float:
    if not expected.any():
        return DEFAULT_THRESHOLD
    order = np.argsort(-scores)
    ranked = np.append(scores[order], 0)
    f1 = np.cumsum(expected[order]) / (np.arange(1, len(order) + 1) + expected.sum())
    f1[:-1][ranked[:-2] == ranked[1:-1]] = 0  # no threshold separates equal scores
    best = f1.argmax()
    return float(ranked[best] + ranked[best + 1]) / 2


def tally(
    rows: Sequence[LabelledRow],
    labels: list[Label],
    probabilities: Probabilities,
    chosen: Indicators,
    multi_label: bool,
) -> Tally:
    """With several labels per text, an error's confidence is that of its surest wrong decision."""
    names, comparisons = np.array(list(map(str, labels))), []
    for row, scores, flags, predicted in zip(
        rows, probabilities, chosen, names_in(chosen, labels), strict=True
    ):
        counted = flags != np.isin(names, row.labels) if multi_label else flags
        confidence = np.where(flags, scores, 1 - scores).max(initial=0, where=counted)
        comparisons.append(Comparison(row.line, row.text, row.labels, predicted, float(confidence)))
    return Tally(comparisons)
