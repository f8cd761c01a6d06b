"""A classifier's reports: from cross-validation, or from labelled texts that it has not seen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from koelmo.downstream.classify.classifier import TextClassifier
from koelmo.downstream.classify.decisions import decisions, tally
from koelmo.downstream.reports.duplicates import note_of_fitted
from koelmo.downstream.reports.report import Report, Tally, class_measures, macro_f1_curve
from koelmo.formats.labelled_texts import LabelledRow

if TYPE_CHECKING:
    from koelmo.downstream.classify.learner import Learner


def cross_validated_report(
    classifier: TextClassifier, learner: "Learner", folds: int, *, with_curve: bool
) -> Report:
    splits = learner.splits(folds)
    tallies, strata = learner.tallies(splits), learner.targets.strata
    curve = macro_f1_curve(splits, strata, learner.tallies, tallies) if with_curve else None
    return Report(
        f"{len(learner.texts):,} texts were scored by {len(splits)}-fold cross-validation, with "
        "near-duplicates kept in one fold. The baseline, tfidf, is a logistic regression over "
        "character n-grams.",
        tallies["koelmo"],
        {system: _measures(t, learner.targets.multi_label) for system, t in tallies.items()},
        cross_validated=True,
        thresholds=_thresholds(classifier),
        conflicts=learner.conflicts(),
        curve=curve,
    )


def scored_report(classifier: TextClassifier, rows: Sequence[LabelledRow]) -> Report:
    multi_label = classifier.thresholds_ is not None
    probabilities = classifier.predict_proba([row.text for row in rows])
    chosen = decisions(probabilities, classifier.thresholds_)
    chosen[[not row.text.strip() for row in rows]] = False  # as `predict` leaves them unlabelled
    counted = tally(rows, classifier.labels, probabilities, chosen, multi_label)
    return Report(
        f"The saved classifier was scored on {len(rows):,} texts."
        + note_of_fitted(classifier.fitted_on, [row.text for row in rows]),
        counted,
        {"koelmo": _measures(counted, multi_label)},
        thresholds=_thresholds(classifier),
    )


def _measures(counted: Tally, multi_label: bool) -> dict[str, float]:
    if not multi_label:
        return class_measures(counted)
    return {
        "Exact match": counted.accuracy,
        "Micro F1": counted.micro.f1,
        "Macro F1": counted.macro_f1,
    }


def _thresholds(classifier: TextClassifier) -> dict[str, float]:
    if classifier.thresholds_ is None:
        return {}
    return dict(zip(classifier.known_labels(), classifier.thresholds_.tolist(), strict=True))
