"""The sentences that a tagger is scored on, kept apart from those that it is fitted on."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from koelmo.downstream.reports.duplicates import Duplicates
from koelmo.downstream.reports.folds import Split
from koelmo.downstream.reports.learning_curve import LearningCurve
from koelmo.downstream.reports.report import Tally
from koelmo.downstream.tagging.spans import Example
from koelmo.downstream.tagging.tagger import Tagger

logger = logging.getLogger(__name__)

_HELD_OUT_EVERY = 10


@dataclass(frozen=True)
class Holdout:
    train: list[Example]
    test: list[Example]
    every_word: bool  # whether every word of `train` has a tag
    scores_words: bool  # the same, of `test`
    is_dev_file: bool

    @classmethod
    def of(
        cls, examples: list[Example], every_word: bool, dev: tuple[list[Example], bool] | None
    ) -> Self | None:
        """`dev`, or else every tenth sentence. None if that leaves nothing to fit or score."""
        if dev is not None:
            _warn_of_overlap(examples, dev[0])
            return cls(examples, dev[0], every_word, dev[1], is_dev_file=True)
        groups = Duplicates([example.text for example in examples]).groups()
        held = np.isin(groups, np.unique(groups)[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY])
        train, test = ([examples[row] for row in np.flatnonzero(side)] for side in (~held, held))
        if not test or not _can_fit(train, every_word):
            return None
        return cls(train, test, every_word, every_word, is_dev_file=False)

    def tally(self, tagger: Tagger) -> Tally:
        """`tagger` is fitted on all the examples, so a held-out tenth needs a fit without it."""
        scored = tagger if self.is_dev_file else tagger.refitted(self.train, self.every_word)
        return scored.tally(self.test, self.scores_words)

    def curve(self, tagger: Tagger, full: Tally) -> LearningCurve:
        def measure(tally: Tally) -> dict[str, float]:
            return {"koelmo": tally.accuracy if self.scores_words else tally.micro.f1}

        def score(splits: Sequence[Split]) -> dict[str, float]:
            [(rows, _)] = splits
            fitted = tagger.refitted([self.train[row] for row in rows], self.every_word)
            return measure(fitted.tally(self.test, self.scores_words, warn=False))

        # Each sample keeps a sentence with the most kinds of tag, so there is something to learn.
        kinds = np.array([min(len({s.label for s in e.spans}), 2) for e in self.train])
        split = (np.arange(len(self.train)), np.arange(full.count))
        name = "accuracy" if self.scores_words else "F1"
        return LearningCurve.measured(name, [split], kinds, score, measure(full))


def _can_fit(examples: Sequence[Example], every_word: bool) -> bool:
    return len({span.label for example in examples for span in example.spans}) > every_word


def _warn_of_overlap(train: Sequence[Example], dev: Sequence[Example]) -> None:
    groups = Duplicates([example.text for example in (*train, *dev)]).groups()
    if count := int(np.isin(groups[len(train) :], groups[: len(train)]).sum()):
        logger.warning(
            "%s of the %s sentences to score on have a near-duplicate among those to fit on, "
            "so the scores may be too high",
            f"{count:,}",
            f"{len(dev):,}",
        )
