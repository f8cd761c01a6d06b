"""Perplexity per piece, in each direction, under the full softmax."""

from collections.abc import Iterator, Sequence

import numpy as np

from koelmo.downstream.evaluation.scores import Score
from koelmo.model.config import DIRECTIONS
from koelmo.model.inspection.language_model import LanguageModel


def perplexity_scores(model: LanguageModel, texts: Sequence[str]) -> Iterator[Score]:
    by_text = np.array([(*s.sum(1), s.shape[1]) for s in map(model.surprisal, texts) if s.size])
    for index, direction in enumerate(DIRECTIONS):
        totals = by_text[:, [index, -1]]
        yield Score.of(
            f"perplexity {direction}",
            "koelmo",
            "default",
            totals,
            lambda t: np.exp(t[:, 0].sum() / t[:, 1].sum()),
        )
