"""Scores, confusions and errors, all counted from one list of comparisons."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from koelmo.downstream.reports.duplicates import Conflict
from koelmo.downstream.reports.folds import Split
from koelmo.downstream.reports.learning_curve import LearningCurve
from koelmo.formats.labelled_texts import LabelledRow, spelling_key
from koelmo.model.arrays import Ids

logger = logging.getLogger(__name__)

Bounds = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Comparison:
    """The expected and the predicted labels of one text, or of one span of it."""

    line: int
    text: str
    expected: tuple[str, ...]
    predicted: tuple[str, ...]
    confidence: float  # in the prediction
    expected_span: Bounds | None = None
    predicted_span: Bounds | None = None

    @property
    def boundaries_differ(self) -> bool:
        spans = (self.expected_span, self.predicted_span)
        return None not in spans and spans[0] != spans[1]

    @property
    def correct(self) -> set[str]:
        return set() if self.boundaries_differ else set(self.expected) & set(self.predicted)

    @property
    def missed(self) -> list[str]:
        return sorted(set(self.expected) - self.correct)

    @property
    def added(self) -> list[str]:
        return sorted(set(self.predicted) - self.correct)


@dataclass(frozen=True)
class Counts:
    correct: int
    predicted: int
    support: int  # how many were expected

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.support, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.predicted + self.support, 1)


class Tally:
    """One system's comparisons, counted."""

    def __init__(self, comparisons: Iterable[Comparison]) -> None:
        every = list(comparisons)
        correct = Counter(label for c in every for label in c.correct)
        predicted = Counter(label for c in every for label in c.predicted)
        support = Counter(label for c in every for label in c.expected)
        self.by_label = {
            label: Counts(correct[label], predicted[label], support[label])
            for label in sorted({*support, *predicted}, key=lambda name: (-support[name], name))
        }
        self.micro = Counts(correct.total(), predicted.total(), support.total())
        self.macro_f1 = sum(c.f1 for c in self.by_label.values()) / max(len(self.by_label), 1)
        # The most confident come first.
        self.errors = sorted((c for c in every if c.missed or c.added), key=lambda c: -c.confidence)
        self.count = len(every)
        self.accuracy = (self.count - len(self.errors)) / max(self.count, 1)

    def confusions(self) -> Counter[tuple[str | None, str | None, bool]]:
        """Counts each (expected label, predicted label, whether their boundaries differ)."""
        return Counter(
            (missed, added, error.boundaries_differ)
            for error in self.errors
            for missed, added in product(_or_none(error.missed), _or_none(error.added))
        )


def _or_none(labels: Sequence[str]) -> Sequence[str | None]:
    return labels or [None]


@dataclass(frozen=True)
class Report:
    method: str  # a sentence that says what was scored, and how
    tally: Tally
    summary: dict[str, dict[str, float]]  # system -> measure -> score; koelmo comes first
    cross_validated: bool = False
    confidence_name: str = "Confidence"
    thresholds: dict[str, float] = field(default_factory=dict)
    conflicts: Sequence[Conflict] = ()
    curve: LearningCurve | None = None
    no_curve_reason: str = ""


def class_measures(tally: Tally) -> dict[str, float]:
    return {"Accuracy": tally.accuracy, "Macro F1": tally.macro_f1}


def macro_f1_curve(
    splits: Sequence[Split],
    strata: Ids,
    tallies_of: Callable[[Sequence[Split]], dict[str, Tally]],
    full: dict[str, Tally],
) -> LearningCurve:
    """`full` is what `tallies_of` gave for `splits`."""

    def scores(tallies: dict[str, Tally]) -> dict[str, float]:
        return {system: tally.macro_f1 for system, tally in tallies.items()}

    return LearningCurve.measured(
        "macro F1", splits, strata, lambda smaller: scores(tallies_of(smaller)), scores(full)
    )


def in_known_spelling(rows: Sequence[LabelledRow], known: Sequence[str]) -> list[LabelledRow]:
    """A file's `yes` or `1.0` is the task's `Yes` or `1`. Labels that it never saw are named."""
    by_key = {spelling_key(label): label for label in known}
    spelling = {
        label: label if label in known else by_key.get(spelling_key(label), label)
        for label in {label for row in rows for label in row.labels}
    }
    warn_of_unseen(spelling.values(), known)
    return [replace(row, labels=tuple(spelling[label] for label in row.labels)) for row in rows]


def warn_of_unseen(expected: Iterable[str], known: Iterable[str], what: str = "Labels") -> None:
    if unseen := sorted(set(expected) - set(known)):
        more = f" and {len(unseen) - 20:,} more" if len(unseen) > 20 else ""
        logger.warning(
            "%s unseen in fitting count as errors: %s%s", what, ", ".join(unseen[:20]), more
        )
