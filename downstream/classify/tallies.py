"""Compares a classifier's decisions with the given labels."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from koelmo.downstream.classify.linear import Probabilities
from koelmo.downstream.classify.targets import Indicators, Label, names_in
from koelmo.downstream.classify.thresholds import decisions, tuned_thresholds
from koelmo.downstream.reports.folds import Split
from koelmo.downstream.reports.report import Comparison, Tally
from koelmo.formats.labelled_texts import LabelledRow

if TYPE_CHECKING:
    from koelmo.downstream.classify.learner import Learner


def cross_validated_tallies(learner: "Learner", splits: Sequence[Split]) -> dict[str, Tally]:
    """koelmo's and TF-IDF's, from the same folds and the same way of choosing thresholds."""
    targets, tallies = learner.targets, {}
    rows = list(map(LabelledRow, learner.lines, learner.texts, targets.names()))
    for system in ("koelmo", "tfidf"):
        probabilities = learner.held_out(splits, baseline=system == "tfidf")
        chosen = decisions(probabilities, None)
        for train, test in splits if targets.multi_label else ():
            # A fold's thresholds come from the other folds, so they are not tuned to its labels.
            thresholds = tuned_thresholds(probabilities[train], targets.indicators[train])
            chosen[test] = decisions(probabilities[test], thresholds)
        tallies[system] = tally(rows, targets.labels, probabilities, chosen, targets.multi_label)
    return tallies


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
