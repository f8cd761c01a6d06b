"""A sense labeller's examples: the centroids that they give, and their cross-validated report."""

from collections.abc import Sequence

import numpy as np

from koelmo.downstream.labelling.occurrences import occurrence_vectors
from koelmo.downstream.reports.duplicates import Conflict, Duplicates, digests
from koelmo.downstream.reports.folds import Split, class_folds
from koelmo.downstream.reports.report import (
    Comparison,
    Report,
    Tally,
    class_measures,
    macro_f1_curve,
)
from koelmo.formats.labelled_texts import LabelledRow
from koelmo.model import Embedder
from koelmo.model.arrays import Floats, Ids, unit_length
from koelmo.model.errors import TaskError


def nearest_centre(centres: Floats, vector: Floats) -> tuple[int, float]:
    """The index of the nearest centroid, and its margin over the next."""
    cosines = centres @ vector
    second, best = np.argsort(cosines)[-2:]
    return int(best), float(cosines[best] - cosines[second])


class SenseExamples:
    """Every occurrence of the word in a sentence has that sentence's label."""

    def __init__(self, word: str, rows: Sequence[LabelledRow], embedder: Embedder) -> None:
        self.labels = list(dict.fromkeys(row.labels[0] for row in rows))
        if len(self.labels) < 2:
            raise TaskError(f"two senses or more are needed, and there is only {self.labels}")
        texts = [row.text for row in rows]
        found = list(occurrence_vectors(word, texts, embedder, anywhere=True))
        if lacking := set(range(len(rows))) - {occurrence.row for occurrence, _ in found}:
            row = rows[min(lacking)]
            raise TaskError(f"{word!r} is not in this example of {row.labels[0]!r}: {row.text!r}")
        self._rows, self._duplicates = rows, Duplicates(texts)
        self.digests = digests(texts)
        self._senses = np.array([self.labels.index(row.labels[0]) for row in rows])
        self._occurrences = [occurrence for occurrence, _ in found]
        self._owners = np.array([occurrence.row for occurrence in self._occurrences])
        self._vectors = np.array([vector for _, vector in found])

    def centres(self, rows: Ids | None = None) -> Floats:
        """A centroid for each sense that these rows have. By default, from all the rows."""
        used = slice(None) if rows is None else np.isin(self._owners, rows)
        vectors, senses = self._vectors[used], self._senses[self._owners[used]]
        return unit_length(np.array([vectors[senses == n].mean(0) for n in np.unique(senses)]))

    def conflicts(self) -> list[Conflict]:
        return self._duplicates.conflicts(self._rows)

    def cross_validated_report(self, folds: int, *, with_curve: bool) -> Report:
        splits = class_folds(self._duplicates.groups(), self._senses, folds)
        tallies = self._tallies(splits)
        tally = tallies["koelmo"]
        curve = macro_f1_curve(splits, self._senses, self._tallies, tallies) if with_curve else None
        return Report(
            f"{tally.count:,} occurrences were scored by {len(splits)}-fold cross-validation, "
            "with near-duplicate sentences kept in one fold.",
            tally,
            {"koelmo": class_measures(tally)},
            cross_validated=True,
            confidence_name="Margin",
            conflicts=self.conflicts(),
            curve=curve,
        )

    def _tallies(self, splits: Sequence[Split]) -> dict[str, Tally]:
        comparisons = []
        for train, test in splits:
            centres, senses = self.centres(train), np.unique(self._senses[train])
            for index in np.flatnonzero(np.isin(self._owners, test)):
                found = self._occurrences[index]
                best, margin = nearest_centre(centres, self._vectors[index])
                row, label = self._rows[found.row], self.labels[senses[best]]
                span = (found.start, found.end)
                comparisons.append(
                    Comparison(row.line, row.text, row.labels, (label,), margin, span, span)
                )
        return {"koelmo": Tally(comparisons)}
