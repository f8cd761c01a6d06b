"""Fits a classifier's parts, on all the examples or on folds of them. It needs scikit-learn."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from koelmo.downstream.classify.decisions import (
    DEFAULT_THRESHOLD,
    decisions,
    tally,
    tuned_thresholds,
)
from koelmo.downstream.classify.linear import Linear, Probabilities
from koelmo.downstream.classify.regressions import fit_linear, tfidf_probabilities
from koelmo.downstream.classify.targets import Targets
from koelmo.downstream.classify.task_json import Features
from koelmo.downstream.reports.duplicates import Conflict, Duplicates
from koelmo.downstream.reports.folds import Split, class_folds, grouped_folds
from koelmo.downstream.reports.report import Tally
from koelmo.formats.labelled_texts import LabelledRow
from koelmo.model.arrays import Floats, Ids
from koelmo.model.config import Precision
from koelmo.model.errors import TaskError
from koelmo.model.extras import needs_extra
from koelmo.model.folder import ModelCopy
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.sharing import embedder_for

logger = logging.getLogger(__name__)

_THRESHOLD_FOLDS = 4


@dataclass(frozen=True)
class Learner:
    """One set of examples, with a classifier's settings. It embeds the texts only once."""

    texts: list[str]
    targets: Targets
    lines: Sequence[int]
    model: ModelCopy
    features: Features
    ngrams: bool
    fine_tune: bool
    device: DeviceChoice
    threads: int | None
    precision: Precision

    def __post_init__(self) -> None:
        if len(labels := self.targets.labels) < 2:
            found = f"only one class, {labels[0]!r}" if labels else "no example"
            raise TaskError(f"a classifier needs two classes or more, and there is {found}")
        if not any(map(str.strip, self.texts)):
            raise TaskError("every text is blank")

    def fit(self) -> tuple[ModelCopy, Linear]:
        model, dense = self._vectors_after_fitting(np.arange(len(self.texts)))
        return model, fit_linear(dense, self.texts, self.targets, ngrams=self.ngrams)

    def thresholds(self, *, baseline: bool = False) -> Floats:
        try:
            # Each fold of a fine-tuned classifier trains the network again, so one has to do.
            splits = self.splits(_THRESHOLD_FOLDS)[: 1 if self.fine_tune else None]
        except TaskError:
            logger.warning("Too few texts to choose thresholds, so each is %s", DEFAULT_THRESHOLD)
            return np.full(len(self.targets.labels), DEFAULT_THRESHOLD, np.float32)
        rows = np.concatenate([test for _, test in splits])
        held_out = self.held_out(splits, baseline=baseline)
        return tuned_thresholds(held_out[rows], self.targets.indicators[rows])

    def splits(self, folds: int) -> list[Split]:
        split = grouped_folds if self.targets.multi_label else class_folds
        return split(self._duplicates.groups(), self.targets.strata, folds)

    def held_out(self, splits: Sequence[Split], *, baseline: bool = False) -> Probabilities:
        """Each text's probabilities from the fit that left it out: ours, or TF-IDF's."""
        probabilities = np.zeros(self.targets.indicators.shape)
        for train, test in splits:
            seen, unseen, targets = self._at(train), self._at(test), self.targets.subset(train)
            if baseline:
                probabilities[test] = tfidf_probabilities(seen, targets, unseen)
            else:
                _, dense = self._vectors_after_fitting(train)
                linear = fit_linear(dense[train], seen, targets, ngrams=self.ngrams)
                probabilities[test] = linear.probabilities(dense[test], unseen)
        return probabilities

    def tallies(self, splits: Sequence[Split]) -> dict[str, Tally]:
        """koelmo's and TF-IDF's, from the same folds and the same way of choosing thresholds."""
        targets, multi_label, tallies = self.targets, self.targets.multi_label, {}
        for system in ("koelmo", "tfidf"):
            probabilities = self.held_out(splits, baseline=system == "tfidf")
            chosen = decisions(probabilities, None)
            for train, test in splits if multi_label else ():
                # A fold's thresholds come from the other folds, so its own labels do not tune them.
                thresholds = tuned_thresholds(probabilities[train], targets.indicators[train])
                chosen[test] = decisions(probabilities[test], thresholds)
            tallies[system] = tally(self._rows, targets.labels, probabilities, chosen, multi_label)
        return tallies

    def conflicts(self) -> list[Conflict]:
        return self._duplicates.conflicts(self._rows)

    def _at(self, rows: Ids) -> list[str]:
        return [self.texts[row] for row in rows]

    def _vectors_after_fitting(self, rows: Ids) -> tuple[ModelCopy, Floats]:
        """The model, fine-tuned on these rows if asked, and its vectors of all the texts."""
        if not self.fine_tune:
            return self.model, self._frozen_vectors
        with needs_extra("Fine-tuning"):
            from koelmo.downstream.classify.fine_tuning import fine_tuned
        model = fine_tuned(self.model, self._at(rows), self.targets.subset(rows), self.device)
        return model, self._vectors(model)

    def _vectors(self, model: ModelCopy) -> Floats:
        embedder = embedder_for(model, self.device, self.threads, self.precision)
        return self.features.of(self.texts, embedder)

    @cached_property
    def _frozen_vectors(self) -> Floats:
        return self._vectors(self.model)

    @cached_property
    def _duplicates(self) -> Duplicates:
        return Duplicates(self.texts)

    @cached_property
    def _rows(self) -> list[LabelledRow]:
        return list(map(LabelledRow, self.lines, self.texts, self.targets.names()))
